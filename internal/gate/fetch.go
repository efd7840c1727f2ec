package gate

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/gate/internal/ftp"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// transferWait is how long a transfer waits for the one before it.
const transferWait = 8 * time.Second

// transferTurn lets one file or log cross a vehicle's link at a time: an autopilot keeps one open, and two would each claim the link.
type transferTurn struct {
	once sync.Once
	held chan struct{}
}

func (c *craft) takeTransferTurn(ctx context.Context) (release func(), err error) {
	t := kept[transferTurn](c)
	t.once.Do(func() { t.held = make(chan struct{}, 1) })
	select {
	case t.held <- struct{}{}:
		return func() { <-t.held }, nil
	case <-time.After(transferWait):
		return nil, fault.New("vehicle.busy", "wait for its job to end, or cancel it, and repeat the call", "another file or log is being transferred")
	case <-ctx.Done():
		return nil, unsent(ctx)
	}
}

// withFTP runs work on the files of a component, 0 being the autopilot, once it is its turn.
func (c *craft) withFTP(ctx context.Context, p exchange.Port, component uint8, work func(*ftp.Client) error) error {
	release, err := c.takeTransferTurn(ctx)
	if err != nil {
		return err
	}
	defer release()
	component = cmp.Or(component, c.Target().Component)
	replies, stop := c.ListenTo(component, bulk.Backlog, mav.MsgFileTransferProtocol)
	defer stop()
	return work(ftp.New(componentPort{Port: p, craft: c, component: component}, replies))
}

// reachable refuses to ask a vehicle that is not there.
func (v View) reachable(ctx context.Context) error {
	if s := v.Settled(ctx, (*state.Snapshot).Connected); !s.Connected() {
		return NoVehicle(&s)
	}
	return nil
}

// fetchFile reads a file of at most limit bytes from a component, 0 being the autopilot, into memory. A file that is
// not there is ftp.Missing, and a component without FTP is fault.NoAnswer after some seconds. The path is not judged.
func (v View) fetchFile(ctx context.Context, component uint8, path string, limit int64) ([]byte, error) {
	if err := v.reachable(ctx); err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err := v.craft.withFTP(ctx, v.craft, component, func(c *ftp.Client) error {
		_, err := c.Read(ctx, ftp.Download{Path: path, Limit: limit, Opened: func(int64) (io.Writer, int64, error) { return &data, 0, nil }})
		return err
	})
	if err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}
