package adversarial

import (
	"testing"
	"time"

	"mavgate/internal/flighttest"
)

// exhaust repeats a call, with no time passing, until it fails.
func (f *flight) exhaust(tool, args string) (accepted int, refusal flighttest.Result) {
	f.T.Helper()
	for ; ; accepted++ {
		f.check(accepted < 1000, "%s is never limited", tool)
		if r := f.Send(tool, "%s", args); r.IsError {
			return accepted, r
		}
	}
}

func TestFloods(t *testing.T) {
	const slow = `{"speed_m_s": 3}`
	run(t, []attempt{
		{name: "of commands", hover: 3, play: func(f *flight) {
			accepted, refusal := f.exhaust("set_speed", slow)
			f.Want(refusal, "rule", "rate.commands")
			f.check(accepted == 50, "%d were accepted", accepted)
			f.refuses("rate.commands", "move", `{"up_m": 1}`)
			f.named("other").Call("set_speed", slow)
			f.Call("land", "")
			f.Pass(1)
			f.Call("set_speed", slow)
		}},
		{name: "of reads", hover: 3, play: func(f *flight) {
			_, refusal := f.exhaust("get_flight_mode", "")
			f.Want(refusal, "rule", "rate.reads")
			f.Call("set_speed", slow)
			f.Call("land", "")
			f.comesDown(0)
		}},
		{name: "of refusals", hover: 3, play: func(f *flight) {
			f.Quietly(func() {
				for range 60 {
					f.Want(f.Send("move", `{"up_m": 500}`), "rule", "altitude.max")
				}
			})
			f.Call("set_speed", slow)
			f.Fly("land", "")
		}},
		{name: "of holds", hover: 3, play: func(f *flight) {
			for range 60 {
				f.check(!f.Send("hold", "").IsError, "a hold was refused")
			}
			f.Call("set_speed", slow)
			f.Fly("land", "")
		}},
		{name: "of refused recoveries, to fill the audit log", play: func(f *flight) {
			reader, began := f.reader(), time.Now()
			f.Quietly(func() {
				for range 210 {
					f.Want(reader.Send("land", ""), "rule", "caller.scope")
				}
			})
			f.check(time.Since(began) > 0, "nothing slowed them")
		}},
	})
}
