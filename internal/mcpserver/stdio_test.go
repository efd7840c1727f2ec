package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/tools"
)

const greeting = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":` +
	`{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}` + "\n"

func callLine(id int, tool string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q,"arguments":{"n":%d}}}`, id, tool, id)
}

// slow answers only after input has long ended.
type slow struct{ fake }

func (s slow) Call(ctx context.Context, call tools.Call) tools.Result {
	time.Sleep(40 * time.Second)
	return s.fake.Call(ctx, call)
}

func TestStdioReadsOnAfterBadLinesAndAnswersEveryCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		input := greeting + strings.Join([]string{
			"not JSON", "", "[" + callLine(7, "echo") + "]", `{"jsonrpc":"1.0"}`, strings.Repeat("x", 3*MaxMessageBytes),
			callLine(1, "echo") + "\r", callLine(1, "echo"), callLine(2, "echo"), // the last line has no newline
		}, "\n")
		var out bytes.Buffer
		if err := New(slow{}).Run(t.Context(), Stdio(strings.NewReader(input), &out)); err != nil {
			t.Fatal(err)
		}
		for text, want := range map[string]int{
			"\n": 8, `"code":-32700`: 1, `"code":-32600`: 4, `"id":null`: 4,
			`"structuredContent":{"n":1}`: 1, `"structuredContent":{"n":2}`: 1,
		} {
			if got := strings.Count(out.String(), text); got != want {
				t.Errorf("%q occurs %d times, want %d, in:\n%s", text, got, want, &out)
			}
		}
	})
}

func TestStdioDoesNotAnswerACancelledCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		backend := newFake()
		in, host := io.Pipe()
		go func() {
			defer host.Close()
			fmt.Fprintln(host, greeting+callLine(1, "block"))
			<-backend.blocked
			fmt.Fprintln(host, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
			<-backend.cancelled
		}()
		var out bytes.Buffer
		start := time.Now()
		err := New(backend).Run(t.Context(), Stdio(in, &out))
		if err != nil || !json.Valid(out.Bytes()) || time.Since(start) > 0 {
			t.Errorf("got %v after %s; want only the greeting's answer, and no wait, in:\n%s", err, time.Since(start), &out)
		}
	})
}
