package mav

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// The digest was computed from the classes that pymavlink's generator makes of
// the same definitions. It changes when they do.
func TestSpecsAgreeWithPymavlink(t *testing.T) {
	const want = "539cbba5cbef6130a6994ea395372a0bc8e3b1ff6319dd4595beab524bee6a2c"
	digest := sha256.New()
	for _, s := range Specs() {
		fmt.Fprintf(digest, "%d %s %d %d\n", s.ID, s.Name, s.CRCExtra, s.Len)
	}
	if got := fmt.Sprintf("%x", digest.Sum(nil)); got != want {
		t.Errorf("ids, names, CRC extras and lengths have the digest %s; want %s", got, want)
	}
}

func TestEveryIDLeadsToItsOwnMessage(t *testing.T) {
	known := map[uint32]Spec{}
	for _, s := range Specs() {
		known[s.ID] = s
	}
	for id := range uint32(1 << 16) {
		want, ok := known[id]
		m := New(id)
		if Name(id) != want.Name || (m != nil) != ok {
			t.Fatalf("id %d has the name %q and the message %T; want %q", id, Name(id), m, want.Name)
		}
		if ok && (m.MsgID() != id || len(m.AppendPayload(nil)) != int(want.Len) || !UnmarshalInto(m, nil)) {
			t.Errorf("%T does not fit %+v", m, want)
		}
	}
}

func TestUnmarshalZeroExtendsAndIgnoresExcess(t *testing.T) {
	m := CommandAck{Command: 9, Result: 9, TargetSystem: 9}
	if m.Unmarshal([]byte{0x90, 1}); m != (CommandAck{Command: 400}) {
		t.Errorf("short payload: got %+v", m)
	}
	m.Unmarshal([]byte{0x90, 1, 4, 0, 0xFF, 0xFF, 0xFF, 0xFF, 255, 190, 1, 2, 3})
	if m != (CommandAck{Command: 400, Result: 4, ResultParam2: -1, TargetSystem: 255, TargetComponent: 190}) {
		t.Errorf("long payload: got %+v", m)
	}
}

func TestCommandNamesSpanDialects(t *testing.T) {
	for cmd, want := range map[uint16]string{22: "MAV_CMD_NAV_TAKEOFF", 42600: "MAV_CMD_DO_WINCH", 42424: "MAV_CMD_DO_START_MAG_CAL", 1: ""} {
		if got := CommandName(cmd); got != want {
			t.Errorf("CommandName(%d) = %q; want %q", cmd, got, want)
		}
	}
}
