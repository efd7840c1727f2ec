package gate

import (
	"fmt"
	"time"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

const (
	// twinJumps is how many jumps in a row of twinMemory are no glitch of one aircraft's estimate.
	twinJumps  = 6
	twinMemory = 10 * time.Second
	// inSequence is more frames than an autopilot sends between two positions.
	inSequence = 32
)

// watchForTwins finds two aircraft under one system id on a shared link. Their reports mix, so that the position or the clock jumps to and fro.
func (g *Gate) watchForTwins(c *craft) {
	frames, stop := c.Listen(mav.MsgGlobalPositionInt, mav.MsgHeartbeat)
	defer stop()
	var last mav.GlobalPositionInt
	var seq uint8
	var jumps int
	var jumped time.Time
	for {
		select {
		case f := <-frames:
			// A second ArduCopter sends only heartbeats until it is asked, but those are out of sequence.
			if f.MsgID == mav.MsgHeartbeat {
				if f.Seq-seq > inSequence {
					_ = c.Send(exchange.MessageRequest(f.Source, mav.MsgGlobalPositionInt))
				}
				continue
			}
			m := mavlink.Decode[mav.GlobalPositionInt](f)
			if jumpsFrom(last, m) {
				jumps, jumped = jumps+1, time.Now()
			} else if time.Since(jumped) > twinMemory {
				jumps = 0
			}
			last, seq = m, f.Seq
			if twinned := jumps >= twinJumps; c.twinned.Swap(twinned) != twinned && twinned {
				c.Alert("vehicle.duplicate", fmt.Sprintf("two aircraft are both system %d, so what is reported of %s cannot be trusted; only hold, land and return are sent",
					f.Source.System, c.id))
			}
		case <-g.life.Done():
			return
		}
	}
}

func jumpsFrom(a, b mav.GlobalPositionInt) bool {
	// A report that comes late fits its own time stamp.
	const noise, fastest, latest = 3, 40, 30 // m, m/s, s
	seconds := geo.Abs(float64(b.TimeBootMs)-float64(a.TimeBootMs)) / 1000
	at := func(m mav.GlobalPositionInt) geo.LatLon {
		return geo.LatLon{Lat: geo.FromE7(m.Lat), Lon: geo.FromE7(m.Lon)}
	}
	speed := min(geo.Hypot(float64(a.Vx), float64(a.Vy))/100+geo.Hypot(float64(b.Vx), float64(b.Vy))/100, fastest)
	return seconds > latest || float64(at(a).Distance(at(b))) > noise+speed*seconds
}
