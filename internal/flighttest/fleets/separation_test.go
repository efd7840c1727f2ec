package fleets

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/airspace"
	"mavgate/internal/fault"
	"mavgate/internal/flighttest"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim"
)

var pair = layout{pads: []pad{{0, 0}, {40, 0}}}

func TestAConflictIsRefusedWithTheOtherVehicleAndAWayOut(t *testing.T) {
	fly(t, pair, func(r *rig) {
		r.Says(r.Refused("vehicle.required", "hold", ""), "v0, v1")
		r.Says(r.Refused("vehicle.unknown", "hold", `{"vehicle": "v7"}`), "v0, v1")
		r.launch(15)
		r.Says(r.Refused("airspace.conflict", "goto_location", "%s", at(0, 80, 0, 15)), "v1, which is hovering", "a bearing of 90", "climb to 25 m")
		r.Refused("airspace.conflict", "fly_mission", `{"vehicle": "v0", "waypoints": [{%s}, {%s}]}`, place(40, 40, 15), place(40, -40, 15))
		r.Refused("airspace.conflict", "orbit", `{"vehicle": "v0", %s, "radius_m": 20}`, place(20, 0, 15))
		r.Refused("airspace.conflict", "stream_velocity", `{"vehicle": "v0", "east_m_s": 4, "duration_s": 5}`) // only by its run-on
		r.goTo(0, 0, 0, 25)
		r.goTo(0, 80, 0, 25)
	})
}

func TestACorridorComesFreeAsItIsFlown(t *testing.T) {
	for tool, args := range map[string]string{
		"goto_location": at(0, 0, 150, 15),
		"fly_mission":   `{"vehicle": "v0", "waypoints": [{` + place(0, 60, 15) + `}, {` + place(0, 150, 15) + `}]}`,
	} {
		fly(t, pair, func(r *rig) {
			r.launch(15)
			r.Call(tool, "%s", args)
			r.Says(r.Refused("airspace.conflict", "goto_location", "%s", at(1, -40, 60, 15)), "wait until v0 has passed")
			r.until("v0 has passed", func() bool { return r.sims[0].Truth().North > 70 })
			r.Refused("airspace.conflict", "goto_location", "%s", at(1, 0, 140, 15))
			r.goTo(1, -40, 60, 15)
		})
	}
}

func TestOfTwoCommandsForOnePlaceOnlyOneIsTaken(t *testing.T) {
	fly(t, pair, func(r *rig) {
		r.launch(15)
		refused := make(chan bool)
		for i := range 2 {
			go func() { refused <- r.Send("goto_location", "%s", at(i, 20, 40, 15)).IsError }()
		}
		if a, b := <-refused, <-refused; a == b {
			t.Errorf("refused: %t and %t; want one of them", a, b)
		}
	})
}

// hasty is a registry that, while blind, has not yet heard of the other vehicle's claim.
type hasty struct {
	airspace.Table
	blind atomic.Bool
}

func (h *hasty) Claim(r airspace.Reservation) *airspace.Conflict {
	if !h.blind.Load() {
		return h.Table.Claim(r)
	}
	h.Report(r)
	return nil
}

func TestCrossingReturnsFlyAtSeparateHeightsEvenIfBothWereGranted(t *testing.T) {
	for i := range 4 {
		l, firmware, registry := pair, sim.Firmware(i%2), &hasty{}
		l.sim = func(_ int, c *sim.Config) { c.Firmware = firmware }
		l.gate = func(c *gate.Config) { c.Airspace = registry }
		fly(t, l, func(r *rig) {
			r.launch(10)
			r.goTo(0, 0, 80, 10)
			r.goTo(0, 40, 80, 10)
			r.goTo(1, 0, 50, 10)
			r.goTo(1, 0, 80, 10)
			registry.blind.Store(i >= 2)
			r.Want(r.Call("return_all", ""), "failed", 0.0)
			registry.blind.Store(false)
			r.until("both are down", func() bool { return len(r.Gate.Armed()) == 0 })
			r.atHome(0)
			r.atHome(1)
			if a, b := r.sims[0].Truth().MaxHeight, r.sims[1].Truth().MaxHeight; geo.Abs(a-b) < separation {
				t.Errorf("%s: they returned at %.0f and %.0f m", firmware, a, b)
			}
		})
	}
}

func TestAReturnWaitsWhileItsPadIsTakenAndThenLandsBeside(t *testing.T) {
	l := pair
	l.gate = func(c *gate.Config) { c.Lease = 0 }
	fly(t, l, func(r *rig) {
		r.launch(10)
		r.goTo(0, -50, 0, 10)
		r.goTo(1, 0, 0, 10)
		r.Call("return_to_launch", "%s", only(0))
		time.Sleep(time.Minute)
		r.Says(r.Call("wait", `{"vehicle": "v0", "timeout_s": 1}`), "v1 is in the way")
		r.goTo(1, 40, 0, 10)
		r.await(0, "done")
		r.atHome(0)

		r.goTo(1, 0, 30, 10)
		r.Call("takeoff", `{"vehicle": "v0", "altitude_m": 10, "arm": true, "confirm": true}`)
		r.await(0, "done")
		r.goTo(0, 40, 0, 10)
		r.Call("return_to_launch", "%s", only(1))
		r.Says(r.await(1, "failed"), "landed and disarmed", "m from home")
	})
}

func TestALandingMovesAsideForAnAircraftBelowUnlessTheOperatorInsists(t *testing.T) {
	stack := func(r *rig) {
		r.launch(25)
		r.goTo(0, 0, 0, 8)
		r.goTo(1, 0, 0, 25)
	}
	fly(t, pair, func(r *rig) {
		stack(r)
		r.Call("land", "%s", only(1))
		r.Call("land", "%s", only(1))
		r.Says(r.await(1, "done"), "landed")
		r.alerted("order.changed")
	})
	flyUnchecked(t, pair, func(r *rig) {
		stack(r)
		for range 2 {
			if _, err := r.Gate.Stop(r.T.Context(), "v1", action.Land{}); err != nil {
				t.Fatal(err)
			}
		}
		r.await(1, "done")
		if r.alerted("separation.lost"); r.from(1, 0, 0) > 2 {
			t.Error("the operator's second landing moved aside")
		}
	})
}

func TestAVehicleOutOfContactKeepsItsRoomAndThatOfItsFailsafe(t *testing.T) {
	l := layout{pads: []pad{{0, 0}, {40, 40}}, sim: func(i int, c *sim.Config) {
		if i == 0 {
			c.Params = map[string]float64{"FS_GCS_ENABLE": 1, "FS_GCS_TIMEOUT": 30}
		}
	}, gate: func(c *gate.Config) { c.Lease = 0 }}
	fly(t, l, func(r *rig) {
		r.launch(15)
		r.goTo(0, 0, 100, 15)
		r.Call("goto_location", "%s", at(0, 0, 160, 15))
		r.cut(0)
		r.Call("fly_mission", `{"vehicle": "v1", "waypoints": [{%s, "speed_m_s": 2}]}`, place(-40, 40, 15))
		r.until("the monitor stops v1", func() bool { return r.Gate.Views()[1].Snapshot().Order.Name == "hold" })
		r.alerted("separation.predicted")
		r.await(1, "interrupted")
		r.Says(r.Refused("airspace.conflict", "goto_location", "%s", at(1, 0, 150, 15)), "v0, which is out of contact")
		r.Refused("airspace.conflict", "goto_location", "%s", at(1, -40, 40, 15))
		r.until("its failsafe has landed v0", func() bool { return !r.sims[0].Truth().Armed })
		r.mend(0)
		time.Sleep(3 * time.Second)
		r.goTo(1, -40, 40, 15)
	})
}

func TestTransponderTrafficStopsAVehicleShortOfItsPath(t *testing.T) {
	for hears := range 2 {
		fly(t, pair, func(r *rig) {
			r.launch(20)
			r.Call("fly_mission", `{"vehicle": "v0", "waypoints": [{%s, "speed_m_s": 3}]}`, place(0, 150, 20))
			passing := origin.Offset(-600, 260)
			report := func(seconds int) {
				for range seconds {
					r.sims[hears].Inject(mavlink.Address{System: 9, Component: mav.MAV_COMP_ID_ADSB}, &mav.AdsbVehicle{IcaoAddress: 0xABC123,
						Lat: passing.Lat.E7(), Lon: passing.Lon.E7(), Altitude: 430_000, Heading: 9000, HorVelocity: 4000, EmitterType: mav.ADSB_EMITTER_TYPE_ROTOCRAFT,
						Flags: mav.ADSB_FLAGS_VALID_COORDS | mav.ADSB_FLAGS_VALID_ALTITUDE | mav.ADSB_FLAGS_VALID_HEADING | mav.ADSB_FLAGS_VALID_VELOCITY})
					time.Sleep(time.Second)
				}
			}
			report(4)
			r.alerted("traffic.predicted")
			r.Says(r.Refused("airspace.traffic", "resume_mission", "%s", only(0)), "aircraft ABC123")
			time.Sleep(30 * time.Second)
			r.Call("resume_mission", "%s", only(0))
		})
	}
}

// unreachable is a registry elsewhere that has stopped answering.
type unreachable struct {
	airspace.Table
	down atomic.Bool
}

func (u *unreachable) Reserve(ctx context.Context, r airspace.Reservation) error {
	if !u.down.Load() {
		return u.Table.Reserve(ctx, r)
	}
	<-ctx.Done()
	return errors.New("no answer")
}

func TestARegistryThatDoesNotAnswerRefusesNewRoomAndDelaysNoRecovery(t *testing.T) {
	l, registry := pair, &unreachable{}
	l.gate = func(c *gate.Config) { c.Airspace = registry }
	fly(t, l, func(r *rig) {
		r.launch(10)
		r.goTo(0, 0, 30, 10)
		registry.down.Store(true)
		r.Refused(gate.Unreserved, "goto_location", "%s", at(0, 0, 60, 10))
		go r.Send("goto_location", "%s", at(0, 0, 60, 10))
		time.Sleep(time.Second)
		began := time.Now()
		if r.Call("return_all", ""); time.Since(began) > 1500*time.Millisecond {
			t.Errorf("the return took %s", time.Since(began))
		}
		r.await(0, "done")
		r.atHome(0)
	})
}

func TestAGotoKeepsItsCorridorOverARestart(t *testing.T) {
	var config gate.Config
	l := pair
	l.gate = func(c *gate.Config) {
		c.StateDir = t.TempDir()
		config = *c
	}
	fly(t, l, func(r *rig) {
		r.launch(15)
		r.Call("move_velocity", `{"vehicle": "v0", "north_m_s": 3, "duration_s": 55}`)
		time.Sleep(5 * time.Second)
		if err := r.Gate.Close(); err != nil {
			t.Fatal(err)
		}
		after := flighttest.Connect(r.T, config)
		time.Sleep(3 * time.Second)
		after.Says(after.Refused("airspace.conflict", "goto_location", "%s", at(1, 0, 150, 15)), "before mavgate started")
	})
}

func TestACommandWhoseCallerHasLeftIsNeverSent(t *testing.T) {
	fly(t, pair, func(r *rig) {
		r.launch(5)
		left, leave := context.WithCancelCause(r.T.Context())
		leave(fault.New(fault.Superseded, "", "a hold came after it"))
		for range 50 {
			if o, err := r.Gate.Do(left, gate.Request{Caller: "local", Vehicle: "v0", Action: action.Move{Up: 1}}); o.Sent || !fault.Is(err, fault.Superseded) {
				t.Fatalf("got %+v, %v", o, err)
			}
		}
	})
}

func TestAStrangersDroneStaysTrafficWhenItComesClose(t *testing.T) {
	fly(t, pair, func(r *rig) {
		r.launch(20)
		for address, track := range [][]geo.Meters{{0}, {80, 40, 10}} { // the first is v0's own
			for i := range 15 {
				at := origin.Offset(0, track[min(i, len(track)-1)])
				r.sims[1].Inject(mavlink.Address{System: 9, Component: mav.MAV_COMP_ID_ADSB}, &mav.AdsbVehicle{IcaoAddress: uint32(address), Lat: at.Lat.E7(), Lon: at.Lon.E7(),
					Altitude: 420_000, EmitterType: mav.ADSB_EMITTER_TYPE_UAV, Flags: mav.ADSB_FLAGS_VALID_COORDS | mav.ADSB_FLAGS_VALID_ALTITUDE})
				time.Sleep(time.Second)
			}
			if got := r.Try("move", `{"vehicle": "v0", "forward_m": 1}`); got.IsError != (address == 1) {
				t.Errorf("beside the drone of address %d, a move gave %s", address, got.Text)
			}
		}
	})
}
