package tools

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/lifetime"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

// clockSample is how long the vehicle's clock is compared with ours.
const clockSample = time.Second

type vehicleComponent struct {
	ID        uint8   `json:"component_id"`
	Kind      any     `json:"kind"`
	LastHeard float64 `json:"last_heard_s_ago"`
}

type vehicleInfo struct {
	identity
	GitHash     *string            `json:"git_hash"`
	OSVersion   *string            `json:"os_version"`
	Board       *uint32            `json:"board_version"`
	Vendor      *uint16            `json:"vendor_id"`
	Product     *uint16            `json:"product_id"`
	HardwareID  *string            `json:"hardware_uid"`
	Protocols   []string           `json:"protocol_capabilities"`
	Flight      any                `json:"flight" jsonschema:"as the flight stream"`
	SpeedFactor *float64           `json:"speed_factor" jsonschema:"seconds of the vehicle's clock in one of ours"`
	Components  []vehicleComponent `json:"components"`
}

// protocolBits names MAV_PROTOCOL_CAPABILITY's bits, lowest first.
var protocolBits = []string{"mission_float", "param_float", "mission_int", "command_int", "param_bytewise", "ftp", "attitude_target", "local_target",
	"global_target", "terrain", "", "flight_termination", "compass_calibration", "mavlink2", "fence", "rally", "", "param_cast"}

var getVehicleInfo = query(spec{Name: "get_vehicle_info", Keywords: "firmware version serial number hardware board identification product uptime flight time components connected simulation speed",
	Description: "What the vehicle is: firmware and its version, board, hardware id, time since boot, arming and take-off, and the components on its link (cameras, gimbals, companions)."},
	func(ctx context.Context, c *invocation, _ none) (vehicleInfo, error) {
		s, err := c.heard(ctx, streaming)
		if err != nil {
			return vehicleInfo{}, err
		}
		r := vehicleInfo{SpeedFactor: speedFactor(ctx, c.view, &s), Components: []vehicleComponent{}}
		if err := c.view.Ask(ctx, s.Identity.Component, mav.MsgAutopilotVersion, mav.MsgFlightInformation); err != nil {
			return r, err
		}
		s = c.view.Snapshot()
		r.identity, r.Flight = identityOf(&s), streamName("flight").stream().read(c.view, &s)
		for _, h := range c.view.Latest(s.Identity.Component, mav.MsgAutopilotVersion) {
			r.describe(mavlink.Decode[mav.AutopilotVersion](h.Frame), s.Identity.Firmware)
		}
		for _, h := range c.view.Latest(gate.AnyComponent, mav.MsgHeartbeat) {
			kind := enumWord(mav.TypeName(mavlink.Decode[mav.Heartbeat](h.Frame).Type), "MAV_TYPE_")
			r.Components = append(r.Components, vehicleComponent{ID: h.Source.Component, Kind: kind, LastHeard: secondsSince(h.At, &s)})
		}
		return r, nil
	})

func (r *vehicleInfo) describe(m mav.AutopilotVersion, firmware string) {
	r.Board, r.Vendor, r.Product = unlessZero(m.BoardVersion), unlessZero(m.VendorId), unlessZero(m.ProductId)
	r.OSVersion = when(m.OsSwVersion != 0, fmt.Sprintf("%d.%d.%d", m.OsSwVersion>>24, m.OsSwVersion>>16&0xff, m.OsSwVersion>>8&0xff))
	// ArduPilot spells its hash out. PX4 sends five bytes of it backwards, above three of a vendor's version.
	if r.GitHash = unlessZero(mavlink.Text(m.FlightCustomVersion[:])); firmware == onPX4 {
		hash := binary.LittleEndian.Uint64(m.FlightCustomVersion[:]) >> 24
		r.GitHash = when(hash != 0, fmt.Sprintf("%010x", hash))
	}
	if r.HardwareID = when(m.Uid != 0, fmt.Sprintf("%016x", m.Uid)); len(bytes.Trim(m.Uid2[:], "\x00")) > 0 {
		r.HardwareID = new(hex.EncodeToString(m.Uid2[:]))
	}
	for i, name := range protocolBits {
		if name != "" && m.Capabilities&(1<<i) != 0 {
			r.Protocols = append(r.Protocols, name)
		}
	}
}

func speedFactor(ctx context.Context, view gate.View, s *state.Snapshot) *float64 {
	before := view.Latest(s.Identity.Component, mav.MsgAttitude)
	lifetime.Pause(ctx, clockSample)
	both := slices.Concat(before, view.Latest(s.Identity.Component, mav.MsgAttitude))
	if len(both) < 2 || both[1].At.Sub(both[0].At) < clockSample/2 {
		return nil
	}
	ms := func(h gate.Heard) float64 { return float64(mavlink.Decode[mav.Attitude](h.Frame).TimeBootMs) }
	factor := (ms(both[1]) - ms(both[0])) / 1000 / both[1].At.Sub(both[0].At).Seconds()
	return when(factor > 0, geo.Round(factor, 1))
}
