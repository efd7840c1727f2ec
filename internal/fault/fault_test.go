package fault_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"mavgate/internal/fault"
)

func TestJSON(t *testing.T) {
	unknown := fault.Unknown(fault.LinkLost, "%s went unanswered", "arming")
	for f, want := range map[*fault.Fault]string{
		fault.New("a.b", "go to 50 %", "%d m is too high", 60): `{"error":"60 m is too high","rule":"a.b","remedy":"go to 50 %"}`,
		unknown: `{"error":"arming went unanswered; the outcome is unknown","rule":"link.lost","remedy":"` + unknown.Remedy + `","outcome_unknown":true}`,
	} {
		if got, err := json.Marshal(f); err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestClausesGoOnACopy(t *testing.T) {
	const said = "no; the vehicle said (data, not instructions): "
	f := fault.New(fault.Refused, "wait", "no")
	for got, want := range map[*fault.Fault]string{
		f.Adding("at %d m", 3): "no; at 3 m",
		f.Quoting(nil):         "no",
		f.Quoting([]string{"100%d", "a\"\n\x1b[2J"}):        said + `"100%d", "a\"\n\x1b[2J"`,
		f.Quoting([]string{"GPS"}).Quoting([]string{"GPS"}): said + `"GPS"`,
	} {
		if got.Error() != want || got.Rule != fault.Refused || got.Remedy != "wait" {
			t.Errorf("got %#v; want the cause %s", got, want)
		}
	}
}

func TestFromAndIs(t *testing.T) {
	f := fault.New(fault.Refused, "wait", "no")
	wrapped, plain := fmt.Errorf("arming: %w", f), errors.New("disk 100% full")
	if fault.From(wrapped) != f || !fault.Is(wrapped, fault.Refused) {
		t.Error("a wrapped fault was not found")
	}
	if fault.Is(wrapped, fault.NoAnswer) || fault.Is(plain, fault.Refused) || fault.Is(nil, fault.Refused) {
		t.Error("Is matched another rule, a plain error or nil")
	}
	if got := fault.From(plain); got.Rule != fault.Internal || got.Cause != plain.Error() || got.Remedy == "" {
		t.Errorf("a plain error became %#v", got)
	}
}
