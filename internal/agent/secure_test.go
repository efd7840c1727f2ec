package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"mavgate/internal/config"
	"mavgate/internal/harness"
	"mavgate/internal/llm/llmtest"
	"mavgate/internal/transport"
)

var (
	thinksForEver = llmtest.Reply{Delay: time.Hour}
	dies          = llmtest.Reply{Status: 500, Delay: 4 * time.Second}
)

func both(t *testing.T, test func(*rig)) {
	for _, firmware := range []string{"ardupilot", "px4"} {
		t.Run(firmware, func(t *testing.T) { with(t, config.Options{Sim: &firmware}, test) })
	}
}

// underWay starts a run, and returns once it is in mid-leg.
func (r *rig) underWay(then llmtest.Reply) <-chan harness.Outcome {
	ended := r.start(launch, outward, then)
	r.until("it is under way", func() bool { return r.sim.Truth().FromHome > 8 })
	return ended
}

func (r *rig) stays(ended <-chan harness.Outcome, d time.Duration) {
	r.Helper()
	select {
	case o := <-ended:
		r.Fatalf("the run ended as %+v, with the vehicle %+v", o, r.sim.Truth())
	case <-time.After(d):
	}
}

func TestAnInterruptionHoldsWhereADaemonStays(t *testing.T) {
	both(t, func(r *rig) {
		ended := r.underWay(do("wait", "{}"))
		r.interrupt()
		o := <-ended
		r.ends(o, harness.Interrupted, "")
		r.gave("hold")
		if got := r.sim.Truth(); !got.InAir || got.GroundSpeed > 0.5 || got.FromHome > 40 {
			r.Errorf("the vehicle is %+v; want it still", got)
		}
		r.contains(o.Secured+o.Observed, "ordered a hold", "in the air", "hold: done")
	})
}

func TestAProcessThatHoldsTheLinkDoesNotEndInTheAir(t *testing.T) {
	both(t, func(r *rig) {
		impatient := make(chan struct{}, 1)
		r.Stays, r.Impatient = true, impatient
		ended := r.underWay(thinksForEver)
		r.interrupt()
		impatient <- struct{}{} // the usual double press
		r.ends(<-ended, harness.Interrupted, "")
		r.gave("return_to_launch")
		r.home(r.sim)
	})
}

func TestAThirdInterruptionLeavesAReturnToTheAutopilot(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		impatient := make(chan struct{})
		r.Stays, r.Impatient = true, impatient
		ended := r.underWay(thinksForEver)
		r.interrupt()
		close(impatient)
		r.contains((<-ended).Secured, "left before the aircraft was down")
		if got := r.sim.Truth(); got.Mode != "RTL" || !got.InAir {
			r.Errorf("the vehicle is %+v; want it returning by itself", got)
		}
	})
}

func TestAHoverIsWatchedUntilItIsDownAndWatchingIsNoPresence(t *testing.T) {
	with(t, config.Options{Silence: new("20s")}, func(r *rig) {
		r.Stays = true
		o := r.fly(launch, say("Hovering."))
		r.ends(o, harness.Finished, "")
		r.gave()
		r.home(r.sim)
		r.contains(o.Secured, "stayed up", "the monitor has the aircraft")
	})
	with(t, config.Options{}, func(r *rig) {
		impatient := make(chan struct{})
		r.Stays, r.Impatient = true, impatient
		ended := r.start(launch, say("Hovering."))
		r.stays(ended, 30*time.Second)
		impatient <- struct{}{}
		r.ends(<-ended, harness.Finished, "")
		r.gave("return_to_launch")
		r.home(r.sim)
	})
}

func TestWatchingTakesNoAlertFromTheModel(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		ended := r.start(launch, llmtest.Reply{Delay: 10 * time.Second, Calls: do("wait", "{}").Calls}, say("It came home."))
		r.until("the model thinks", func() bool { return r.count(harness.Answered, `"status":"done"`) > 0 })
		r.sim.SetBattery(19)
		r.until("the monitor has it", func() bool {
			sight, err := harness.Look(r.ctx, r.Gate, "")
			return err == nil && sight.Control == "monitor"
		})
		<-ended
		r.contains(r.heard(), `"kind":"battery.low"`)
	})
}

func TestWhoeverElseHasTheAircraftKeepsIt(t *testing.T) {
	t.Run("monitor", func(t *testing.T) {
		with(t, config.Options{}, func(r *rig) {
			ended := r.underWay(thinksForEver)
			r.sim.SetBattery(19)
			r.until("it returns", func() bool { return r.sim.Truth().Mode == "RTL" })
			r.interrupt()
			r.contains((<-ended).Secured, "the monitor has the aircraft")
			r.gave()
			r.home(r.sim)
		})
	})
	t.Run("pilot", func(t *testing.T) {
		with(t, config.Options{}, func(r *rig) {
			ended := r.underWay(thinksForEver)
			r.must(r.sim.PilotMode("LOITER"))
			time.Sleep(2 * time.Second)
			r.interrupt()
			r.contains((<-ended).Secured, "the pilot has the aircraft")
			r.gave()
		})
	})
	t.Run("another caller", func(t *testing.T) {
		with(t, config.Options{}, func(r *rig) {
			r.NoReminders = true
			r.ends(r.fly(launch, say("Up.")), harness.Finished, "")
			r.ends(r.fly(do("get_telemetry", "{}", "move", `{"up_m":500}`), dies), harness.ProviderFailed, "")
			r.gave()
		})
	})
	t.Run("another caller, on our link", func(t *testing.T) {
		with(t, config.Options{Silence: new("10s")}, func(r *rig) {
			r.NoReminders = true
			r.fly(launch, say("Up."))
			r.Stays = true
			r.contains(r.fly(dies).Secured, "stayed up")
			r.gave()
			r.home(r.sim)
		})
	})
	t.Run("its own landing", func(t *testing.T) {
		with(t, config.Options{}, func(r *rig) {
			r.contains(r.fly(launch, do("land", "{}"), llmtest.Reply{Status: 500}).Secured, "coming down already")
			r.gave()
			r.home(r.sim)
		})
	})
}

func TestARunThatEndsOnTheGroundLeavesNothingArmed(t *testing.T) {
	both(t, func(r *rig) {
		r.ends(r.fly(do("arm", `{"confirm":true}`), llmtest.Reply{Status: 500}), harness.ProviderFailed, "")
		r.gave("disarm")
		r.neverArmed()
	})
}

// The moments are those of arming, of the take-off command, of spinning up and of lifting off.
func TestAnInterruptionDuringALaunchEndsOnTheGround(t *testing.T) {
	both(t, func(r *rig) {
		r.Stays = true
		for _, after := range []time.Duration{time.Millisecond, 300 * time.Millisecond, time.Second, 2 * time.Second, 4 * time.Second} {
			r.ctx, r.interrupt = context.WithCancel(r.Context())
			ended := r.start(do("takeoff", `{"altitude_m":30,"arm":true,"confirm":true}`, "wait", "{}"))
			time.Sleep(after)
			r.interrupt()
			o := <-ended
			time.Sleep(3 * time.Second)
			if got := r.sim.Truth(); got.Armed || got.InAir || o.Refusals > 0 || strings.Contains(o.Secured, "failed") || strings.Contains(o.Secured, "return") {
				r.Fatalf("after %s, the vehicle is %+v, and the run %+v", after, got, o)
			}
		}
	})
}

func TestTheSummaryKnowsALandingAwayFromHome(t *testing.T) {
	both(t, func(r *rig) {
		o := r.fly(launch, do("move", `{"forward_m":10}`, "wait", "{}"), landing, llmtest.Reply{Text: "I am home.", Delay: 3 * time.Second})
		if !strings.Contains(o.Observed, fmt.Sprintf("%.0f m from the", *o.Final.FromFirst)) || *o.Final.FromFirst < 9 {
			r.Errorf("telemetry is said to show: %s", o.Observed)
		}
	})
}

func TestTheChoiceOfSafeguard(t *testing.T) {
	for onStop, want := range map[harness.Safeguard][]string{harness.Hold: {"hold"}, harness.Land: {"land"}, harness.HandsOff: nil} {
		with(t, config.Options{}, func(r *rig) {
			r.OnStop = onStop
			r.ends(r.fly(launch, outward, dies), harness.ProviderFailed, "")
			r.gave(want...)
			if got := r.sim.Truth(); got.InAir == (onStop == harness.Land) || (got.GroundSpeed > 1) != (onStop == harness.HandsOff) {
				r.Errorf("with %s, the vehicle is %+v", onStop, got)
			}
		})
	}
}

func TestAReturnThatIsRefusedBecomesALanding(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		direct := r.Gate
		r.Gate = gateFunc{direct, func(ctx context.Context, tool string, arguments json.RawMessage) (harness.Reply, error) {
			if tool == "return_to_launch" {
				return harness.Failure("autopilot.refused", "", "no home"), nil
			}
			return direct.Call(ctx, tool, arguments)
		}}
		r.contains(r.fly(launch, dies).Secured, "no home", "ordered a landing")
		r.gave("return_to_launch", "return_to_launch", "return_to_launch", "land")
		r.home(r.sim)
	})
}

func TestWhatCannotBeSecuredIsSaid(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		direct, gone := r.Gate, false
		r.Gate = gateFunc{direct, func(ctx context.Context, tool string, arguments json.RawMessage) (harness.Reply, error) {
			if gone = gone || tool == "move"; gone {
				return harness.Reply{}, errors.New("connection refused")
			}
			return direct.Call(ctx, tool, arguments)
		}}
		o := r.fly(launch, do("move", `{"forward_m":5}`))
		r.ends(o, harness.GateLost, "connection refused")
		r.contains(o.Secured, "NOT SECURED")
	})
	with(t, config.Options{}, func(r *rig) {
		r.Stays = true
		ended := r.underWay(thinksForEver)
		r.sim.SetFaults(transport.Faults{Loss: 1})
		time.Sleep(10 * time.Second)
		r.interrupt()
		r.stays(ended, time.Minute)
		r.sim.SetFaults(transport.Faults{})
		r.contains((<-ended).Secured, "out of contact")
		r.home(r.sim)
	})
}

func TestNoLaunchGoesOutWithoutConsent(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		var asked []string
		agrees := false
		r.Consent = func(_ context.Context, call string) bool {
			asked = append(asked, call)
			return agrees
		}
		r.fly(launch, do("call_tool", `{"name":"arm","arguments":{"confirm":true}}`), do("arm", `{"confirm":true,"confirm":false}`),
			do("arm", `{"Confirm":true}`), do("call_tool", `{"name":"arm","Arguments":{"confirm":true}}`), do("arm", `{"confirm":"true"}`), say("No."))
		if r.neverArmed(); len(asked) != 2 || asked[0] != "takeoff altitude_m=4 arm=true confirm=true" {
			r.Errorf("the human was asked %q", asked)
		}
		r.contains(r.heard(), "launch.declined")

		asked, agrees = nil, true
		r.ends(r.fly(do("arm", `{"confirm":true}`), launch, landing, say("Down.")), harness.Finished, "")
		if r.home(r.sim); len(asked) != 1 {
			r.Errorf("the human was asked %q; want once", asked)
		}
	})
}

func TestAnApprovalIsAwaitedAtNoCostInTurns(t *testing.T) {
	for answer, hears := range map[string]string{"approve": "takeoff_started", "deny": "approval.denied", "ignore": "approval.unanswered"} {
		with(t, config.Options{Approval: new("operator")}, func(r *rig) {
			thinking := false
			r.Thinking, r.OnStop, r.NoReminders = func(now bool) { thinking = now }, harness.HandsOff, true
			r.Approval = func(ctx context.Context, id, summary string) {
				if r.contains(summary, "take off to 4 m"); !thinking {
					r.Error("the simulator was not told to slow down")
				}
				switch answer {
				case "approve":
					r.must(r.stack.Gate().Approve(id, "test"))
				case "deny":
					r.must(r.stack.Gate().Deny(id, "test"))
				default:
					<-ctx.Done()
				}
			}
			o := r.fly(launch, say("So."))
			if r.contains(r.heard(), hears); o.Turns != 2 || r.sim.Truth().InAir != (answer == "approve") {
				r.Errorf("%s: got %+v", answer, o)
			}
		})
	}
}

func TestALandingIsNotOverriddenWhenTheAircraftCannotBeSeen(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		ended := r.start(launch, do("move", `{"forward_m":20}`, "wait", "{}"), do("land", "{}"), thinksForEver)
		r.until("it lands", func() bool { return r.count(harness.Answered, "landing_started") > 0 })
		r.sim.SetFaults(transport.Faults{Loss: 1})
		time.Sleep(5 * time.Second)
		r.interrupt()
		r.contains((<-ended).Secured, "CANNOT BE SEEN")
		r.gave()
	})
}

func TestOnePressDuringALinkGapDoesNotEndTheProcess(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		impatient := make(chan struct{})
		r.Stays, r.Impatient = true, impatient
		ended := r.start(launch, say("Hovering."))
		r.stays(ended, 30*time.Second)
		r.sim.SetFaults(transport.Faults{Loss: 1})
		time.Sleep(20 * time.Second)
		impatient <- struct{}{}
		r.stays(ended, 10*time.Second)
		impatient <- struct{}{}
		r.contains((<-ended).Secured, "CANNOT BE SEEN")
	})
}

func TestAPanicStillSecuresTheAircraft(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		direct := r.Gate
		r.Gate = gateFunc{direct, func(ctx context.Context, tool string, arguments json.RawMessage) (harness.Reply, error) {
			if tool == "get_health" {
				panic("a bug")
			}
			return direct.Call(ctx, tool, arguments)
		}}
		r.ends(r.fly(launch, do("get_health", "{}")), harness.Failed, "a bug")
		r.home(r.sim)
	})
}

func TestAPhotoDoesNotMakeARunAnswerForAnothersFlight(t *testing.T) {
	with(t, config.Options{}, func(r *rig) {
		r.NoReminders = true
		r.fly(launch, say("Up."))
		if o := r.fly(do("call_tool", `{"name":"take_photo"}`), dies); o.Refusals > 0 || o.Secured != "" {
			r.Errorf("got %+v", o)
		}
		r.gave()
	})
}
