package spell

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"url", "sim", "max_altitude", "min_altitude", "geofence_radius", "waive"}
	for word, want := range map[string]string{
		"max_altitud": "max_altitude", "MIN-ALTITUDE": "min_altitude", "radius": "geofence_radius",
		"wiave": "waive", "uri": "url", "": "url",
	} {
		if got := Nearest(word, known); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
	if got := Nearest("url", nil); got != "" {
		t.Errorf("with nothing known, got %q", got)
	}
}
