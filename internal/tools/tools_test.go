package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"mavgate/internal/action"
	"mavgate/internal/gate"
	"mavgate/internal/safety"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
	"mavgate/internal/transport"
)

// withCatalog runs a test under virtual time, with a simulator or with nothing at the other end of the link.
func withCatalog(t *testing.T, simulated bool, test func(*testing.T, *Catalog)) {
	synctest.Test(t, func(t *testing.T) {
		ground, air := transport.Pipe("test://link")
		if simulated {
			vehicle, err := sim.Start(sim.Config{Boot: sim.BootWarm}, air)
			if err != nil {
				t.Fatal(err)
			}
			defer vehicle.Close()
		}
		limits := safety.DefaultLimits()
		limits.ReadOnly = false
		g, err := gate.Open(gate.Config{Limits: limits, StateDir: t.TempDir(), Vehicles: []gate.VehicleConfig{{ID: "drone", Endpoint: ground}}})
		if err != nil {
			t.Fatal(err)
		}
		defer g.Close()
		test(t, New(g, Options{}))
	})
}

func call(t *testing.T, c *Catalog, name, args string) (Result, map[string]any) {
	t.Helper()
	r := c.Call(t.Context(), Call{Caller: "test", Name: name, Arguments: json.RawMessage(args)})
	var object map[string]any
	if err := json.Unmarshal(r.JSON, &object); err != nil {
		t.Fatalf("%s gave %s: %v", name, r.JSON, err)
	}
	return r, object
}

func TestTheListStaysWithinItsBudget(t *testing.T) {
	for budget, vehicles := range map[int][]string{16000: {"drone"}, 18000: {"drone1", "drone2", "drone3", "drone4"}} {
		size, list := 0, List(vehicles, Core)
		for _, tool := range list {
			tool.Toolset, tool.Tier = "", ""
			size += len(mustJSON(tool)) - len(`"toolset":"","tier":"",`)
		}
		t.Logf("%d tools in %d bytes", len(list), size)
		if len(list) > 30 || size > budget {
			t.Errorf("for %d vehicles, %d tools in %d bytes; the budget is 30 in %d", len(vehicles), len(list), size, budget)
		}
	}
}

// A change to a schema is a change to the contract, and must show as a diff.
func TestSchemasAndReferenceAreCurrent(t *testing.T) {
	for _, set := range Toolsets() {
		var lines strings.Builder
		for _, tool := range List([]string{"drone"}, set) {
			lines.Write(append(mustJSON(tool), '\n'))
		}
		sharedtest.Generated(t, "internal/tools/testdata/"+set+".jsonl", lines.String())
		page := "docs/toolsets/" + set + ".md"
		if set == Core {
			page = "docs/tools.md"
		}
		sharedtest.Generated(t, page, Reference(set))
	}
}

func TestNoTwoToolsShareAName(t *testing.T) {
	for _, tool := range declared {
		if find(tool.Name) != tool {
			t.Errorf("%s is declared twice", tool.Name)
		}
	}
}

func TestVehicleIsAnArgumentOnlyWithSeveral(t *testing.T) {
	for i, tool := range List([]string{"a", "b"}) {
		if named := strings.Contains(string(tool.InputSchema), `"enum":["a","b"]`); named == declared[i].AllVehicles {
			t.Errorf("%s: %s", tool.Name, tool.InputSchema)
		}
	}
	for _, tool := range List([]string{"a"}) {
		if strings.Contains(string(tool.InputSchema), `"vehicle"`) || strings.Contains(string(tool.InputSchema), `"null"`) {
			t.Errorf("%s: %s", tool.Name, tool.InputSchema)
		}
	}
}

func TestDeclaredTiersAreThoseOfTheActions(t *testing.T) {
	for _, tool := range declared {
		if tool.build == nil {
			continue
		}
		a, err := tool.build(json.RawMessage(`{"name": "X"}`))
		if action.LeastTier(a) != tool.Tier || a.Name() != tool.Name {
			t.Errorf("%s is declared %s, and builds %#v (%v)", tool.Name, tool.Tier, a, err)
		}
	}
}

// tour calls every core tool in an order that flies.
var tour = [][2]string{
	{"get_capabilities"}, {"get_connection_status"}, {"get_telemetry"}, {"get_flight_mode"}, {"get_health"}, {"list_vehicles"}, {"detect_objects"},
	{"find_tools", `{"query": "circle"}`}, {"call_tool", `{"name": "get_connection_status"}`},
	{"get_mission_status"}, {"wait"}, {"get_parameter", `{"name": "RTL_ALT"}`}, {"arm", `{"confirm": true}`}, {"disarm"},
	{"takeoff", `{"altitude_m": 5, "confirm": true, "arm": true}`}, {"wait"}, {"set_speed", `{"speed_m_s": 2}`},
	{"goto_location", `{"latitude_deg": -35.3632, "longitude_deg": 149.1652, "relative_altitude_m": 5}`},
	{"goto_offset", `{"east_m": 1, "north_m": 1, "relative_altitude_m": 5, "yaw_deg": null}`}, {"move", `{"up_m": 1}`}, {"set_yaw", `{"heading_deg": 5}`},
	{"fly_mission", `{"waypoints": [{"latitude_deg": -35.3632, "longitude_deg": 149.1652, "relative_altitude_m": 5}]}`},
	{"move_velocity", `{"east_m_s": 1, "duration_s": 2}`}, {"orbit", `{"latitude_deg": -35.3632, "longitude_deg": 149.1652, "relative_altitude_m": 5, "radius_m": 9}`},
	{"set_parameter", `{"name": "WPNAV_SPEED", "value": 700}`}, {"get_mission_status"}, {"start_mission", `{"pattern": {"shape": "square", "length_m": 20}}`}, {"hold"}, {"resume_mission"}, {"return_to_launch"}, {"land"},
}

func resolvedSchemas(t *testing.T, c *Catalog) map[string]*jsonschema.Resolved {
	schemas := map[string]*jsonschema.Resolved{}
	for _, tool := range c.List() {
		var s jsonschema.Schema
		err := json.Unmarshal([]byte(cmp.Or(string(tool.OutputSchema), "{}")), &s)
		if err == nil {
			schemas[tool.Name], err = s.Resolve(nil)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return schemas
}

func TestEveryResultAndFailureFitsItsOutputSchema(t *testing.T) {
	for _, simulated := range []bool{true, false} {
		withCatalog(t, simulated, func(t *testing.T, c *Catalog) {
			fitCamera(t, c)
			schemas, called := resolvedSchemas(t, c), map[string]bool{}
			for _, step := range tour {
				r, object := call(t, c, step[0], step[1])
				if token, ok := object["confirmation_token"].(string); ok {
					r, object = call(t, c, step[0], `{"confirmation_token": "`+token+`", `+step[1][1:])
				}
				if err := schemas[step[0]].Validate(object); err != nil || r.IsError && simulated {
					t.Errorf("%s gave %s: %v", step[0], r.JSON, err)
				}
				called[step[0]] = true
			}
			for _, tool := range c.List(Core) {
				if !called[tool.Name] {
					t.Errorf("the tour does not call %s", tool.Name)
				}
			}
		})
	}
}

func TestWithNoVehicleEveryAnswerIsQuickAndClear(t *testing.T) {
	withCatalog(t, false, func(t *testing.T, c *Catalog) {
		began := time.Now()
		if _, object := call(t, c, "get_capabilities", ""); object["connected"] != false || time.Since(began) > 0 {
			t.Errorf("after %s: %v", time.Since(began), object)
		}
		for _, step := range tour {
			r, object := call(t, c, step[0], step[1])
			if r.IsError && (object["rule"] != "link.down" || !strings.Contains(string(r.JSON), "test://link")) || !r.IsError && find(step[0]).Tier != action.Read && step[0] != callTool.Name {
				t.Errorf("%s gave %s", step[0], r.JSON)
			}
		}
		if took := time.Since(began); took > 3*time.Second {
			t.Errorf("all the calls took %s", took)
		}
	})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	withCatalog(t, true, func(t *testing.T, c *Catalog) {
		call(t, c, "takeoff", `{"altitude_m": 5, "confirm": true, "arm": true}`)
		for _, bad := range []struct{ tool, args, rule, says string }{
			{"take_off", `{}`, "tool.unknown", "did you mean takeoff"},
			{"takeoff", `{"altitude": 5, "confirm": true}`, "arguments.invalid", "did you mean altitude_m"},
			{"takeoff", `{"Altitude_M": 5, "confirm": true}`, "arguments.invalid", "did you mean altitude_m"},
			{"takeoff", `{"altitude_m": "5", "confirm": true}`, "arguments.invalid", "without quotation marks"},
			{"takeoff", `{"altitude_m": "NaN", "confirm": true}`, "arguments.invalid", "finite"},
			{"takeoff", `{"altitude_m": NaN}`, "arguments.invalid", "not JSON"},
			{"takeoff", `{"altitude_m": 1e999, "confirm": true}`, "arguments.invalid", "may not exceed"},
			{"takeoff", `{"altitude_m": null, "confirm": true}`, "arguments.invalid", "altitude_m is missing"},
			{"takeoff", `{"altitude_m": 5, "confirm": "true"}`, "arguments.invalid", "confirm must be a JSON boolean"},
			{"takeoff", `[5]`, "arguments.invalid", "must be a JSON object"},
			{"move", `{"forward": 5}`, "arguments.invalid", "did you mean forward_m"},
			{"move", `{"up_m": 1, "request_id": "` + strings.Repeat("x", 129) + `"}`, "arguments.invalid", "limit is 128"},
			{"move", `{"x": "` + strings.Repeat("x", MaxArgumentBytes) + `"}`, "arguments.invalid", "limit is 262144"},
			{"get_telemetry", `{"fast": true}`, "arguments.invalid", "no arguments"},
			{"fly_mission", `{"waypoints": [{"latitude_deg": 1, "longitude_deg": 2}]}`, "arguments.invalid", "missing from item 1 of waypoints"},
			{"fly_mission", `{"waypoints": [null]}`, "arguments.invalid", "item 1 of waypoints must be"},
			{"fly_mission", `{"waypoints": []}`, "mission.size", "0 waypoints"},
			{"goto_location", `{"latitude_deg": 149.1652, "longitude_deg": -35.3632, "relative_altitude_m": 5}`, "coordinates.range", "swapped"},
			{"goto_location", `{"latitude_deg": -353632000, "longitude_deg": 1491652000, "relative_altitude_m": 5}`, "arguments.invalid", "units"},
			{"goto_location", `{"latitude_deg": -35.3632, "longitude_deg": 149.1652, "relative_altitude_m": 594}`, "altitude.max", "sea level"},
			{"set_speed", `{"speed_m_s": 0}`, "speed.range", "0.2"},
			{"wait", `{"seconds": -1}`, "arguments.invalid", "seconds is -1"},
			{"get_parameter", `{"name": "a\nb"}`, "arguments.invalid", `a\\nb`},
		} {
			if r, object := call(t, c, bad.tool, bad.args); !r.IsError || object["rule"] != bad.rule || !strings.Contains(string(r.JSON), bad.says) {
				t.Errorf("%s %.80s gave %.300s; want %s and %q", bad.tool, bad.args, r.JSON, bad.rule, bad.says)
			}
		}
	})
}

func TestAPanicEndsOneCallOnly(t *testing.T) {
	declared = append(declared, query(spec{Name: "explode"}, func(context.Context, *invocation, none) (none, error) { panic("boom") }))
	defer func() { declared = declared[:len(declared)-1] }()
	withCatalog(t, true, func(t *testing.T, c *Catalog) {
		if r, object := call(t, c, "explode", ""); !r.IsError || object["rule"] != "internal.error" {
			t.Errorf("got %s", r.JSON)
		}
		if r, _ := call(t, c, "get_telemetry", ""); r.IsError {
			t.Errorf("afterwards: %s", r.JSON)
		}
	})
}

func TestCancellingDropsAWaitingCommandAndNoFlight(t *testing.T) {
	withCatalog(t, true, func(t *testing.T, c *Catalog) {
		call(t, c, "takeoff", `{"altitude_m": 30, "confirm": true, "arm": true}`)
		var progress []float64
		for _, step := range [][2]string{{"move", `{"forward_m": 20}`}, {"wait"}} {
			ctx, cancel := context.WithTimeout(t.Context(), 4*time.Second)
			r := c.Call(ctx, Call{Name: step[0], Arguments: json.RawMessage(step[1]), Progress: func(done, _ float64, _ string) { progress = append(progress, done) }})
			cancel()
			if !strings.Contains(string(r.JSON), "command.cancelled") {
				t.Errorf("%s gave %s", step[0], r.JSON)
			}
		}
		if len(progress) < 3 || progress[len(progress)-1] <= progress[0] {
			t.Errorf("progress: %v", progress)
		}
		if r, object := call(t, c, "wait", ""); object["status"] != "done" || object["of"] != "takeoff" {
			t.Errorf("got %s", r.JSON)
		}
	})
}
