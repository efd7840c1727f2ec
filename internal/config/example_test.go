package config

import (
	"regexp"
	"testing"
)

func TestTheExampleLoadsAsItStandsAndWithEveryLineOn(t *testing.T) {
	dir := t.TempDir()
	if s, err := Load(Options{}, nil, write(t, dir, "off.toml", Example)); err != nil || !s.Unspecified {
		t.Errorf("as it stands, got %+v, %v", s, err)
	}
	write(t, dir, "link.key", "secret")
	write(t, dir, "field.kml", `<kml><Placemark><Polygon><outerBoundaryIs><LinearRing><coordinates>8,47 8.01,47 8.01,47.01 8,47</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></kml>`)
	on := regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAllString(Example, "$1")
	if s, err := Load(Options{}, nil, write(t, dir, "on.toml", on)); err != nil || s.Limits.ReadOnly || s.Limits.MaxAltitude != 30 || !s.Log.JSON {
		t.Errorf("with every line on, got %+v, %v", s, err)
	}
}
