package gate

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
)

// absentLasts is short because silence can also be a link that went one way for a while.
const absentLasts = 2 * time.Minute

// absentSettings holds when a name last went unanswered, which takes seconds to learn. The names are all ours.
type absentSettings struct{ since sync.Map }

func (j *job) forPX4() bool { return j.craft.Snapshot().Identity.Firmware == "px4" }

// readSetting reads a parameter, and reports whether the vehicle has it.
func (j *job) readSetting(ctx context.Context, format string, args ...any) (value float64, has bool, err error) {
	name, absent := fmt.Sprintf(format, args...), kept[absentSettings](j.craft)
	// ArduCopter gains names when a feature is turned on. PX4 answers to all that it will ever have.
	if since, ok := absent.since.Load(name); ok && j.forPX4() && time.Since(since.(time.Time)) < absentLasts {
		return 0, false, nil
	}
	p, err := View{j.gate, j.craft}.Parameter(ctx, name)
	if fault.Is(err, exchange.UnknownParameter) {
		absent.since.Store(name, time.Now())
		return 0, false, nil
	}
	return p.Value, err == nil, err
}
