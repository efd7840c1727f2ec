package proofs

import (
	"math"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/sim/payload"
)

// PX4's SITL needs the gimbal's parameters at its start: docs/toolsets/gimbal.md names them.
var _ = add(Proof{Name: "Gimbal/Point", Simulated: both, Real: both, Run: proveGimbal, Shows: map[string][]string{
	"list_gimbals":       {"gimbal.SubscribeGimbalList", "gimbal.SubscribeControlStatus", "gimbal.GetControlStatus", "gimbal.SubscribeAttitude", "gimbal.GetAttitude"},
	"set_gimbal_control": {"gimbal.TakeControl", "gimbal.ReleaseControl"},
	"point_gimbal":       {"gimbal.SetAngles"}, "turn_gimbal": {"gimbal.SetAngularRates"}, "point_gimbal_at": {"gimbal.SetRoiLocation"}}})

func proveGimbal(v Vehicle) {
	defer v.fitRealDevice(map[string]float64{"MNT1_TYPE": 1, "SERVO11_FUNCTION": 6, "SERVO12_FUNCTION": 7})()
	look := func() map[string]any { return deviceRows(v.Call("list_gimbals", ""), "gimbals")[0] }
	wantAim := func(pitch float64, side string, angle, within float64) {
		v.T.Helper()
		v.Pass(1)
		g := look()
		v.wantReading("the pitch", g["pitch_deg"], pitch, within)
		v.wantReading(side, g[side], angle, within)
		wantDevice(v, "the gimbal is where it is reported", func(d *payload.Gimbal) bool {
			return math.Abs(d.Pitch-g["pitch_deg"].(float64)) < 1 && math.Abs(d.Yaw-g["yaw_deg"].(float64)) < 1
		})
	}
	control := func(how, holder string) {
		v.T.Helper()
		v.wantConfirmed(v.Call("set_gimbal_control", `{"control": %q}`, how))
		if got := look()["controlled_by"]; got != holder {
			v.T.Fatalf("after %s the gimbal is controlled by %v", how, got)
		}
	}
	control("take", "mavgate")
	control("release", "nobody")

	v.wantConfirmed(v.Call("point_gimbal", `{"pitch_deg": -90}`))
	wantAim(-90, "yaw_deg", 0, 2)
	v.wantConfirmed(v.Call("point_gimbal", `{"pitch_deg": -30, "yaw_deg": 40}`))
	wantAim(-30, "yaw_deg", 40, 2)
	v.wantConfirmed(v.Call("turn_gimbal", `{"pitch_deg_s": -5, "yaw_deg_s": -10, "duration_s": 5}`))
	v.Pass(7)
	wantAim(-55, "yaw_deg", -10, 8)

	start := v.Where()
	v.Launch(10)
	v.wantConfirmed(v.Call("point_gimbal", `{"pitch_deg": -20, "heading_deg": 100}`))
	v.Fly("set_yaw", `{"heading_deg": 60}`)
	wantAim(-20, "heading_deg", 100, 5)
	v.wantConfirmed(v.Call("point_gimbal_at", `{%s}`, flighttest.Point(start, 20, 0, 0)))
	wantAim(-float64(geo.FromRadians(math.Atan2(10, 20))), "heading_deg", 90, 6)
	v.Fly("goto_offset", `{"east_m": 0, "north_m": -20, "relative_altitude_m": 10, "yaw_deg": 60}`)
	v.Pass(2)
	wantAim(-float64(geo.FromRadians(math.Atan2(10, math.Hypot(20, 20)))), "heading_deg", 45, 6)
	v.WantHeading(60)

	v.wantConfirmed(v.Call("point_gimbal", `{"pitch_deg": 0}`))
	v.Fly("goto_offset", `{"east_m": 0, "north_m": 0, "relative_altitude_m": 5, "yaw_deg": 0}`)
	v.Pass(2)
	wantAim(0, "yaw_deg", 0, 5)
	control("release", "nobody")
	v.Fly("land", "")
}
