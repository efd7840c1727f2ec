package onboardlog

import (
	"context"
	"fmt"
	"io"
	"time"

	"mavgate/internal/gate/internal/bulk"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	// BlockLen is the data in one LOG_DATA.
	BlockLen = 90

	window = 1024
	// Requests are spaced by a little more than each firmware's tick. Within one, ArduCopter drops the later request, and PX4 the earlier.
	arduPilotSpacing, px4Spacing = 4 * time.Millisecond, 12 * time.Millisecond
)

// Download copies a log from an offset that is a multiple of BlockLen. PX4 knows the entry only from its last listing.
func (c Client) Download(ctx context.Context, e Entry, from int64, to io.Writer) error {
	defer c.end()
	target, id, spacing := c.Port.Target(), uint16(e.ID), arduPilotSpacing
	if isPX4(c.Port) {
		spacing = px4Spacing
	}
	return bulk.Move(ctx, bulk.Transfer{
		Port: c.Port, What: fmt.Sprintf("the download of log %d", e.ID), Replies: c.Replies,
		First: int(from / BlockLen), End: int((e.Size + BlockLen - 1) / BlockLen), Run: window, Window: window, Spacing: spacing,
		Ask: func(first, count int) error {
			return c.Port.Send(&mav.LogRequestData{TargetSystem: target.System, TargetComponent: target.Component,
				Id: id, Ofs: uint32(first * BlockLen), Count: uint32(count * BlockLen)})
		},
		Take: func(f mavlink.Frame) (bulk.Piece, error) {
			m := mavlink.Decode[mav.LogData](f)
			// A log that is still being written has grown since it was listed, and a failed read is a short piece.
			due := min(e.Size-int64(m.Ofs), BlockLen)
			if f.MsgID != mav.MsgLogData || m.Id != id || m.Ofs%BlockLen != 0 || due <= 0 || int64(m.Count) < due {
				return bulk.Piece{Index: -1}, nil
			}
			return bulk.Piece{Index: int(m.Ofs / BlockLen), Data: m.Data[:due], Last: due < BlockLen}, nil
		},
		Deliver: func(data []byte) error {
			_, err := to.Write(data)
			return err
		},
	})
}
