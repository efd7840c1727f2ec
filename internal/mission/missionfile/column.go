package missionfile

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// field is something that a CSV column, a GeoJSON property or KML's ExtendedData can say of an item.
type field int

const (
	fieldParam1 field = iota // and 2 to 4
	fieldLat    field = iota + 3
	fieldLon
	fieldHeight
	fieldCommand
	fieldFrame
	fieldContinue
	fieldSpeed
	fieldYaw
	fieldHold
	fieldCamera
	fieldPhotoEvery
	fieldRole
	fieldIgnored
	fieldUnknown
)

// fieldNames has each field's spellings, in lower case and without punctuation or unit.
var fieldNames = map[field]string{
	fieldParam1: "param1 p1", fieldParam1 + 1: "param2 p2", fieldParam1 + 2: "param3 p3", fieldParam1 + 3: "param4 p4",
	fieldLat: "lat latitude y param5", fieldLon: "lon lng long longitude x param6",
	fieldHeight:  "alt altitude height z param7",
	fieldCommand: "command cmd", fieldFrame: "frame altitudemode altmode coordframe", fieldContinue: "autocontinue",
	fieldSpeed: "speed", fieldYaw: "yaw heading", fieldHold: "hold delay", fieldCamera: "camera",
	fieldPhotoEvery: "photoevery photodistinterval", fieldRole: "role",
	fieldIgnored: "name title description id fid index seq item no n wp waypoint point current",
}

// column is what a header or a property's name means.
type column struct {
	field field
	name  string
	scale float64 // to metres and seconds
	frame string  // where the name of a height says what it counts from
}

var (
	unitSuffix = regexp.MustCompile(`^(.*?)(m|meters|metres|ft|feet|ms|mps|kmh|kph|mph|kt|kts|knots|s|sec|seconds|deg|degrees|dd)?$`)
	scales     = map[string]float64{"ft": 0.3048, "feet": 0.3048, "kmh": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704, "kt": 1852. / 3600, "kts": 1852. / 3600, "knots": 1852. / 3600}
	heightName = regexp.MustCompile(`^(rel|relative|abs|absolute|amsl|msl|asl|agl)?(?:alt|altitude|height)(m|ft|feet)?(rel|relative|amsl|msl|asl|agl)?(m|meters|metres|ft|feet)?$`)
	frameWords = map[string]uint8{
		"rel": frameLaunch, "relative": frameLaunch, "home": frameLaunch, "launch": frameLaunch,
		"abs": frameSea, "absolute": frameSea, "amsl": frameSea, "msl": frameSea, "asl": frameSea,
		"agl": frameTerrain, "terrain": frameTerrain, "relativetoground": frameTerrain,
	}
	fieldByName = sync.OnceValue(func() map[string]field {
		fields := map[string]field{}
		for f, names := range fieldNames {
			for name := range strings.FieldsSeq(names) {
				fields[name] = f
			}
		}
		return fields
	})
)

// bare is s in lower case, with only its letters and digits.
func bare(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

func columnOf(name string) column {
	c, word := column{field: fieldUnknown, name: name, scale: 1}, bare(name)
	if f, ok := fieldByName()[word]; ok {
		c.field = f
	} else if m := heightName.FindStringSubmatch(word); m != nil {
		c.field, c.frame, c.scale = fieldHeight, cmp.Or(m[1], m[3]), cmp.Or(scales[m[2]], scales[m[4]], 1)
	} else if m := unitSuffix.FindStringSubmatch(word); m != nil {
		if f, ok := fieldByName()[m[1]]; ok {
			c.field, c.scale = f, cmp.Or(scales[m[2]], 1)
		}
		if c.field == fieldHold && m[2] == "ms" {
			c.scale = 0.001
		}
	}
	return c
}
