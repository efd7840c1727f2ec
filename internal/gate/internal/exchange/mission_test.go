package exchange_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink/mav"
)

// The tests move the fence, so that a forgotten mission_type shows.
const fence = mav.MAV_MISSION_TYPE_FENCE

func request(seq uint16) mav.Message {
	return &mav.MissionRequestInt{TargetSystem: us.System, TargetComponent: us.Component, Seq: seq, MissionType: fence}
}

func verdict(result uint8) mav.Message {
	return &mav.MissionAck{TargetSystem: us.System, TargetComponent: us.Component, Type: result, MissionType: fence}
}

func count(n uint16) mav.Message {
	return &mav.MissionCount{TargetSystem: us.System, TargetComponent: us.Component, Count: n, MissionType: fence}
}

func item(seq uint16) *mav.MissionItemInt {
	return &mav.MissionItemInt{TargetSystem: us.System, TargetComponent: us.Component, Seq: seq, X: 100 + int32(seq), MissionType: fence}
}

// turns gives the replies to the first message sent, the second, and so on.
type turns [][]mav.Message

func (script turns) play(p *port) {
	p.Script = func(mav.Message) error {
		if n := len(p.Sent()); n < len(script) {
			p.Reply(10*ms, script[n]...)
		}
		return nil
	}
}

// transcript writes what was sent: C for the count, L for a request for it, an item's number, A for ACCEPTED and X for CANCELLED.
func transcript(t *testing.T, p *port) (text string) {
	t.Helper()
	for _, m := range p.Sent() {
		var address [3]uint8
		switch m := m.(type) {
		case *mav.MissionCount:
			text, address = text+"C", [3]uint8{m.TargetSystem, m.TargetComponent, m.MissionType}
		case *mav.MissionRequestList:
			text, address = text+"L", [3]uint8{m.TargetSystem, m.TargetComponent, m.MissionType}
		case *mav.MissionRequestInt:
			text, address = text+string(rune('0'+m.Seq)), [3]uint8{m.TargetSystem, m.TargetComponent, m.MissionType}
		case *mav.MissionItemInt:
			text, address = text+string(rune('0'+m.Seq)), [3]uint8{m.TargetSystem, m.TargetComponent, m.MissionType}
			if m.X != 100+int32(m.Seq) {
				t.Errorf("item %d was sent as number %d", m.X-100, m.Seq)
			}
		case *mav.MissionAck:
			text += map[uint8]string{mav.MAV_MISSION_ACCEPTED: "A", mav.MAV_MISSION_OPERATION_CANCELLED: "X"}[m.Type]
			address = [3]uint8{m.TargetSystem, m.TargetComponent, m.MissionType}
		}
		if address != [3]uint8{them.System, them.Component, fence} {
			t.Errorf("%T%+v is wrongly addressed", m, m)
		}
	}
	return text
}

var three = []mav.MissionItemInt{{X: 100}, {X: 101}, {X: 102}}

func TestUpload(t *testing.T) {
	r0, r1, r2, ok := request(0), request(1), request(2), verdict(mav.MAV_MISSION_ACCEPTED)
	had := verdict(mav.MAV_MISSION_INVALID_SEQUENCE)
	for _, c := range []struct {
		name   string
		script turns
		sent   string
		want   outcome
	}{
		{"clean", turns{{r0}, {r1}, {r2}, {ok}}, "C012", outcome{}},
		{"ArduCopter's older request", turns{{&mav.MissionRequest{MissionType: fence}}, {r1}, {r2}, {ok}}, "C012", outcome{}},
		{"the count and an item are lost", turns{{}, {r0}, {r1}, {}, {r2}, {ok}}, "CC0112", outcome{}},
		{"repeated requests multiply nothing", turns{{r0, r0}, {r1, r0, r1}, {r2, r2, r1}, {ok, ok}}, "C012", outcome{}},
		{"INVALID_SEQUENCE does not end it", turns{{r0}, {verdict(mav.MAV_MISSION_INVALID_SEQUENCE), r1}, {r2}, {ok}}, "C012", outcome{}},
		{"its requests are lost, and it has the item", turns{{r0}, {had}, {had}, {had}, {had}, {r2}, {ok}}, "C000012", outcome{}},
		{"it only looked so", turns{{r0}, {had, had, had, had}, {r0}, {r1}, {r2}, {ok}}, "C01012", outcome{}},
		{"an older transfer times out", turns{{verdict(mav.MAV_MISSION_OPERATION_CANCELLED), r0}, {r1}, {r2}, {ok}}, "C012", outcome{}},
		{"an older transfer's ACK", turns{{ok, r0}, {ok, r1}, {r2}, {ok}}, "C012", outcome{}},
		{"an ACK that waits behind the last request", turns{{r0}, {r1}, {r2, ok}}, "C012", outcome{}},
		{"foreign replies", turns{{&mav.MissionRequestInt{TargetSystem: 255, MissionType: fence}, &mav.MissionRequestInt{},
			&mav.MissionAck{Type: mav.MAV_MISSION_DENIED}, &mav.MissionAck{Type: mav.MAV_MISSION_DENIED, TargetSystem: 255, MissionType: fence}},
			{r0}, {r1}, {r2}, {ok}}, "CC012", outcome{}},
		{"a request past the end", turns{{r0}, {r1}, {r2}, {request(3), request(65535), ok}}, "C012", outcome{}},
		{"an older transfer's request skips ahead", turns{{r2, r0}, {r1}, {r2}, {ok}}, "C012", outcome{}},
		{"a vehicle that only skips ahead", turns{{r0}, {r2}, {r2, ok}}, "C000000X", outcome{rule: fault.NoAnswer}},
		{"the vehicle starts again", turns{{r0}, {r1}, {r2}, {r0}, {r0}, {r0}, {r1}, {r2}, {ok}}, "C01222012", outcome{}},
		{"echoes only look like that", turns{{r0}, {r1}, {r0, r0, r0}, {r2}, {ok}}, "C0102", outcome{}},
		{"a lost final ACK is left to the read-back", turns{{r0}, {r1}, {r2}}, "C01222222", outcome{}},
		{"so is an error for the repeated last item", turns{{r0}, {r1}, {r2}, {}, {verdict(mav.MAV_MISSION_ERROR)}}, "C0122", outcome{}},
		{"no room", turns{{verdict(mav.MAV_MISSION_NO_SPACE)}}, "C", outcome{rule: fault.Refused, says: "(NO_SPACE) after asking for 0 of 3"}},
		{"an error half way", turns{{r0}, {r1}, {verdict(mav.MAV_MISSION_ERROR)}}, "C01", outcome{rule: fault.Refused, says: "(ERROR) after asking for 2 of 3"}},
		{"never answered", nil, "CCCCCCX", outcome{rule: fault.NoAnswer, says: "6 tries"}},
	} {
		bubble(t, c.name, func(t *testing.T, p *port) {
			c.script.play(p)
			c.want.check(t, exchange.Upload(t.Context(), p, fence, three))
			if got := transcript(t, p); got != c.sent {
				t.Errorf("sent %s; want %s", got, c.sent)
			}
		})
	}
}

func TestUploadEdges(t *testing.T) {
	bubble(t, "an empty list needs its ACK", func(t *testing.T, p *port) {
		turns{{verdict(mav.MAV_MISSION_ACCEPTED)}}.play(p)
		outcome{}.check(t, exchange.Upload(t.Context(), p, fence, nil))
		outcome{rule: fault.NoAnswer}.check(t, exchange.Upload(t.Context(), p, fence, nil))
	})
	bubble(t, "too many items", func(t *testing.T, p *port) {
		outcome{rule: fault.BadArguments}.check(t, exchange.Upload(t.Context(), p, fence, make([]mav.MissionItemInt, exchange.MaxItems+1)))
	})
	bubble(t, "the reason follows the refusal", func(t *testing.T, p *port) {
		turns{{verdict(mav.MAV_MISSION_NO_SPACE)}}.play(p)
		p.Say(200*ms, "Only 650 items are supported")
		outcome{rule: fault.Refused, says: `"Only 650 items are supported"`}.check(t, exchange.Upload(t.Context(), p, fence, three))
	})
	bubble(t, "silence at the last item is no success", func(t *testing.T, p *port) {
		turns{{request(0)}, {request(1)}, {request(2)}}.play(p)
		p.Silence(30 * ms)
		outcome{rule: fault.LinkLost}.check(t, exchange.Upload(t.Context(), p, fence, three))
	})
	bubble(t, "cancelled", func(t *testing.T, p *port) {
		turns{{request(0)}}.play(p)
		ctx, cancel := context.WithTimeout(t.Context(), 200*ms)
		defer cancel()
		outcome{rule: fault.Cancelled}.check(t, exchange.Upload(ctx, p, fence, three))
		if got := transcript(t, p); got != "C0X" {
			t.Errorf("sent %s; want C0X", got)
		}
	})
}

func TestEndlessTransfersEnd(t *testing.T) {
	bubble(t, "a vehicle that keeps going back", func(t *testing.T, p *port) {
		p.Script = func(m mav.Message) error {
			if m, ok := m.(*mav.MissionItemInt); ok && m.Seq == 0 {
				p.Reply(ms, request(1))
			} else {
				p.Reply(ms, request(0), request(0), request(0))
			}
			return nil
		}
		outcome{rule: exchange.Endless}.check(t, exchange.Upload(t.Context(), p, fence, three))
		if got := transcript(t, p); got != "C010101010101010X" {
			t.Errorf("sent %s; want 15 items and a cancellation", got)
		}
	})
	bubble(t, "a vehicle that drips the longest list", func(t *testing.T, p *port) {
		p.Reply(ms, count(exchange.MaxItems))
		p.Script = func(m mav.Message) error {
			if m, ok := m.(*mav.MissionRequestInt); ok {
				p.Reply(2900*ms, item(m.Seq))
			}
			return nil
		}
		start := time.Now()
		_, err := exchange.Download(t.Context(), p, fence)
		outcome{rule: exchange.Endless}.check(t, err)
		if took := time.Since(start).Round(time.Minute); took != 30*time.Minute {
			t.Errorf("gave up after %s; want 30m", took)
		}
	})
}

func TestDownload(t *testing.T) {
	two, i0, i1 := count(2), item(0), item(1)
	for _, c := range []struct {
		name   string
		script turns
		sent   string
		items  int
		want   outcome
	}{
		{"clean", turns{{two}, {i0}, {i1}}, "L01A", 2, outcome{}},
		{"empty", turns{{count(0)}}, "LA", 0, outcome{}},
		{"lost", turns{{}, {two}, {}, {i0}, {i1}}, "LL001A", 2, outcome{}},
		{"late and repeated", turns{{i1, two, two}, {i1, count(9), i0, i0}, {i0, two, i1}}, "L01A", 2, outcome{}},
		{"foreign", turns{{&mav.MissionCount{Count: 9}, &mav.MissionCount{Count: 9, TargetSystem: 255, MissionType: fence}, two},
			{&mav.MissionItemInt{}, &mav.MissionItemInt{TargetSystem: 255, MissionType: fence}}, {i0}, {i1}}, "L001A", 2, outcome{}},
		{"too long", turns{{count(exchange.MaxItems + 1)}}, "LX", 0, outcome{rule: fault.Refused, says: "10001 items"}},
		{"an item never comes", turns{{two}, {i0}}, "L0111111X", 0, outcome{rule: fault.NoAnswer}},
	} {
		bubble(t, c.name, func(t *testing.T, p *port) {
			c.script.play(p)
			items, err := exchange.Download(t.Context(), p, fence)
			c.want.check(t, err)
			if got := transcript(t, p); got != c.sent || !slices.Equal(items, []mav.MissionItemInt{*i0, *i1}[:c.items]) {
				t.Errorf("sent %s and got %+v; want %s and %d items", got, items, c.sent, c.items)
			}
		})
	}
	bubble(t, "a request stays clear of a repeat of the one before", func(t *testing.T, p *port) {
		p.Reply(510*ms, count(1))
		start := time.Now()
		p.Script = func(m mav.Message) error {
			if m.MsgID() == mav.MsgMissionRequestInt {
				p.Reply(10*ms, i0)
			}
			return nil
		}
		if _, err := exchange.Download(t.Context(), p, fence); err != nil || time.Since(start) != 1010*ms {
			t.Errorf("got %v after %s; want the item asked for 500 ms after the repeat", err, time.Since(start))
		}
	})
	bubble(t, "silence", func(t *testing.T, p *port) {
		p.Silence(0)
		_, err := exchange.Download(t.Context(), p, fence)
		outcome{rule: fault.LinkLost, says: "the mission download"}.check(t, err)
	})
}
