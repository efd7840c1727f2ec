package flights

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"html"
	"strconv"
	"strings"
	"time"

	"mavgate/internal/textfile"
)

// Formats lists what Export writes, by file extension.
var Formats = []string{"geojson", "kml", "csv", "html"}

// Export writes the flight in one of the Formats.
func (f *Flight) Export(format string) (data []byte, mediaType string, err error) {
	switch format {
	case "geojson":
		data, err = f.geoJSON()
		return data, "application/geo+json", err
	case "kml":
		return f.kml(), "application/vnd.google-earth.kml+xml", nil
	case "csv":
		data, err = f.csv()
		return data, "text/csv; charset=utf-8", err
	case "html":
		return f.report(), "text/html; charset=utf-8", nil
	}
	return nil, "", fmt.Errorf("a flight cannot be exported as %.20q; give one of %s", format, strings.Join(Formats, ", "))
}

// geoJSON has the track, and a point for each event. Heights are above sea level.
func (f *Flight) geoJSON() ([]byte, error) {
	type object = map[string]any
	coordinates := func(s Sample) [3]float64 { return [3]float64{float64(s.Lon), float64(s.Lat), float64(s.AMSL)} }
	var line any // a feature's geometry is null where it has none
	if len(f.Samples) > 1 {
		points := make([][3]float64, len(f.Samples))
		for i, s := range f.Samples {
			points[i] = coordinates(s)
		}
		line = object{"type": "LineString", "coordinates": points}
	}
	features := []object{{"type": "Feature", "geometry": line, "properties": f.Summary}}
	for _, e := range f.Events {
		var point any
		if s, ok := f.sampleAt(e.Time); ok {
			point = object{"type": "Point", "coordinates": coordinates(s)}
		}
		features = append(features, object{"type": "Feature", "geometry": point, "properties": e})
	}
	return json.Marshal(object{"type": "FeatureCollection", "features": features})
}

func (f *Flight) kml() []byte {
	var m markup
	m.add(`<?xml version="1.0" encoding="UTF-8"?>`+"\n"+`<kml xmlns="http://www.opengis.net/kml/2.2"><Document><name>%s</name>`+"\n", unbracketed(f.ID))
	if len(f.Samples) > 1 {
		m.add(`<Placemark><name>Track</name><Style><LineStyle><color>ffe8731a</color><width>3</width></LineStyle></Style>` +
			"<LineString><altitudeMode>absolute</altitudeMode><coordinates>\n")
		for _, s := range f.Samples {
			m.add("%.7f,%.7f,%.2f\n", s.Lon, s.Lat, s.AMSL)
		}
		m.add("</coordinates></LineString></Placemark>\n")
	}
	for _, e := range f.Events {
		// Viewers show a description as HTML once they have read it as XML, so it is escaped for both.
		m.add("<Placemark><name>%s</name><description>%s</description><TimeStamp><when>%s</when></TimeStamp>",
			unbracketed(e.Title), html.EscapeString(string(e.Kind)+": "+e.Text()), e.Time.UTC().Format(time.RFC3339))
		if s, ok := f.sampleAt(e.Time); ok {
			m.add("<Point><altitudeMode>absolute</altitudeMode><coordinates>%.7f,%.7f,%.2f</coordinates></Point>", s.Lon, s.Lat, s.AMSL)
		}
		m.add("</Placemark>\n")
	}
	m.add("</Document></kml>\n")
	return m.Bytes()
}

// unbracketed is for a KML name, which some viewers show as text and others as HTML.
func unbracketed(name string) string {
	return strings.NewReplacer("<", "‹", ">", "›").Replace(name)
}

// csv has a row for each sample and one for each event, in order of time.
func (f *Flight) csv() ([]byte, error) {
	rows := [][]string{{"time", "t_s", "latitude_deg", "longitude_deg", "relative_altitude_m", "absolute_altitude_m", "speed_m_s",
		"heading_deg", "battery_percent", "mode", "armed", "event", "caller", "title", "arguments", "rule", "message"}}
	row := func(at time.Time, s Sample, placed bool, e Event) {
		state := make([]string, 10)
		if placed {
			state = []string{number(&s.Seconds), number(&s.Lat), number(&s.Lon), number(&s.Height), number(&s.AMSL), number(&s.Speed),
				number(s.Heading), number(s.Battery), textfile.Cell(s.Mode), strconv.FormatBool(s.Armed)}
		}
		rows = append(rows, append(append([]string{at.UTC().Format("2006-01-02T15:04:05.000Z")}, state...),
			string(e.Kind), textfile.Cell(e.Caller), textfile.Cell(e.Title), textfile.Cell(e.Arguments), textfile.Cell(e.Rule), textfile.Cell(e.Message)))
	}
	samples := f.Samples
	for _, e := range f.Events {
		for ; len(samples) > 0 && !samples[0].Time.After(e.Time); samples = samples[1:] {
			row(samples[0].Time, samples[0], true, Event{})
		}
		s, placed := f.sampleAt(e.Time)
		row(e.Time, s, placed, e)
	}
	for _, s := range samples {
		row(s.Time, s, true, Event{})
	}
	var out bytes.Buffer
	err := csv.NewWriter(&out).WriteAll(rows)
	return out.Bytes(), err
}

func number[T ~float64](v *T) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(float64(*v), 'f', -1, 64)
}

// markup builds HTML or XML in which every argument that is not a number is text.
type markup struct{ bytes.Buffer }

func (m *markup) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = html.EscapeString(textfile.Plain(text))
		}
	}
	fmt.Fprintf(m, format, args...)
}
