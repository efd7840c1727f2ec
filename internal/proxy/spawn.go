package proxy

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// ReadyLine is what a detached daemon prints once it can be reached.
const ReadyLine = "ready"

const maxComplaintBytes = 8 << 10

// spawn starts a detached daemon, and waits until it is ready or has failed.
func (p *Proxy) spawn(ctx context.Context) error {
	cmd, err := p.Command()
	if err != nil {
		return cannotStart(err.Error())
	}
	// The daemon gets none of our standard streams: a host waits for those to close.
	r, w, err := os.Pipe()
	if err != nil {
		return cannotStart(err.Error())
	}
	defer r.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = w, w, detached()
	err = cmd.Start()
	w.Close()
	if err != nil {
		return cannotStart(err.Error())
	}
	go cmd.Wait() //nolint:errcheck // only to reap it, should it end before we do

	defer context.AfterFunc(ctx, func() { r.Close() })()
	var complaint []string
	for lines := bufio.NewScanner(io.LimitReader(r, maxComplaintBytes)); lines.Scan(); {
		if lines.Text() == ReadyLine {
			return nil
		}
		complaint = append(complaint, strings.TrimPrefix(lines.Text(), "mavgate: "))
	}
	return cannotStart(cmp.Or(strings.Join(complaint, "; "), "it did not become ready, and gave no reason"))
}

func cannotStart(why string) error { return fmt.Errorf("the mavgate daemon cannot start: %s", why) }
