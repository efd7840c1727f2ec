package state

import (
	"slices"
	"strings"
	"time"
)

const (
	maxQuoted = 6
	// prearmMemory covers one of ArduCopter's 30-second repeats of a standing failure.
	prearmMemory = 35 * time.Second
)

var prearmPrefixes = []string{"PreArm:", "Arm:", "Preflight Fail", "Arming denied"}

// Complaints are the warnings and errors that the vehicle has sent since t.
func (s *Snapshot) Complaints(t time.Time) []string {
	return s.texts(func(x Text) bool { return x.Severity <= Warning && !x.At.Before(t) })
}

// Complained reports whether there is such a complaint, and none is still arriving.
func (s *Snapshot) Complained(t time.Time) bool { return len(s.Complaints(t)) > 0 && !s.MidText }

// PrearmTexts are the vehicle's recent reasons for not arming, with any complaint since t.
func (s *Snapshot) PrearmTexts(t time.Time) []string {
	return s.texts(func(x Text) bool {
		return x.Prearm() && s.Now.Sub(x.At) <= prearmMemory || x.Severity <= Warning && !x.At.Before(t)
	})
}

// Prearm reports whether the text is about a pre-arm check.
func (t Text) Prearm() bool {
	return slices.ContainsFunc(prearmPrefixes, func(p string) bool { return strings.HasPrefix(t.Words, p) })
}

// texts gives the newest distinct texts that match, oldest first.
func (s *Snapshot) texts(match func(Text) bool) []string {
	var found []string
	for _, x := range slices.Backward(s.Texts) {
		if len(found) < maxQuoted && match(x) && !slices.Contains(found, x.Words) {
			found = append(found, x.Words)
		}
	}
	slices.Reverse(found)
	return found
}
