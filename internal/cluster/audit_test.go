package cluster

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mavgate/internal/audit"
)

func (n *testNode) write(count int) {
	for i := range count {
		n.fleet.must(n.log.Append(audit.Record{Kind: "event", Message: fmt.Sprint(i, " <é\xff> ", strings.Repeat("x", 3000))}))
	}
}

func whole(dir string) (all []byte) {
	files, _ := filepath.Glob(filepath.Join(dir, "*.jsonl"))
	for _, file := range files {
		data, _ := os.ReadFile(file)
		all = append(all, data...)
	}
	return all
}

func (n *testNode) awaitCopy(after string) {
	f := n.fleet
	f.Helper()
	copied := filepath.Join(CopyDir(f.roster.Dir, n.Credential.Name), "audit")
	f.eventually("the copy after "+after, func() bool { return bytes.Equal(whole(copied), whole(n.auditDir())) })
	if report, err := audit.Verify(copied); err != nil || !report.Intact || report.Records == 0 {
		f.Fatalf("after %s: %+v, %v", after, report, err)
	}
}

func TestTheHubsCopyIsTheNodesLogWhateverIsLost(t *testing.T) {
	f := newFleet(t)
	n := f.node("alpha")
	n.write(50)
	n.awaitCopy("a start")

	n.wire.set(true, false)
	n.write(5)
	f.eventually("the node to give up", func() bool { return !n.conn.IsConnected() })
	n.wire.set(true, true)
	n.awaitCopy("lost acknowledgements")

	f.stopHub()
	n.write(30)
	n.stop(false)
	n.start()
	n.write(5)
	f.startHub()
	n.awaitCopy("restarts of both")

	f.stopHub()
	n.write(5)
	n.stop(false)
	f.must(f.server.Close())
	f.must(os.RemoveAll(filepath.Join(string(f.roster.Dir), "nats")))
	f.must(os.Truncate(filepath.Join(CopyDir(f.roster.Dir, "alpha"), "audit", "000001.jsonl"), 0))
	f.startServer()
	f.startHub()
	n.start()
	n.awaitCopy("the loss of the streams and of the copy")

	n.stop(false)
	n.awaitCopy("the node's end")
	earlier := whole(n.auditDir())
	f.must(os.RemoveAll(n.auditDir()))
	n.start()
	n.write(2)
	n.awaitCopy("a new log")
	if kept, _ := filepath.Glob(CopyDir(f.roster.Dir, "alpha") + ".*"); len(kept) != 1 || !bytes.Equal(whole(filepath.Join(kept[0], "audit")), earlier) {
		t.Errorf("the copy of the earlier log is not in %q", kept)
	}
}
