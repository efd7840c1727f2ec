package missions

import (
	"sync/atomic"
	"testing"

	"mavgate/internal/flighttest"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

func TestAMissionEndsTheStreamBeforeIt(t *testing.T) {
	flighttest.Both(t, flighttest.Setup{}, func(t *testing.T, f *flighttest.Flight) {
		f.Launch(10)
		f.Call("stream_velocity", `{"east_m_s": 1, "duration_s": 25}`)
		f.Pass(2)
		f.Call("start_mission", `{"items": [{"north_m": 80, "speed_m_s": 3}]}`)
		var setpoints atomic.Int32
		f.Sim.Tap(func(frame mavlink.Frame) {
			if frame.MsgID == mav.MsgSetPositionTargetLocalNed || frame.MsgID == mav.MsgSetPositionTargetGlobalInt {
				setpoints.Add(1)
			}
		})
		wantOutcome(f, "done")
		if f.WantAt(f.Start, 0, 80, 10, 2); setpoints.Load() > 0 {
			t.Errorf("%d setpoints were sent after the mission had started", setpoints.Load())
		}
	})
}
