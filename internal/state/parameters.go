package state

// ListedParameter is a parameter of any component, by either protocol.
type ListedParameter struct {
	Parameter
	// Text stands in for Value with the type "text", and for an integer of 64 bits.
	Text string
	// Rounded is set for an integer that came as a float, which may have dropped its last bits.
	Rounded bool
}

// Textual reports whether Text holds the value.
func (p ListedParameter) Textual() bool {
	return p.Type == "text" || p.Type == "int64" || p.Type == "uint64"
}
