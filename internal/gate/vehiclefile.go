package gate

import (
	"context"
	"fmt"
	"io"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/ftp"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

var _ = []bool{
	sends(func(x *session, ctx context.Context, a action.UploadFile, _ *state.Snapshot) error {
		return x.changeFiles(ctx, a.Component, func(c *ftp.Client, progress Progress) (err error) {
			x.outcome.Value, err = c.Put(ctx, a.Path, a.Data, a.Overwrite, func(done int64) {
				progress(float64(done), float64(len(a.Data)), fmt.Sprintf("%d of %d bytes", done, len(a.Data)))
			})
			return err
		})
	}),
	sends(func(x *session, ctx context.Context, a action.MakeDirectory, _ *state.Snapshot) error {
		return x.changeFiles(ctx, a.Component, func(c *ftp.Client, _ Progress) error { return c.MakeDirectory(ctx, a.Path) })
	}),
	sends(func(x *session, ctx context.Context, a action.RemoveFile, _ *state.Snapshot) error {
		return x.changeFiles(ctx, a.Component, func(c *ftp.Client, _ Progress) error { return c.Remove(ctx, a.Path) })
	}),
	sends(func(x *session, ctx context.Context, a action.RenameFile, _ *state.Snapshot) error {
		return x.changeFiles(ctx, a.Component, func(c *ftp.Client, _ Progress) error { return c.Rename(ctx, a.Path, a.To) })
	}),
}

func (x *session) changeFiles(ctx context.Context, component uint8, change func(*ftp.Client, Progress) error) error {
	progress := x.stepAside(ctx)
	return x.craft.withFTP(ctx, x, component, func(c *ftp.Client) error { return change(c, progress) })
}

// VehicleFile is a name in one of the vehicle's directories.
type VehicleFile = ftp.Entry

func (v View) readFiles(ctx context.Context, p action.VehiclePath, content bool, read func(*ftp.Client) error) error {
	if err := safety.CheckVehiclePath(p.Path, content); err != nil {
		return err
	}
	if err := v.reachable(ctx); err != nil {
		return err
	}
	return v.craft.withFTP(ctx, v.craft, p.Component, read)
}

// VehicleFiles lists a directory, and says whether it holds more than that.
func (v View) VehicleFiles(ctx context.Context, p action.VehiclePath) (files []VehicleFile, more bool, err error) {
	err = v.readFiles(ctx, p, false, func(c *ftp.Client) (err error) {
		files, more, err = c.List(ctx, p.Path)
		return err
	})
	return files, more, err
}

// maySum reports whether the vehicle can be asked for a checksum. PX4 takes no command while it works one out.
func (v View) maySum() bool {
	s := v.Snapshot()
	return s.Disarmed()
}

// DownloadFile saves one of the vehicle's files.
func (v View) DownloadFile(ctx context.Context, p action.VehiclePath, to Destination) (got Downloaded, err error) {
	// ArduPilot makes these anew at each opening.
	generated := strings.HasPrefix(p.Path, "/@")
	err = v.readFiles(ctx, p, true, func(c *ftp.Client) (err error) {
		got, err = download(func(a *arrival) error {
			_, err := c.Read(ctx, ftp.Download{Path: p.Path, Limit: MaxDownload, Opened: func(claimed int64) (io.Writer, int64, error) {
				from, err := a.open(to, fmt.Sprint(v.craft.id, p, claimed), claimed, ftp.BlockLen)
				if err == nil && generated && a.Resumed > 0 {
					err = errOtherSource
				}
				return a, from, err
			}})
			if err == nil && !generated && v.maySum() {
				a.Verified, err = c.Verify(ctx, p.Path, a.Size, a.sum)
			}
			return err
		})
		return err
	})
	return got, err
}

// Checksums gives the protocol's CRC-32 of a file on the vehicle, and of data.
func (v View) Checksums(ctx context.Context, p action.VehiclePath, data []byte) (theirs, ours uint32, err error) {
	var remote, local ftp.Sum
	_, _ = local.Write(data)
	err = v.readFiles(ctx, p, true, func(c *ftp.Client) error {
		if !v.maySum() {
			return fault.New("state.armed", "land and disarm first", "an autopilot may take no command while it works out a checksum, and the vehicle is armed")
		}
		e, err := c.Stat(ctx, p.Path)
		if err == nil {
			remote, err = c.Checksum(ctx, p.Path, e.Size)
		}
		return err
	})
	return uint32(remote), uint32(local), err
}
