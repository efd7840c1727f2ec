package harness

import (
	"context"
	"slices"
	"strings"
	"time"

	"mavgate/internal/lifetime"
	"mavgate/internal/state"
)

const (
	lookEvery = 500 * time.Millisecond
	// blindFor is how long an aircraft or a mavgate may be out of contact before a run that need not stay gives up on it.
	blindFor = 15 * time.Second
	// retryEvery spaces the tries at a recovery that was refused or has failed, and tries bounds them for a run that need not stay.
	retryEvery = 5 * time.Second
	tries      = 3
)

const (
	holdTool   = "hold"
	landTool   = "land"
	returnTool = "return_to_launch"
)

// seeOut follows an order that the pilot left running. It gives no command.
func (s *Session) seeOut(ctx context.Context) error {
	for told, seen := false, time.Now(); s.commanded; lifetime.Pause(ctx, lookEvery) {
		sight, err := s.Look(ctx)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && time.Since(seen) > blindFor:
			return Stop(GateLost, "%v; check that its daemon runs and can be reached", err)
		case err != nil:
		case !sight.Busy():
			return nil
		case !sight.Connected && time.Since(seen) > blindFor:
			return Stop(Failed, "the vehicle went out of contact during %s; check its link", sight.Order)
		case sight.Connected:
			if seen = time.Now(); !told {
				told = true
				s.Note("%s is still running; watching it to its end", sight.Order)
			}
		}
	}
	return nil
}

// guard is the securing of one aircraft.
type guard struct {
	*Session
	// want is the recovery that is due, or "" while there is only watching to do.
	want string
	// given counts the tries at want, the last of them at tried. accepted is set once mavgate has taken one.
	given    int
	tried    time.Time
	accepted bool
	seen     time.Time
	// spared is set while the last that was known is that the aircraft is coming down, or is someone else's.
	spared bool
	// presses counts the Ctrl-Cs that were answered only with words.
	presses   int
	explained bool
	// blindPress is set by a Ctrl-C since the aircraft was last seen.
	blindPress bool
	report     []string
}

// Secure leaves the aircraft safe after an end of this kind, and says what that took. End calls it, except with HandsOver.
func (s *Session) Secure(ctx context.Context, end End) string {
	g := &guard{Session: s, seen: time.Now(), spared: s.latest == landTool || s.latest == returnTool}
	switch {
	case s.OnStop == HandsOff:
		return ""
	case s.commanded:
		g.want = s.safeguard(end)
	case !s.Stays || !s.inOurCare(ctx):
		return "" // whatever it is doing is someone else's business
	}
	g.spared = g.spared && !s.unsure // it may never have heard that command
	if s.unsure && g.want != "" {
		// The call that was cut off may yet start something. A hold overtakes it.
		if sight, err := s.Look(ctx); err != nil || !sight.Taken() && !sight.comingDown() {
			_, _ = s.Call(ctx, Call{Tool: holdTool, ByHarness: true}) // the next look shows what came of it
		}
	}
	for pressed := false; !g.step(ctx, pressed); {
		select {
		case <-s.Impatient:
			pressed = true
		case <-time.After(lookEvery):
			pressed = false
		}
	}
	return strings.Join(g.report, "; ")
}

// WatchOver returns once an aircraft that no run has flown no longer needs a mavgate that is about to end.
func WatchOver(ctx context.Context, r Run) {
	(&Session{Run: Run{Gate: r.Gate, Vehicle: r.Vehicle, Stays: r.Stays, Impatient: r.Impatient, OnEvent: r.OnEvent}, id: newID()}).Secure(ctx, Finished)
}

// inOurCare reports whether mavgate keeps the aircraft up for another caller, or from before a restart.
func (s *Session) inOurCare(ctx context.Context) bool {
	sight, err := s.Look(ctx)
	return err == nil && sight.Flying() && !sight.ReadOnly && sight.Control != string(state.Pilot) && (sight.Busy() || sight.Mode == state.Hold)
}

func (s *Session) safeguard(end End) string {
	switch {
	case end == Finished:
		return ""
	case s.OnStop == Hold, s.OnStop == Usual && end == Interrupted && !s.Stays:
		return holdTool
	case s.OnStop == Land:
		return landTool
	}
	return returnTool
}

// comingDown reports whether the aircraft will land with no further command from a caller.
func (s Sight) comingDown() bool {
	return s.descends() || s.Busy() && (s.Order == landTool || s.Order == returnTool)
}

// descends reports whether the autopilot will land it with no mavgate at all. A return round a zone is led by mavgate.
func (s Sight) descends() bool { return s.Mode == state.Return || s.Mode == state.Land }

// say reports something, once.
func (g *guard) say(text string) {
	if slices.Contains(g.report, text) {
		return
	}
	g.report = append(g.report, text)
	g.Emit(Event{Kind: Securing, Text: text})
}

func (g *guard) step(ctx context.Context, pressed bool) (done bool) {
	sight, err := g.Look(ctx)
	if err != nil || !sight.Connected {
		g.spared = g.spared || err == nil && (sight.Taken() || sight.comingDown())
		return g.blind(ctx, err, pressed)
	}
	g.seen, g.spared, g.blindPress = time.Now(), sight.Taken() || sight.comingDown(), false
	switch {
	case sight.Down() && !sight.Busy():
		return true
	case sight.Taken():
		g.say("the " + sight.Control + " has the aircraft, so no command was given")
		g.explainStay("staying until the aircraft is down, since this process holds its link")
		return !g.Stays && (!sight.comingDown() || pressed) || pressed && g.leave(sight, sight.Control == string(state.Pilot))
	case sight.comingDown() && (sight.Busy() || !g.accepted && sight.Status != state.Failed):
		if !g.accepted {
			g.say("the aircraft was coming down already, and was left to finish")
		}
		return pressed && g.leave(sight, false)
	case g.want == "", g.want == holdTool && g.accepted && !sight.Busy() && sight.Flying():
		return g.hovering(sight, pressed)
	case sight.Busy() && (g.accepted || sight.Order == holdTool && !sight.Flying()):
		return pressed && !g.Stays
	}
	return g.recover(ctx, sight, pressed)
}

// hovering watches an aircraft that has been left where it is.
func (g *guard) hovering(sight Sight, pressed bool) (done bool) {
	switch {
	case !g.Stays:
		return true
	case pressed:
		g.aim(returnTool)
	case sight.Flying():
		g.say("mavgate stayed up to watch the aircraft")
		g.explainStay("the aircraft is still in the air, and this process holds its link. Ctrl-C returns it to launch; `mavgate stop --land` lands it")
	}
	return false
}

func (g *guard) explainStay(why string) {
	if g.Stays && !g.explained {
		g.explained = true
		g.Note("%s", why)
	}
}

func (g *guard) aim(tool string) {
	g.want, g.given, g.tried, g.accepted, g.presses = tool, 0, time.Time{}, false, 0
}

// leave answers a Ctrl-C while the aircraft comes down or is someone else's. A press never changes where it lands.
func (g *guard) leave(sight Sight, piloted bool) (done bool) {
	switch g.presses++; {
	case g.Stays && !sight.descends() && !piloted:
		g.Note("not leaving: the aircraft still needs mavgate to come down. `mavgate stop --land` lands it where it is")
	case g.Stays && g.presses < 2:
		g.Note("staying until the aircraft is down. Ctrl-C once more leaves it to its autopilot; `mavgate stop --land` lands it where it is")
	default:
		g.say("left before the aircraft was down")
		return true
	}
	return false
}

// recover gives the command that is due. A return that cannot be made becomes a landing.
func (g *guard) recover(ctx context.Context, sight Sight, pressed bool) (done bool) {
	// An aircraft that is only taking off is over its launch point, and a return would first climb.
	if g.want == returnTool && (g.given >= tries || !sight.Flying() || sight.Busy() && sight.Order == "takeoff") {
		g.aim(landTool)
	}
	if !g.Stays && (g.given >= tries || pressed && g.given > 0) {
		g.say("THE AIRCRAFT IS NOT SECURED: take it with the radio, or run `mavgate stop --land`")
		return true
	}
	grounded := sight.InAir != nil && !*sight.InAir && !sight.Busy()
	switch {
	case grounded && time.Since(g.tried) >= time.Second:
		g.give(ctx, "disarm", "disarmed the aircraft on the ground")
	case grounded, time.Since(g.tried) < retryEvery:
	case !sight.Flying():
		// A take-off has begun. Neither firmware returns or lands well from the ground.
		g.give(ctx, holdTool, "stopped the take-off")
		g.accepted, g.tried = false, time.Now().Add(time.Second-retryEvery)
	default:
		g.give(ctx, g.want, g.wording())
	}
	return false
}

func (g *guard) wording() string {
	return map[string]string{holdTool: "ordered a hold", landTool: "ordered a landing in place", returnTool: "ordered a return to launch"}[g.want]
}

func (g *guard) give(ctx context.Context, tool, words string) {
	reply, err := g.Call(ctx, Call{Tool: tool, ByHarness: true})
	g.given, g.tried, g.accepted = g.given+1, time.Now(), err == nil && !reply.IsError
	switch {
	case err != nil:
		g.say(tool + " got no answer")
	case reply.IsError:
		g.say(tool + " failed: " + reply.Fault().Cause)
	default:
		g.say(words)
	}
}

// blind deals with an aircraft that cannot be seen. It may still hear us.
func (g *guard) blind(ctx context.Context, err error, pressed bool) (done bool) {
	if g.want != "" && g.given == 0 && !g.spared {
		g.give(ctx, g.want, g.wording())
	}
	if g.Stays && pressed && (!g.blindPress || time.Since(g.seen) < blindFor) {
		g.Note("not leaving yet: the link may come back. Once it has been silent for %s, another Ctrl-C leaves the aircraft to its failsafes", blindFor)
		g.blindPress, pressed = true, false
	}
	if err == nil && g.Stays && !pressed {
		g.say("the vehicle went out of contact, and mavgate stayed up for it")
		return false
	}
	if !pressed && time.Since(g.seen) < blindFor {
		return false
	}
	g.say("THE AIRCRAFT CANNOT BE SEEN, and is left to its pilot and its failsafes")
	return true
}
