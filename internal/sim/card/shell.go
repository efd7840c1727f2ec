package card

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

const (
	prompt = "nsh> \x1b[K"
	// maxTyped bounds a line, and maxOutput what waits to be sent.
	maxTyped, maxOutput = 256, 1 << 20
	framesInStep        = 8
)

// Shell is PX4's console, with a few of its commands: echo, ls, cat, ver, param show, and top, which runs until interrupted.
type Shell struct {
	card *Card

	to            mavlink.Address
	typed, output []byte
	busy          bool
}

// NewShell makes a console on a card.
func NewShell(c *Card) *Shell { return &Shell{card: c} }

// Receive implements onboard.Device.
func (s *Shell) Receive(b *onboard.Board, f mavlink.Frame) bool {
	if f.MsgID != mav.MsgSerialControl {
		return false
	}
	m := mavlink.Decode[mav.SerialControl](f)
	if !b.ForSystem(m.TargetSystem) || m.Device != mav.SERIAL_CONTROL_DEV_SHELL || m.Flags&mav.SERIAL_CONTROL_FLAG_REPLY != 0 {
		return false
	}
	s.to = f.Source
	for _, key := range m.Data[:min(int(m.Count), len(m.Data))] {
		s.press(b, key)
	}
	if m.Flags&mav.SERIAL_CONTROL_FLAG_RESPOND == 0 {
		*s = Shell{card: s.card}
	}
	return true
}

func (s *Shell) press(b *onboard.Board, key byte) {
	const interrupt = 3
	switch {
	case s.busy && key == interrupt:
		s.busy = false
		s.print(prompt)
	case s.busy:
	case key == '\n':
		s.print("\n" + s.run(b, strings.Fields(string(s.typed))))
		if s.typed = nil; !s.busy {
			s.print(prompt)
		}
	case len(s.typed) < maxTyped:
		s.typed = append(s.typed, key)
		s.print(string(key))
	}
}

func (s *Shell) print(text string) {
	s.output = append(s.output, text[:min(len(text), maxOutput-len(s.output))]...)
}

func (s *Shell) run(b *onboard.Board, words []string) string {
	if len(words) == 0 {
		return ""
	}
	argument := strings.Join(words[1:], " ")
	switch name, showing := strings.CutPrefix(argument, "show "); {
	case words[0] == "echo":
		return argument + "\n"
	case words[0] == "ver":
		return "HW arch: MAVGATE_SIM\n"
	case words[0] == "top":
		s.busy = true
		return " PID COMMAND\n"
	case words[0] == "cat":
		if data, exists := s.card.Get(argument); exists {
			return string(data)
		}
		return "nsh: cat: open failed: 2\n"
	case words[0] == "ls":
		var list strings.Builder
		for _, name := range s.card.children(argument) {
			list.WriteString(" " + path.Base(name) + "\n")
		}
		return list.String()
	case words[0] == "param" && showing:
		if p, found := b.Params.Find(name); found {
			return fmt.Sprintf("x   %s : %g\n", name, b.Params.Stored(p))
		}
		return ""
	}
	return "nsh: " + words[0] + ": command not found\n"
}

// Step implements onboard.Device.
func (s *Shell) Step(b *onboard.Board) {
	size := len(mav.SerialControl{}.Data)
	sent := min(len(s.output), framesInStep*size)
	for text := range slices.Chunk(s.output[:sent], size) {
		m := &mav.SerialControl{Device: mav.SERIAL_CONTROL_DEV_SHELL, Flags: mav.SERIAL_CONTROL_FLAG_REPLY, TargetSystem: s.to.System, TargetComponent: s.to.Component}
		m.Count = uint8(copy(m.Data[:], text))
		b.Send(m)
	}
	s.output = s.output[sent:]
}
