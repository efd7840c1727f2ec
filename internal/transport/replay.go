package transport

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// maxGap caps a pause in a recording, so that a replay does not look like a
// lost link or stall on a jump of the recorder's clock.
const maxGap = time.Second

type replay struct{ path string }

func (e replay) String() string { return "tlog://" + e.path }

func (e replay) start(l *Link) error {
	if l.signer != nil {
		return errors.New("a recording's signatures are too old to verify; replay it without a signing key")
	}
	// Opening a named pipe would wait for its writer.
	if info, err := os.Stat(e.path); err == nil && !info.Mode().IsRegular() {
		return errors.New("that is not a file; give the path of a .tlog")
	}
	file, err := os.Open(e.path)
	if err != nil {
		return fmt.Errorf("%w; check the path", err)
	}
	records, first, err := firstRecord(file)
	if err != nil {
		file.Close()
		return err
	}
	p := &peer{} // Send never reaches it
	l.attach(p)
	l.wg.Go(func() {
		defer file.Close()
		l.endReplay(p, l.play(p, records, first))
	})
	return nil
}

func firstRecord(file io.Reader) (recording, mavlink.Record, error) {
	capture, err := mavlink.OpenCapture(file)
	if err != nil {
		return nil, mavlink.Record{}, err
	}
	var records recording = &rawRecording{in: capture}
	if capture.Timed {
		records = tlogRecording{mavlink.NewTlogReader(capture)}
	}
	first, err := records.Next()
	if errors.Is(err, io.EOF) {
		err = errors.New("the file holds no whole MAVLink record; give a .tlog")
	}
	return records, first, err
}

// play feeds the records to the link at their recorded pace. Those before the
// first heartbeat of an autopilot, when a ground station was still waiting for
// it, take no time.
func (l *Link) play(p *peer, records recording, r mavlink.Record) (err error) {
	var due, previous time.Time
	var rejected uint64
	for ; err == nil; r, err = records.Next() {
		if !due.IsZero() {
			due = due.Add(min(max(r.Time.Sub(previous), 0), maxGap))
		} else if isAutopilotHeartbeat(r.Frame) {
			due = time.Now()
		}
		previous = r.Time
		open := l.sleep(time.Until(due))
		for open && l.backlog.full() {
			open = l.sleep(10 * time.Millisecond)
		}
		if !open {
			return ErrClosed
		}
		l.mu.Lock()
		l.stats.BadFrames += records.damaged() - rejected
		l.mu.Unlock()
		rejected = records.damaged()
		l.receive(p, r.Frame.Raw)
	}
	return err
}

func (l *Link) endReplay(p *peer, cause error) {
	if errors.Is(cause, ErrClosed) {
		return
	}
	problem := "the recording has ended; start again to replay it"
	if !errors.Is(cause, io.EOF) {
		problem = fmt.Sprintf("the rest of the recording cannot be read: %v; check the disk", cause)
	}
	l.log.Info("replay ended", "problem", problem)
	l.setDown(problem)
	l.detach(p)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stats.Ended = true
}

func isAutopilotHeartbeat(f mavlink.Frame) bool {
	return f.MsgID == mav.MsgHeartbeat && mavlink.IsAutopilot(mavlink.Decode[mav.Heartbeat](f))
}
