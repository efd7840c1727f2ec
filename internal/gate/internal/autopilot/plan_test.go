package autopilot_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/autopilot"
	"mavgate/internal/gate/internal/exchange/exchangetest"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

type items = []mav.MissionItemInt

var (
	// launch is 2 m above a home at 488 m.
	launch    = state.Position{Place: state.Place{At: geo.LatLon{Lat: 1e-6, Lon: 2e-6}, AMSL: 490}, Height: 2}
	waypoints = []action.Waypoint{waypoint(3e-6, 10, 5), waypoint(4e-6, 15, 5), waypoint(5e-6, 12, 2)}
)

func waypoint(lat geo.Degrees, h geo.AboveHome, v geo.Speed) action.Waypoint {
	return action.Waypoint{Point: state.Point{LatLon: geo.LatLon{Lat: lat, Lon: -lat}, Height: h}, Speed: &v}
}

func TestCompile(t *testing.T) {
	const home, fast, slow = "16/0 0 0 0 0 at 0 0 0", "178/2 1 5 -1 0 at 0 0 0", "178/2 1 2 -1 0 at 0 0 0"
	for _, c := range []struct {
		name     string
		driver   autopilot.Driver
		onGround bool
		first    int
		seqs     []int
		// items are "command/frame four parameters at x y z".
		items []string
	}{
		{"ArduCopter on the ground", copter, true, 1, []int{3, 4, 6},
			[]string{home, "22/6 0 0 0 0 at 10 20 10", fast, "16/6 0 0 0 0 at 30 -30 10", "16/6 1 0 0 0 at 40 -40 15", slow, "16/6 0 0 0 0 at 50 -50 12"}},
		{"ArduCopter in the air", copter, false, 1, []int{2, 3, 5},
			[]string{home, fast, "16/6 0 0 0 0 at 30 -30 10", "16/6 1 0 0 0 at 40 -40 15", slow, "16/6 0 0 0 0 at 50 -50 12"}},
		{"PX4 on the ground", px4, true, 0, []int{2, 3, 5},
			[]string{"22/5 0 0 0 NaN at 10 20 498", fast, "16/5 0 0 0 NaN at 30 -30 498", "16/5 0 0 0 NaN at 40 -40 503", slow, "16/5 0 0 0 NaN at 50 -50 500"}},
	} {
		plan := c.driver.Compile(autopilot.Course{Waypoints: waypoints, From: launch, OnGround: c.onGround})
		var got []string
		for _, i := range plan.Items {
			got = append(got, fmt.Sprintf("%d/%d %g %g %g %g at %d %d %g", i.Command, i.Frame, i.Param1, i.Param2, i.Param3, i.Param4, i.X, i.Y, i.Z))
			if i.Autocontinue != 1 {
				t.Errorf("%s: the vehicle would stop at %+v", c.name, i)
			}
		}
		if !slices.Equal(got, c.items) || plan.First != c.first || !slices.Equal(plan.Seqs, c.seqs) {
			t.Errorf("%s: got %q from %d, waypoints at %v", c.name, got, plan.First, plan.Seqs)
		}
	}
}

// storage takes uploads, and gives back what readBack makes of them.
func storage(readBack func(items) items) (p *port, uploads *int) {
	p, uploads = &port{Port: exchangetest.New()}, new(0)
	var stored items
	reply := func(m mav.Message) { p.Reply(time.Millisecond, m) }
	p.Script = func(m mav.Message) error {
		switch m := m.(type) {
		case *mav.MissionCount:
			stored = make(items, m.Count)
			*uploads++
			reply(&mav.MissionRequestInt{})
		case *mav.MissionItemInt:
			if stored[m.Seq] = *m; int(m.Seq) < len(stored)-1 {
				reply(&mav.MissionRequestInt{Seq: m.Seq + 1})
			} else {
				stored = readBack(stored)
				reply(&mav.MissionAck{})
			}
		case *mav.MissionRequestList:
			reply(&mav.MissionCount{Count: uint16(len(stored))})
		case *mav.MissionRequestInt:
			item := stored[m.Seq]
			item.Seq, item.TargetSystem, item.TargetComponent = m.Seq, 0, 0
			reply(&item)
		}
		return nil
	}
	return p, uploads
}

// asArduCopter overwrites slot 0 with home, renames frames and keeps whole centimetres.
func asArduCopter(list items) items {
	for i := range list {
		list[i].Frame, list[i].Z = map[uint8]uint8{6: 3, 2: 0}[list[i].Frame], float32(int(list[i].Z*100))/100
	}
	list[0].X, list[0].Y, list[0].Z = -353632610, 1491652299, 584.09
	return list
}

// asPX4 passes coordinates through a double, and marks the current item.
func asPX4(list items) items {
	list[0].Current = 1
	list[2].Y++
	return list
}

func TestStoreComparesTheReadBack(t *testing.T) {
	edit := func(f func(items)) func(items) items { return func(list items) items { f(list); return list } }
	for _, c := range []struct {
		name     string
		driver   autopilot.Driver
		readBack func(items) items
		says     string
	}{
		{"ArduCopter's changes", copter, asArduCopter, ""},
		{"PX4's changes", px4, asPX4, ""},
		{"an old item is left at the end", copter, func(l items) items { return append(l, l[3]) }, "8 items, not 7"},
		{"truncated", px4, func(l items) items { return l[:2] }, "2 items, not 6"},
		{"PX4's first item counts", px4, edit(func(l items) { l[0].Z = 10 }), "item 0 (MAV_CMD_NAV_TAKEOFF) changed"},
		{"latitude", copter, edit(func(l items) { l[3].X += 2 }), "item 3 "},
		{"longitude", copter, edit(func(l items) { l[6].Y -= 2 }), "item 6 "},
		{"height", copter, edit(func(l items) { l[4].Z += 0.1 }), "item 4 "},
		{"no height", px4, edit(func(l items) { l[2].Z = float32(math.NaN()) }), "item 2 "},
		{"above the sea for above home", copter, edit(func(l items) { l[3].Frame = mav.MAV_FRAME_GLOBAL }), "item 3 "},
		{"above home for above the sea", px4, edit(func(l items) { l[3].Frame = mav.MAV_FRAME_GLOBAL_RELATIVE_ALT_INT }), "item 3 "},
		{"command", px4, edit(func(l items) { l[5].Command = mav.MAV_CMD_NAV_LAND }), "item 5 "},
		{"speed", px4, edit(func(l items) { l[4].Param2 = 12 }), "item 4 "},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p, uploads := storage(c.readBack)
				route := slices.Clone(waypoints)
				route[1].Height = 15.129
				_, err := c.driver.Compile(autopilot.Course{Waypoints: route, From: launch, OnGround: true}).Store(t.Context(), p)
				if (err == nil) != (c.says == "") || err != nil && (!fault.Is(err, autopilot.Mismatch) || !strings.Contains(err.Error(), c.says)) || *uploads != 1 {
					t.Errorf("got %v after %d uploads; want %q after 1", err, *uploads, c.says)
				}
			})
		})
	}
}

func TestStoreTriesAgainOnALossyLink(t *testing.T) {
	for spoilt, wantStored := range map[int]bool{2: true, 100: false} {
		synctest.Test(t, func(t *testing.T) {
			p, uploads := storage(func(list items) items {
				if spoilt--; spoilt >= 0 {
					return list[1:]
				}
				return list
			})
			p.Update(0, func(s *state.Snapshot) { s.Link.LossPercent = 10 })
			if _, err := px4.Compile(autopilot.Course{Waypoints: waypoints, From: launch, OnGround: true}).Store(t.Context(), p); (err == nil) != wantStored || *uploads != 3 {
				t.Errorf("got %v after %d uploads; want stored = %t after 3", err, *uploads, wantStored)
			}
		})
	}
}
