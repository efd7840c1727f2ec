package sim_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sharedtest"
	"mavgate/internal/sim"
	"mavgate/internal/sim/card"
	"mavgate/internal/sim/onboard"
)

// cardAnswer words an answer of the FTP or the log protocol, without what depends on the files' content.
func cardAnswer(m mav.Message) string {
	switch m := m.(type) {
	case *mav.FileTransferProtocol:
		p := m.Payload[:]
		words := fmt.Sprintf("seq %d: %d to %d at %d, complete %d", binary.LittleEndian.Uint16(p), p[3], p[5], binary.LittleEndian.Uint32(p[8:]), p[6])
		switch {
		case p[3] == mav.MAV_FTP_OPCODE_ACK && p[5] == mav.MAV_FTP_OPCODE_LISTDIRECTORY:
			return words
		case p[4] > 9:
			return fmt.Sprintf("%s, %d bytes", words, p[4])
		case p[5] == mav.MAV_FTP_OPCODE_BURSTREADFILE && p[3] == mav.MAV_FTP_OPCODE_ACK:
			return words
		}
		return fmt.Sprintf("%s, %x", words, p[12:12+p[4]])
	case *mav.LogEntry:
		return fmt.Sprintf("log %d of %d, last %d, %d bytes", m.Id, m.NumLogs, m.LastLogNum, m.Size)
	case *mav.LogData:
		return fmt.Sprintf("log %d at %d, %d bytes", m.Id, m.Ofs, m.Count)
	}
	return ""
}

// replayOnCard puts a recording's requests to the simulator, and gives its answers and the firmware's.
func replayOnCard(t *testing.T, name string, config sim.Config, stock func(*card.Card)) (got, want []string) {
	note := func(to *[]string, m mav.Message) {
		if words := cardAnswer(m); words != "" {
			*to = append(*to, words)
		}
	}
	config.Boot = sim.BootWarm
	core, err := sim.NewCore(config, func(_ mavlink.Address, m mav.Message) { note(&got, m) })
	if err != nil {
		t.Fatal(err)
	}
	stocked := false
	for _, f := range readRecording(t, sharedtest.Path(t, "recordings/"+name+"-g-files.tlog")) {
		switch {
		case f.fromVehicle():
			note(&want, f.Message())
			continue
		case f.MsgID == mav.MsgFileTransferProtocol && !stocked: // ArduCopter flew between its first listing and this
			stocked = sim.Inspect(&core.Controls, func(s *card.Server) { stock(s.Card) })
		case f.MsgID == mav.MsgLogRequestList && !stocked && len(want) > 0: // it was armed
			continue
		case f.MsgID != mav.MsgFileTransferProtocol && (f.MsgID < mav.MsgLogRequestList || f.MsgID > mav.MsgLogRequestEnd):
			continue
		}
		core.Receive(f.Frame)
		for before := -1; len(got) > before; core.Step() {
			before = len(got)
		}
	}
	return got, want
}

func TestTheCardAnswersAsRecorded(t *testing.T) {
	sized := func(n int) func(*onboard.Board, string) []byte {
		return func(*onboard.Board, string) []byte { return make([]byte, n) }
	}
	for name, c := range map[string]struct {
		config sim.Config
		stock  func(*card.Card)
	}{
		"arducopter": {sim.Config{}, func(c *card.Card) {
			c.Put(card.LogPath(card.ArduPilot, 1), make([]byte, 1327104))
			c.Generate("@SYS/uarts.txt", 100000, sized(700))
			c.Generate("@PARAM/param.pck", 16176, sized(14871))
			c.Put("@ROMFS/locations.txt", nil)
		}},
		"px4": {sim.Config{Firmware: sim.PX4, Params: map[string]float64{"SDLOG_MODE": 0}}, func(c *card.Card) {
			c.Put(card.LogPath(card.PX4, 1), make([]byte, 2048483))
			c.Put("parameters.bson", make([]byte, 376))
			c.Put("etc/extras/all_events.json.xz", make([]byte, 16972))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			got, want := replayOnCard(t, name, c.config, c.stock)
			slices.Sort(got) // ArduCopter was asked again inside a burst
			for _, words := range want {
				if _, found := slices.BinarySearch(got, words); !found {
					t.Errorf("only the firmware said %s", words)
				}
			}
			if len(got) != len(want) || len(want) < 1000 {
				t.Errorf("%d answers; the firmware gave %d", len(got), len(want))
			}
		})
	}
}
