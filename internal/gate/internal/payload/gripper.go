package payload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate/internal/exchange"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// px4GripperOutput is the function of an output that drives a gripper. PX4 runs its gripper, and accepts commands, with none.
	px4GripperOutput = 430
	// magnet is the GRIP_TYPE that says when it starts, and never that it has finished.
	magnet = 2
	// alwaysPrearmed is the COM_PREARM_MODE in which PX4 surely drives its servos while disarmed.
	alwaysPrearmed = 2
)

var px4Outputs = func() (names []string) {
	for _, bank := range []string{"PWM_AUX", "PWM_MAIN", "UAVCAN_SV"} {
		for n := 8; n > 0; n-- { // the motors take the first
			names = append(names, fmt.Sprintf("%s_FUNC%d", bank, n))
		}
	}
	return names
}()

func (b *Bay) px4GripperWired() bool {
	return slices.ContainsFunc(px4Outputs, func(name string) bool { return b.parameter(name) == px4GripperOutput })
}

// GripperLacks says why there is no gripper, or gives nil.
func (b *Bay) GripperLacks(ctx context.Context) error {
	fitted := func() bool {
		return b.parameter("GRIP_ENABLE") > 0 && b.parameter("GRIP_TYPE") > 0 || b.parameter("PD_GRIPPER_TYPE") >= 0 && b.px4GripperWired()
	}
	if b.surveyed(ctx, fitted); fitted() {
		return nil
	}
	return unsupported("the operator can check ArduCopter's GRIP_ENABLE and GRIP_TYPE, or that a PX4 output has the gripper's function", "no gripper is set up")
}

// gripperReady refuses what a disarmed PX4 accepts and keeps for later: the jaws would move at the next arming.
func (b *Bay) gripperReady(ctx context.Context) error {
	if err := b.GripperLacks(ctx); err != nil {
		return err
	}
	s := b.Snapshot()
	if !isPX4(&s) || !s.Disarmed() {
		return nil
	}
	mode, err := exchange.ReadParameter(ctx, b.Line(s.Identity.Component), "COM_PREARM_MODE", exchange.Bytewise)
	if err == nil && mode.Value != alwaysPrearmed {
		return fault.New("gripper.unpowered", "use it while armed, or ask the operator to set COM_PREARM_MODE to 2; nobody should reach under an armed vehicle",
			"PX4 does not drive the gripper while disarmed, and would carry this out at the next arming")
	}
	return err
}

// OpenGripper plans a release.
func (b *Bay) OpenGripper(ctx context.Context, _ *action.OpenGripper) (Work, error) {
	return b.grip(mav.GRIPPER_ACTION_RELEASE, "the gripper's opening", "Gripper load releasing", "Gripper load released"), b.gripperReady(ctx)
}

// CloseGripper plans a grab.
func (b *Bay) CloseGripper(ctx context.Context, _ *action.CloseGripper) (Work, error) {
	return b.grip(mav.GRIPPER_ACTION_GRAB, "the gripper's closing", "Gripper load grabbing", "Gripper load grabbed"), b.gripperReady(ctx)
}

// grip takes ArduCopter's texts for its report. It says them again for a repeat, so a lost one is mended.
func (b *Bay) grip(move float32, what, begun, ended string) Work {
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		s := b.Snapshot()
		port, c := line(s.Identity.Component), exchange.Command{ID: mav.MAV_CMD_DO_GRIPPER, What: what, Params: [7]float32{1, move}}
		if isPX4(&s) {
			return state.PayloadEffect{}, px4Grip(ctx, port, c)
		}
		if b.parameter("GRIP_TYPE") == magnet {
			ended = begun
		}
		texts, stop := port.Listen(mav.MsgStatustext)
		defer stop()
		said := false
		c.Shows = func(*state.Snapshot) bool {
			for len(texts) > 0 {
				m := mavlink.Decode[mav.Statustext](<-texts)
				said = said || mavlink.Text(m.Text[:]) == ended
			}
			return said
		}
		err := exchange.Run(ctx, port, c)
		if fault.Is(err, fault.NoEffect) {
			err = fault.New(fault.NoEffect, "the operator can check that an output has the gripper's function, and reboot", "the autopilot accepted %s, and never said that the gripper moved", what)
		}
		return state.PayloadEffect{Confirmed: true}, err
	}
}

// px4Grip asks again after a failure. PX4 rejects a repeat while the jaws move, and says only once that they have arrived.
func px4Grip(ctx context.Context, port exchange.Port, c exchange.Command) (err error) {
	const attempts = 3
	for range attempts {
		if err = exchange.Run(ctx, port, c); !fault.Is(err, fault.Refused) && !fault.Is(err, fault.NoAnswer) {
			break
		}
		if !lifetime.Pause(ctx, time.Second) {
			return interrupted(ctx).Adding("%s had already been sent", c.What)
		}
	}
	return err
}

// PlayTune plans a tune. Neither firmware answers, and ArduCopter knows only the older message.
func (b *Bay) PlayTune(_ context.Context, a *action.PlayTune) (Work, error) {
	return func(_ context.Context, line Line) (state.PayloadEffect, error) {
		s := b.Snapshot()
		system, component := s.Identity.System, s.Identity.Component
		if isPX4(&s) {
			m := &mav.PlayTuneV2{TargetSystem: system, TargetComponent: component, Format: mav.TUNE_FORMAT_QBASIC1_1}
			mavlink.SetText(m.Tune[:], a.Tune)
			return state.PayloadEffect{}, line(component).Send(m)
		}
		m := &mav.PlayTune{TargetSystem: system, TargetComponent: component}
		mavlink.SetText(m.Tune2[:], a.Tune[copy(m.Tune[:], a.Tune):])
		return state.PayloadEffect{}, line(component).Send(m)
	}, nil
}
