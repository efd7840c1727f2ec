package sim

import (
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
)

// Inject hands the vehicle a message that came over some other link. Its answers go out on this one.
func (s *Sim) Inject(from mavlink.Address, m mav.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.core.Receive(mavlink.Frame{Source: from, MsgID: m.MsgID(), Payload: m.AppendPayload(nil)})
}
