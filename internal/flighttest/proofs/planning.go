package proofs

import "mavgate/internal/geo"

var _ = add(Proof{Name: "Planning/Forecast", Shows: map[string][]string{"get_situation": nil, "check_plan": nil}, Simulated: both, Real: both,
	Run: func(v Vehicle) {
		const outward = `{"tool": "takeoff", "arguments": {"altitude_m": 5, "arm": true, "confirm": true}},
			{"tool": "set_yaw", "arguments": {"heading_deg": 90}}, {"tool": "move", "arguments": {"forward_m": 12, "right_m": 5}}`
		now := v.Call("get_situation", "")
		v.Want(now, "vehicle.armed", false)
		v.Want(now, "vehicle.east_m", 0.0)

		refused := v.Call("check_plan", `{"steps": [%s, {"tool": "move", "arguments": {"forward_m": 500}}]}`, outward)
		v.Want(refused, "problems.0.step", 4.0)
		v.Want(refused, "problems.0.rule", "geofence.radius")
		check := v.Call("check_plan", `{"steps": [%s]}`, outward)
		v.Want(check, "passes", true)
		v.Want(check, "rehearsals.0.finished", true)
		v.Want(v.Call("get_telemetry", ""), "armed", false)

		v.Launch(5)
		v.Fly("set_yaw", `{"heading_deg": 90}`)
		v.Fly("move", `{"forward_m": 12, "right_m": 5}`)
		foreseen := geo.LatLon{Lat: geo.Degrees(check.Number("estimate.ends_at.latitude_deg")), Lon: geo.Degrees(check.Number("estimate.ends_at.longitude_deg"))}
		if off := v.Where().At.Distance(foreseen); off > 2 {
			v.T.Errorf("the flight ended %.1f m from where the check foresaw", off)
		}
		now = v.Call("get_situation", "")
		v.Want(now, "history.last_order.tool", "move")
		if east := now.Number("vehicle.east_m"); east < 10 || east > 14 {
			v.T.Errorf("the situation has the vehicle %g m east; want 12", east)
		}
		v.Fly("return_to_launch", "")
	}})
