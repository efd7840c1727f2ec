package metadata_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mavlink/metadata"
	"mavgate/internal/sharedtest"
)

func recorded(t *testing.T, name string, visit func(mav.Message)) {
	file, err := os.Open(sharedtest.Path(t, "recordings/"+name+".tlog"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := mavlink.NewTlogReader(file)
	for r, err := reader.Next(); err == nil; r, err = reader.Next() {
		if r.Frame.MsgID == mav.MsgEvent || r.Frame.MsgID == mav.MsgFileTransferProtocol {
			visit(r.Frame.Message())
		}
	}
}

// recordedFile is PX4's all_events.json.xz, from the burst in which it crossed the link.
func recordedFile(t *testing.T) (file []byte) {
	recorded(t, "px4-g-files", func(m mav.Message) {
		if m, ok := m.(*mav.FileTransferProtocol); ok {
			p := m.Payload
			data := p[12:][:p[4]]
			if p[3] == mav.MAV_FTP_OPCODE_ACK && p[5] == mav.MAV_FTP_OPCODE_BURSTREADFILE && int(binary.LittleEndian.Uint32(p[8:])) == len(file) &&
				(len(file) > 0 || bytes.HasPrefix(data, []byte("\xfd7zXZ"))) {
				file = append(file, data...)
			}
		}
	})
	return file
}

func TestRealPX4EventsAreWorded(t *testing.T) {
	file, err := metadata.Unpack(recordedFile(t))
	if err != nil {
		t.Fatal(err)
	}
	definitions, err := metadata.ParseEvents(file)
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"px4-a-guided": "Armed by external command", "px4-f-link": "GCS connection loss: switching to RTL in 5 seconds",
		"px4-f-battery": "Low battery", "px4-a-boot": "Arming denied: Resolve system health failures first"} {
		var events []mav.Event
		var all string
		recorded(t, name, func(m mav.Message) {
			if m, ok := m.(*mav.Event); ok {
				e := definitions.Decode(*m)
				if e.Name == "" || strings.ContainsAny(e.Message+e.Description, "{<") {
					t.Errorf("%s: event %d is %+v", name, m.Id, e)
				}
				events, all = append(events, *m), all+e.Message+"\n"
			}
		})
		if !strings.Contains(all, want) {
			t.Errorf("%s does not say %q in:\n%s", name, want, all)
		}
		if name != "px4-a-guided" {
			continue
		}
		report, first, found := definitions.LastReport(events)
		if !found || !slices.Contains(report.CanArmIn, "loiter") || slices.Contains(report.CanArmIn, "posctl") || report.Components["gps"] != "ok" {
			t.Errorf("the last report is %+v", report)
		}
		holed := slices.DeleteFunc(events, func(m mav.Event) bool { return m.Sequence == first.Sequence+1 })
		if _, other, _ := definitions.LastReport(holed); other == first {
			t.Error("a report with a check missing passed for whole")
		}
	}
}

func TestArgumentsAndMarkup(t *testing.T) {
	e, err := metadata.ParseEvents([]byte(`{"components": {"1": {"namespace": "x", "event_groups": {"default": {"events": {"7": {
		"message": "{1:.1m_v} {2m/s} {3} \\{1} {9} <param>A</param><profile name=\"normal\">no</profile> <a href=\"u\">b</a>",
		"arguments": [{"type": "float"}, {"type": "int8_t"}, {"type": "x::f"}, {"type": "nonsense"}]}}}},
		"enums": {"f": {"type": "uint8_t", "is_bitfield": true, "entries": {"1": {"description": "one"}, "4": {"description": "four"}}}}}}}`))
	if err != nil {
		t.Fatal(err)
	}
	m := mav.Event{Id: 1<<24 | 7}
	copy(m.Arguments[:], append(binary.LittleEndian.AppendUint32(nil, math.Float32bits(2.26)), 0xfd, 7))
	if got, want := e.Decode(m).Message, "2.3 m -3 m/s one, four {1} {9} A b"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestADamagedOrEndlessFileIsRefused(t *testing.T) {
	var bomb bytes.Buffer
	w, err := xz.NewWriter(&bomb)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = w.Write(append(bytes.Repeat([]byte(" "), metadata.MaxBytes), '1'))
	w.Close()
	if _, err := metadata.Unpack(bomb.Bytes()); err == nil || !strings.Contains(err.Error(), "more than") {
		t.Errorf("%d bytes that unpack beyond the limit gave %v", bomb.Len(), err)
	}
	file := recordedFile(t)
	for _, size := range []int{0, 6, 12, 13, 24, 30, len(file) / 2} {
		if _, err := metadata.Unpack(file[:size]); err == nil {
			t.Errorf("the first %d bytes passed", size)
		}
	}
}
