package gate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/ftp"
	"mavgate/internal/gate/internal/onboardlog"
	"mavgate/internal/gate/internal/shell"
	"mavgate/internal/gate/internal/vehicle"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

var _ = []bool{sends((*session).eraseLogs), sends((*session).streamLog), sends((*session).runShellCommand)}

type (
	// LogEntry is one of the autopilot's logs.
	LogEntry = onboardlog.Entry
	// StreamedLog is what a log stream brought.
	StreamedLog = onboardlog.Streamed
	// ShellOutput is what a shell command printed.
	ShellOutput = shell.Output
)

// MaxStreamedLog bounds a streamed log, in bytes.
const MaxStreamedLog = onboardlog.MaxStream

// withLogs runs work on the logs of a disarmed vehicle. ArduCopter serves no other, and PX4 would read its card in the thread that takes commands.
func (c *craft) withLogs(ctx context.Context, p exchange.Port, work func(context.Context, onboardlog.Client) error) error {
	armed := fault.New("state.armed", "land and disarm, then repeat the call", "logs are read only while the vehicle is disarmed, and it is armed")
	if c.Snapshot().Heartbeat.Value.Armed {
		return armed
	}
	release, err := c.takeTransferTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		if exchange.Await(ctx, c, 1<<62, func(s *state.Snapshot) bool { return s.Heartbeat.Value.Armed }) {
			cancel(armed)
		}
	}()
	replies, stop := c.ListenTo(c.Target().Component, bulk.Backlog, mav.MsgLogEntry, mav.MsgLogData)
	defer stop()
	return work(ctx, onboardlog.Client{Port: p, Replies: replies})
}

// Logs lists the autopilot's logs.
func (v View) Logs(ctx context.Context) (logs []LogEntry, err error) {
	if err := v.reachable(ctx); err != nil {
		return nil, err
	}
	err = v.craft.withLogs(ctx, v.craft, func(ctx context.Context, c onboardlog.Client) (err error) {
		logs, err = c.List(ctx)
		return err
	})
	return logs, err
}

// DownloadLog saves the log with an id, or the newest for nil, where place says.
func (v View) DownloadLog(ctx context.Context, id *int, place func(LogEntry) Destination) (log LogEntry, got Downloaded, err error) {
	if err := v.reachable(ctx); err != nil {
		return log, got, err
	}
	err = v.craft.withLogs(ctx, v.craft, func(ctx context.Context, c onboardlog.Client) error {
		logs, err := c.List(ctx)
		if err != nil {
			return err
		}
		if log, err = chooseLog(logs, id); err != nil {
			return err
		}
		got, err = download(func(a *arrival) error {
			from, err := a.open(place(log), fmt.Sprint(v.craft.id, " log ", log.Size, log.Time), log.Size, onboardlog.BlockLen)
			if err != nil {
				return err
			}
			return c.Download(ctx, log, from, a)
		})
		return err
	})
	return log, got, err
}

// NewestLogFirst orders logs by time where both have one: PX4 numbers them as its directories happen to lie.
func NewestLogFirst(a, b LogEntry) int {
	if a.Time.IsZero() || b.Time.IsZero() || a.Time.Equal(b.Time) {
		return b.ID - a.ID
	}
	return b.Time.Compare(a.Time)
}

func chooseLog(logs []LogEntry, id *int) (LogEntry, error) {
	const missing, remedy = "log.missing", "call list_logs"
	if len(logs) == 0 {
		return LogEntry{}, fault.New(missing, "fly first; a log begins at arming", "the autopilot has no logs")
	}
	// A download makes an ArduCopter that is still logging begin another.
	byAge := slices.SortedFunc(slices.Values(logs), NewestLogFirst)
	log := byAge[max(slices.IndexFunc(byAge, func(e LogEntry) bool { return e.Size > 0 }), 0)]
	if id != nil {
		i := slices.IndexFunc(logs, func(e LogEntry) bool { return e.ID == *id })
		if i < 0 {
			return log, fault.New(missing, remedy, "there is no log %d; the ids run from %d to %d", *id, logs[0].ID, logs[len(logs)-1].ID)
		}
		log = logs[i]
	}
	switch {
	case log.Size == 0:
		return log, fault.New(missing, remedy, "log %d is empty", log.ID)
	case log.Size > MaxDownload:
		return log, fault.New(ftp.TooLarge, "take the log off the vehicle's card by hand", "log %d has %d bytes, and the limit is %d", log.ID, log.Size, int64(MaxDownload))
	}
	return log, nil
}

func (x *session) eraseLogs(ctx context.Context, _ action.EraseLogs, _ *state.Snapshot) error {
	x.stepAside(ctx)
	return x.craft.withLogs(ctx, x, func(ctx context.Context, c onboardlog.Client) (err error) {
		x.outcome.Value, err = c.Erase(ctx)
		return err
	})
}

// streamLog acknowledges past the session: a pilot who takes the aircraft does not end the record of it.
func (x *session) streamLog(ctx context.Context, a action.StreamLog, _ *state.Snapshot) (err error) {
	progress, began := x.stepAside(ctx), time.Now()
	frames, stop := x.ListenTo(vehicle.AnyComponent, bulk.Backlog, onboardlog.StreamIDs...)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, time.Duration(a.Seconds*float64(time.Second)))
	defer cancel()
	x.outcome.Value, err = onboardlog.Stream{Port: x.Vehicle, Frames: frames, To: a.To, Progress: func(bytes int64) {
		progress(time.Since(began).Seconds(), a.Seconds, fmt.Sprintf("%d bytes so far; cancel_job ends the stream and saves them", bytes))
	}}.Record(ctx)
	return err
}

func (x *session) runShellCommand(ctx context.Context, a action.ShellCommand, _ *state.Snapshot) (err error) {
	x.stepAside(ctx)
	frames, stop := x.ListenTo(x.Target().Component, bulk.Backlog, mav.MsgSerialControl)
	defer stop()
	x.outcome.Value, err = shell.Console{Port: x, Closer: x.Vehicle, Frames: frames}.Run(ctx, a.Line, time.Duration(a.Seconds*float64(time.Second)))
	return err
}
