package payload

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/onboard"
)

// arduCopterTune is the most that ArduCopter plays.
const arduCopterTune = 99

// Buzzer plays tunes, and answers nothing. ArduCopter knows only the older message.
type Buzzer struct {
	// Tune is the latest one played.
	Tune string
	px4  bool
}

// NewBuzzer fits the buzzer.
func NewBuzzer(_ *onboard.Hardware, px4 bool) *Buzzer { return &Buzzer{px4: px4} }

// Receive implements onboard.Device.
func (z *Buzzer) Receive(b *onboard.Board, f mavlink.Frame) bool {
	switch f.MsgID {
	case mav.MsgPlayTune:
		if m := mavlink.Decode[mav.PlayTune](f); b.ForSystem(m.TargetSystem) {
			if z.Tune = mavlink.Text(m.Tune[:]); !z.px4 {
				z.Tune += mavlink.Text(m.Tune2[:])
				z.Tune = z.Tune[:min(len(z.Tune), arduCopterTune)]
			}
		}
	case mav.MsgPlayTuneV2:
		if m := mavlink.Decode[mav.PlayTuneV2](f); z.px4 && b.ForSystem(m.TargetSystem) && m.Format == mav.TUNE_FORMAT_QBASIC1_1 {
			z.Tune = mavlink.Text(m.Tune[:len(m.Tune)-1])
		}
	default:
		return false
	}
	return true
}

// Step implements onboard.Device.
func (*Buzzer) Step(*onboard.Board) {}
