package autopilot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// Mismatch is the rule id for a mission that did not read back as it was sent.
	Mismatch = "mission.mismatch"

	storeTries = 3
	// busyWait outlasts a transfer that PX4 still thinks open.
	busyWait = 3 * time.Second
)

// Plan is a mission, or as much of one as fits, in one firmware's numbering.
type Plan struct {
	Items []mav.MissionItemInt
	// First is the first item that is flown.
	First int
	// Seqs gives the item of each waypoint that it holds.
	Seqs []int
	// Lands is set when it ends with a landing.
	Lands bool
	// Lingers is state.Stage's. PX4 goes back to mission mode after any landing, and ArduCopter never leaves it for the mission's own.
	Lingers bool
}

// Store uploads the plan and reads it back. After an error, the stored mission must not be started.
func (p Plan) Store(ctx context.Context, port Port) (digest string, err error) {
	for try := 1; try <= storeTries; try++ {
		began := time.Now()
		if digest, err = p.store(ctx, port); err == nil {
			return digest, nil
		}
		// A clean link gives the same answer again; on a lossy one a late or repeated frame can spoil a transfer.
		// And PX4 is busy for some seconds with one that a killed daemon left open.
		s := port.Snapshot()
		busy := slices.ContainsFunc(s.Complaints(began), func(text string) bool { return strings.Contains(text, "Busy") })
		if spoilt := fault.Is(err, fault.Refused) || fault.Is(err, fault.NoAnswer) || fault.Is(err, Mismatch); !spoilt || s.Link.LossPercent == 0 && !busy {
			break
		}
		exchange.Await(ctx, port, busyWait, func(*state.Snapshot) bool { return false })
	}
	return "", fault.From(err).Adding("the mission was not started, and the one stored on the autopilot may be incomplete")
}

func (p Plan) store(ctx context.Context, port Port) (digest string, err error) {
	if err := exchange.Upload(ctx, port, mav.MAV_MISSION_TYPE_MISSION, p.Items); err != nil {
		return "", err
	}
	stored, err := exchange.Download(ctx, port, mav.MAV_MISSION_TYPE_MISSION)
	if err != nil {
		return "", err
	}
	if difference := p.differs(stored); difference != "" {
		return "", fault.New(Mismatch, "try again; another ground station may be writing missions too",
			"the mission read back differently from how it was sent: %s", difference)
	}
	return Digest(stored, p.First), nil
}

// Digest stands for the items of a mission as they were read back, from the first that is flown. A journal keeps it.
func Digest(stored []mav.MissionItemInt, first int) string {
	sum := sha256.New()
	for _, i := range stored[min(first, len(stored)):] {
		fmt.Fprintln(sum, i.Command, i.Frame, i.Autocontinue, i.Param1, i.Param2, i.Param3, i.Param4, i.X, i.Y, i.Z)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// floatFrames gives the older name of a frame, under which an item may come back.
var floatFrames = map[uint8]uint8{
	mav.MAV_FRAME_GLOBAL_INT:              mav.MAV_FRAME_GLOBAL,
	mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT: mav.MAV_FRAME_GLOBAL_RELATIVE_ALT,
}

// differs compares what decides the flight. Both firmwares round values, drop unused ones and rename frames.
func (p Plan) differs(stored []mav.MissionItemInt) string {
	if len(stored) != len(p.Items) {
		return fmt.Sprintf("%d items, not %d", len(stored), len(p.Items))
	}
	near := func(a, b float32) bool { return math.Abs(float64(a-b)) <= 0.02 }
	for seq := p.First; seq < len(stored); seq++ {
		want, got := p.Items[seq], stored[seq]
		same := got.Command == want.Command && near(got.Param1, want.Param1)
		switch {
		case want.Command == mav.MAV_CMD_DO_CHANGE_SPEED:
			same = same && near(got.Param2, want.Param2)
		case want.Frame != mav.MAV_FRAME_MISSION:
			same = same && (got.Frame == want.Frame || got.Frame == floatFrames[want.Frame]) && near(got.Z, want.Z) && max(got.X-want.X, want.X-got.X, got.Y-want.Y, want.Y-got.Y) <= 1
			same = same && (!(want.Param4 > 0) || geo.Abs(geo.Degrees(got.Param4-want.Param4).Wrap180()) < 1)
		}
		if !same {
			return fmt.Sprintf("item %d (%s) changed", seq, mav.CommandName(want.Command))
		}
	}
	return ""
}
