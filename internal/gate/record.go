package gate

import (
	"encoding/json"
	"errors"
	"regexp"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/audit"
	"mavgate/internal/fault"
	"mavgate/internal/safety"
	"mavgate/internal/state"
)

const (
	// Unrecorded is the rule id for a command refused because its intent could not be written.
	Unrecorded = "audit.unwritable"
	// diskWait is how long a stuck disk may delay an answer.
	diskWait = 250 * time.Millisecond
	// recoveryDiskWait is how long a slow one may delay a recovery, whose intent then follows its first frame to the disk.
	recoveryDiskWait = 15 * time.Millisecond
)

// recordSoon writes a record that must not hold anything up for long.
func (g *Gate) recordSoon(r audit.Record) {
	write, wait := g.audit.Write, diskWait
	if r.Kind == "intent" {
		write, wait = g.audit.Append, recoveryDiskWait
	}
	// Not detached, or a stuck disk would keep the gate from closing.
	written := aside(func(work func()) { go work() }, func() error {
		err := write(r)
		if err != nil {
			g.log.Error("the audit log could not be written", "kind", r.Kind, "error", err)
		}
		return err
	})
	select {
	case <-written:
	case <-time.After(wait):
	}
}

// aside has start run a write that its caller may stop waiting for.
func aside(start func(func()), write func() error) <-chan error {
	written := make(chan error, 1)
	start(func() { written <- write() })
	return written
}

// Refused records a call that was turned away before it became an action.
func (g *Gate) Refused(r Request, why error) {
	if r.Vehicle == "" {
		r.Vehicle = g.meant(r.Arguments)
	}
	f, record := fault.From(why), r.auditRecord("refusal")
	record.Verdict, record.Rule, record.Message = "refused", f.Rule, f.Cause
	g.recordSoon(record)
}

// meant is the vehicle of a call whose arguments may be invalid: the one that they name, the only one, or "".
func (g *Gate) meant(arguments json.RawMessage) string {
	var named struct{ Vehicle string }
	_ = json.Unmarshal(arguments, &named) // what cannot be read names none
	if len(g.ids) == 1 {
		return g.ids[0]
	} else if g.byID[named.Vehicle] == nil {
		return ""
	}
	return named.Vehicle
}

func (r *Request) auditRecord(kind string) audit.Record {
	return audit.Record{Kind: kind, Caller: r.Caller, Vehicle: r.Vehicle, Tool: r.Tool, RequestID: r.RequestID, Arguments: withoutToken(r.Arguments)}
}

var tokenArgument = regexp.MustCompile(`("confirmation_token"\s*:\s*")(?:[^"\\]|\\.)*`)

// withoutToken keeps a confirmation token, which may still be good, out of the log.
func withoutToken(arguments json.RawMessage) json.RawMessage {
	return tokenArgument.ReplaceAll(arguments, []byte("${1}***"))
}

// Note records an event that happened outside the gate. The message must hold no secret.
func (g *Gate) Note(caller, kind, message string) {
	g.recordSoon(audit.Record{Kind: "event", Caller: caller, Outcome: kind, Message: message})
}

func (j *job) auditRecord(kind string, s *state.Snapshot) audit.Record {
	r := j.Request.auditRecord(kind)
	r.ID, r.Action, r.Tier, r.State, r.Elapsed = j.id, j.Action.Name(), string(j.input(j.Action, s).Tier()), brief(s), time.Since(j.began)
	return r
}

// recordIntent puts the action on the disk before a frame leaves. Without that, only a recovery goes out.
func (j *job) recordIntent(s *state.Snapshot) error {
	// A simulator in lockstep would fly for half a minute during a slow sync.
	j.craft.Ponder(1)
	defer j.craft.Ponder(-1)
	j.craft.intents.Add(1)
	r := j.auditRecord("intent", s)
	r.Verdict, r.Detail, r.Message = "allowed", j.outcome.Action, j.why
	if r.Tier == string(action.Recover) {
		j.gate.recordSoon(r)
		return nil
	}
	written := aside(j.gate.detach, func() error { return j.gate.audit.Append(r) })
	select {
	case err := <-written:
		if err != nil {
			return fault.New(Unrecorded, "the operator must free or mend the disk; hold, land and return_to_launch still work",
				"%s was not sent, because the audit log cannot be written: %v", j.Action.Name(), err)
		}
		return nil
	case <-j.life.Done():
		return j.abandonIntent(written)
	}
}

// abandonIntent ends a cancelled job without waiting for the disk, since a stop may be waiting for its turn.
func (j *job) abandonIntent(written <-chan error) error {
	err := unsent(j.life)
	r := j.ending(err, true)
	j.gate.detach(func() {
		if <-written == nil {
			j.gate.recordSoon(r)
		}
	})
	return abandoned{err}
}

// abandoned is the error of a job whose outcome abandonIntent writes.
type abandoned struct{ error }

func (a abandoned) Unwrap() error { return a.error }

// recordStep writes the outcome of an openRecord in the middle of a job, which does not wait for that once it is cancelled.
func (x *session) recordStep(step *job, err error) {
	select {
	case <-aside(x.gate.detach, func() error { step.record(err); return nil }):
	case <-x.life.Done():
	}
}

// detach does work on the side, or in place once the gate is closing.
func (g *Gate) detach(work func()) {
	if !g.spawn(work) {
		work()
	}
}

// openRecord writes an intent of mavgate's own, for frames that this job's does not cover. Their sender writes its outcome.
func (x *session) openRecord(a action.Action, s *state.Snapshot, why string) (*job, error) {
	record := &job{Request: Request{Caller: Self, Action: a}, craft: x.craft, life: x.life, why: why, outcome: Outcome{Action: a, Sent: true}}
	x.gate.enrol(record)
	return record, record.recordIntent(s)
}

// record writes how the job ended.
func (j *job) record(err error) {
	r := j.ending(err, j.outcome.Sent)
	_, left := errors.AsType[abandoned](err)
	dropped := j.follows != 0 && (r.Rule == "vehicle.busy" || r.Rule == fault.Superseded)
	if !j.outcome.Sent && (left || dropped) {
		return
	}
	j.gate.recordSoon(r)
}

// ending is the outcome of the job's intent, or with no intent, a refusal.
func (j *job) ending(err error, intended bool) audit.Record {
	s := j.craft.Snapshot()
	r := j.auditRecord("outcome", &s)
	r.Outcome = "accepted"
	if err != nil {
		f := fault.From(err)
		r.Outcome, r.Rule, r.Message = "failed", f.Rule, f.Cause
		if f.OutcomeUnknown {
			r.Outcome = "unknown"
		}
	}
	if intended {
		r.Arguments, r.Tier = nil, "" // they stand in the intent, which has the same id
	} else {
		r.Kind, r.Verdict, r.Outcome = "refusal", "refused", ""
	}
	return r
}

// brief is the state that a verdict rested on. What was unknown is left out.
func brief(s *state.Snapshot) map[string]any {
	b := map[string]any{"connected": s.Connected()}
	if hb, ok := s.Heartbeat.Fresh(s.Now); ok {
		b["armed"], b["mode"] = hb.Armed, hb.Mode.Name
	}
	if inAir, ok := s.InAir(); ok {
		b["in_air"] = inAir
	}
	if p, ok := s.Pose(); ok {
		b["position"] = state.Point{LatLon: p.At, Height: p.Height}
	}
	if battery, ok := s.Battery.Fresh(s.Now); ok && battery.Percent != nil {
		b["battery_percent"] = *battery.Percent
	}
	if by := s.Commander(); by != state.Agents {
		b["owner"] = by
	}
	return b
}

func startDetail(l safety.Limits, endpoints map[string]string) map[string]any {
	return map[string]any{"vehicles": endpoints, "readonly": l.ReadOnly, "max_altitude_m": l.MaxAltitude, "min_altitude_m": l.MinAltitude,
		"geofence_radius_m": l.Radius, "max_speed_m_s": l.MaxSpeed, "min_battery_percent": l.MinBattery, "waived": l.Waive,
		"zones": len(l.Zones.Zones()), "fence_margin_m": l.Margin, "operator_approval": l.Operator}
}
