package sim

import (
	"slices"

	"mavgate/internal/mavlink/mav"
	"mavgate/internal/sim/card"
	"mavgate/internal/sim/onboard"
)

var stockers []func(Config, *card.Card)

// stocks declares files that the autopilot serves over FTP. A file calls it as `var _ = stocks(...)`.
func stocks(put func(Config, *card.Card)) bool {
	stockers = append(stockers, put)
	return true
}

func (f Firmware) dialect() card.Dialect {
	if f == PX4 {
		return card.PX4
	}
	return card.ArduPilot
}

var _ = fits(func(c Config, h *onboard.Hardware) onboard.Device {
	if slices.Contains(c.Without, "card") {
		return nil
	}
	dialect := c.Firmware.dialect()
	files := card.Formatted(dialect)
	for _, put := range stockers {
		put(c, files)
	}
	server := card.NewServer(files, dialect, mav.MAV_COMP_ID_AUTOPILOT1)
	server.Attach(card.NewLogger(files, dialect, h.Params), card.NewStreamer(dialect, h.Params))
	if c.Firmware == PX4 {
		server.Attach(card.NewShell(files))
	}
	return server
})
