package vehicle

import (
	"slices"
	"time"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	beatEvery = time.Second
	// A request is repeated quickly at first, for a lossy link, and then slowly, for a vehicle that has no answer.
	quickTries            = 12
	quickRetry, slowRetry = 500 * time.Millisecond, 5 * time.Second
	// rereadEvery keeps the settings true on a link that does not echo another station's writes.
	rereadEvery = 30 * time.Second
	legacyHertz = 4
)

type stream struct {
	id    uint32
	every time.Duration
}

// streams come to about 900 bytes a second, which a 57600-baud radio carries with room to spare.
var streams = []stream{
	{mav.MsgGlobalPositionInt, 200 * time.Millisecond},
	{mav.MsgAttitude, 200 * time.Millisecond},
	{mav.MsgExtendedSysState, 500 * time.Millisecond},
	{mav.MsgSysStatus, 500 * time.Millisecond},
	{mav.MsgGpsRawInt, 500 * time.Millisecond},
	{mav.MsgMissionCurrent, 500 * time.Millisecond},
	{mav.MsgHomePosition, 2 * time.Second},
}

// relied are streams that are not asked for here, and that orders, flight without GPS or the operator's ground station read.
var relied = []stream{
	{mav.MsgLocalPositionNed, 200 * time.Millisecond},
	{mav.MsgPositionTargetGlobalInt, time.Second},
	{mav.MsgBatteryStatus, 2 * time.Second},
	{mav.MsgAdsbVehicle, time.Second},
	{mav.MsgHeartbeat, beatEvery},
}

// Needs is the least rate, in hertz, at which a stream may run; 0 for one that nothing depends on.
func (v *Vehicle) Needs(id uint32) float64 {
	for _, st := range slices.Concat(streams, relied) {
		if st.id == id {
			return 1 / st.every.Seconds()
		}
	}
	if r := v.Reader(); r != nil && slices.Contains(r.Streams(), id) {
		return 1
	}
	return 0
}

// upkeep asks for whatever is needed and missing. ArduCopter sends only heartbeats until asked, forgets
// at a reboot, and lets another station change the rates. A stream that is fast enough already is left alone.
type upkeep struct {
	lastBeat      time.Time
	lastBeatClock time.Duration
	seen          map[uint32]time.Time
	asks          map[any]ask
	parameters    map[string]float64
	// read is when each watched setting was last read, by its first name.
	read map[string]time.Time
}

type ask struct {
	tries int
	last  time.Time
}

func (u *upkeep) heard(id uint32, now time.Time) {
	if u.seen == nil {
		u.seen = map[uint32]time.Time{}
	}
	u.seen[id] = now
}

// hurry makes every missing thing due at once.
func (u *upkeep) hurry() { u.asks = nil }

// beat sends our heartbeat by whichever clock is due first, so that a fast simulator's failsafe stays fed.
func (v *Vehicle) beat() {
	s, u := &v.now, &v.upkeep
	if s.Link.Replay || s.Now.Sub(u.lastBeat) < beatEvery-tickEvery/2 && s.Clock-u.lastBeatClock < beatEvery {
		return
	}
	u.lastBeat, u.lastBeatClock = s.Now, s.Clock
	v.request(&mav.Heartbeat{Type: mav.MAV_TYPE_GCS, Autopilot: mav.MAV_AUTOPILOT_INVALID, SystemStatus: mav.MAV_STATE_ACTIVE, MavlinkVersion: 3})
	if u.asks == nil {
		v.maintain() // first contact does not wait for the next tick
	}
}

func (v *Vehicle) request(m mav.Message) {
	_ = v.config.Link.Send(v.config.Self, m) // asked again until it is answered
}

// due reports whether to ask now for something that is missing, and counts the try.
func (u *upkeep) due(key any, missing bool, now time.Time) bool {
	a := u.asks[key]
	if !missing {
		delete(u.asks, key)
		return false
	}
	wait := quickRetry
	if a.tries >= quickTries {
		wait = slowRetry
	}
	if now.Sub(a.last) < wait {
		return false
	}
	u.asks[key] = ask{tries: a.tries + 1, last: now}
	return true
}

func (v *Vehicle) maintain() {
	s, u, to := &v.now, &v.upkeep, v.target()
	if !s.Connected() {
		return
	}
	if u.asks == nil {
		u.asks = map[any]ask{}
	}
	quiet := func(id uint32, every time.Duration) bool { return s.Now.Sub(u.seen[id]) > every*3/2+tickEvery }
	need := func(st stream) {
		if u.due(st.id, quiet(st.id, st.every), s.Now) {
			v.request(exchange.StreamRequest(to, st.id, st.every))
		}
	}
	for _, st := range streams {
		need(st)
	}
	for _, id := range v.reader.Streams() {
		need(stream{id, time.Second})
	}
	if u.due("legacy", u.asks[uint32(mav.MsgAttitude)].tries > quickTries/2, s.Now) {
		v.request(exchange.LegacyStreamRequest(to, legacyHertz))
	}

	once := func(key string, id uint32, missing bool) {
		if u.due(key, missing, s.Now) {
			v.request(exchange.MessageRequest(to, id))
		}
	}
	once("heartbeat", mav.MsgHeartbeat, quiet(mav.MsgHeartbeat, beatEvery))
	once("home", mav.MsgHomePosition, !s.Home.Known() && s.Position.Value.Located)
	once("version", mav.MsgAutopilotVersion, s.Identity.Version == "")
	v.readSettings()
}

func (v *Vehicle) readSettings() {
	s, u := &v.now, &v.upkeep
	for _, names := range v.reader.Watched() {
		read, known := u.read[names[0]]
		if !u.due(names[0], !known || !s.Heartbeat.Value.Armed && s.Now.Sub(read) > rereadEvery, s.Now) {
			continue
		}
		for _, name := range names {
			if _, has := u.parameters[name]; has || !known {
				v.request(exchange.ParameterRequest(v.target(), name))
			}
		}
	}
}

// learn keeps a parameter that bears on safety, whoever asked for it.
func (v *Vehicle) learn(p state.Parameter) {
	u := &v.upkeep
	for _, names := range v.reader.Watched() {
		if !slices.Contains(names, p.Name) {
			continue
		}
		if u.parameters == nil {
			u.parameters, u.read = map[string]float64{}, map[string]time.Time{}
		}
		u.parameters[p.Name], u.read[names[0]] = p.Value, v.now.Now
		v.now.Settings = v.reader.Settings(u.parameters)
	}
}
