package ardupilot

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

var visionType = table.Int8("VISO_TYPE", 0)

// goIndoors reports a position from optical flow as only relative, even with an origin.
func (c *copter) goIndoors() {
	c.GoIndoors()
	c.Restate(mav.MsgEkfStatusReport, func(m mav.Message) mav.Message {
		if !c.Room.Sighted {
			m.(*mav.EkfStatusReport).Flags &^= mav.EKF_POS_HORIZ_ABS | mav.EKF_PRED_POS_HORIZ_ABS
		}
		return m
	})
}

// see drops odometry in any frame but the one that is named for a vehicle's front.
func (c *copter) see(f mavlink.Frame) {
	if f.MsgID != mav.MsgOdometry || mavlink.Decode[mav.Odometry](f).FrameId == mav.MAV_FRAME_LOCAL_FRD {
		c.See(f)
	}
}
