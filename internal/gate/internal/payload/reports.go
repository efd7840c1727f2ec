package payload

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

func (b *Bay) mark() uint64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.serial
}

// anyone stands for every component.
const anyone = 0

// since gives the reports of a kind that came after a mark from components that are still there, in the order of their senders.
func (b *Bay) since(mark uint64, component uint8, message uint32) []report {
	b.mu.Lock()
	defer b.mu.Unlock()
	var found []report
	for t, r := range b.reports {
		if t.message == message && r.serial > mark && (component == anyone || component == t.component) && time.Since(b.heard[t.component]) < goneAfter {
			found = append(found, r)
		}
	}
	slices.SortFunc(found, func(a, b report) int {
		return cmp.Or(cmp.Compare(a.component, b.component), cmp.Compare(a.instance, b.instance))
	})
	return found
}

type message[M any] interface {
	*M
	mav.Message
}

// all decodes a component's reports of one kind that came after a mark.
func all[M any, P message[M]](b *Bay, mark uint64, component uint8) []M {
	var found []M
	for _, r := range b.since(mark, component, P(new(M)).MsgID()) {
		found = append(found, mavlink.Decode[M, P](r.frame))
	}
	return found
}

func first[M any, P message[M]](b *Bay, mark uint64, component uint8) (m M, ok bool) {
	if found := all[M, P](b, mark, component); len(found) > 0 {
		return found[0], true
	}
	return m, false
}

// until waits for a condition on the reports, and asks at intervals meanwhile.
func (b *Bay) until(ctx context.Context, limit time.Duration, ask func(), met func() bool) bool {
	deadline, tick := time.NewTimer(limit), time.NewTicker(askEvery)
	defer deadline.Stop()
	defer tick.Stop()
	for due := true; ; {
		b.mu.Lock()
		changed := b.changed
		b.mu.Unlock()
		if met() {
			return true
		}
		if due {
			ask()
		}
		select {
		case <-changed:
			due = false
		case <-tick.C:
			due = true
		case <-deadline.C:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// patience is how long an answer is worth waiting for, at the link's present loss.
func (b *Bay) patience() time.Duration {
	s := b.Snapshot()
	return 2*time.Second + time.Duration(min(s.Link.LossPercent, 40))*150*time.Millisecond
}

func (b *Bay) request(component uint8, messages ...uint32) {
	p := b.Line(component)
	for _, id := range messages {
		_ = p.Send(exchange.MessageRequest(p.Target(), id)) // whoever waits notices the silence
	}
}

// refresh asks a component for reports until each has come. It returns the mark that they follow.
func (b *Bay) refresh(ctx context.Context, component uint8, messages ...uint32) uint64 {
	mark, missing := b.mark(), slices.Clone(messages)
	b.until(ctx, b.patience(), func() { b.request(component, missing...) }, func() bool {
		missing = slices.DeleteFunc(missing, func(id uint32) bool { return whole(b.since(mark, component, id)) })
		return len(missing) == 0
	})
	return mark
}

// whole reports whether every instance of a report is there.
func whole(reports []report) bool {
	if len(reports) == 0 {
		return false
	}
	switch f := reports[0].frame; f.MsgID {
	case mav.MsgStorageInformation:
		return len(reports) >= int(mavlink.Decode[mav.StorageInformation](f).StorageCount)
	case mav.MsgVideoStreamInformation:
		return len(reports) >= int(mavlink.Decode[mav.VideoStreamInformation](f).Count)
	}
	return true
}
