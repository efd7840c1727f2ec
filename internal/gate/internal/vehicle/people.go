package vehicle

import "mavgate/internal/state"

// SetPeople replaces what is known of people, which must not be changed afterwards.
func (v *Vehicle) SetPeople(p state.People) { v.update(func() { v.now.People = p }) }
