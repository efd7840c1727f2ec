package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"mavgate/internal/config"
	"mavgate/internal/console"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/mission/missionfile"
	"mavgate/internal/textfile"
)

var _ = subcommand[missionCmd]("mission", "Inspect", "Check or convert a mission or fence file. Needs no daemon.")

type missionCmd struct {
	Check   missionCheckCmd   `cmd:"" help:"Show what a mission or fence file holds, and whether it can be flown within the limits."`
	Convert missionConvertCmd `cmd:"" help:"Write a mission or fence file in another format."`
}

// missionLimits are the flags of serve that bear on a file.
type missionLimits struct {
	MaxAltitude    *float64 `placeholder:"M" help:"Ceiling, in metres above the file's home. Default: ${max_altitude}."`
	MinAltitude    *float64 `placeholder:"M" help:"Lowest waypoint. Default: ${min_altitude}."`
	GeofenceRadius *float64 `placeholder:"M" help:"Farthest waypoint, in metres from the file's home or first point. Default: ${geofence_radius}."`
	Geofence       *string  `placeholder:"FILE" help:"Keep-in and keep-out zones."`
	FenceMargin    *float64 `placeholder:"M" help:"How far paths stay from the fence. Default: ${fence_margin}."`
	MaxSpeed       *float64 `placeholder:"M/S" help:"Highest speed. Default: ${max_speed}."`
	Config         string   `placeholder:"FILE" help:"Settings file. Default: mavgate/config.toml in your config folder, if it exists."`
}

type missionCheckCmd struct {
	File   string        `arg:"" help:"A QGroundControl plan, QGC WPL 110, GeoJSON, KML, KMZ or CSV, or any fence file."`
	Limits missionLimits `embed:"" group:"Limits, as for serve, whose variables and settings file count too"`
	jsonFlag
}

// Run fails for a file that cannot be read or would be refused, and still prints what it has read.
func (c *missionCheckCmd) Run(e *env) error {
	l := c.Limits
	settings, err := config.Load(config.Options{MaxAltitude: l.MaxAltitude, MinAltitude: l.MinAltitude, GeofenceRadius: l.GeofenceRadius,
		Geofence: l.Geofence, FenceMargin: l.FenceMargin, MaxSpeed: l.MaxSpeed}, os.Environ(), l.Config)
	if err != nil {
		return err
	}
	file, err := readMission(c.File)
	found := missionfile.Report{Notes: file.Notes}
	if err != nil {
		found.Problems = []string{err.Error()}
	} else {
		found = file.Check(settings.Limits)
	}
	if c.JSON {
		err = printJSON(e.stdout, newMissionReport(file, found))
	} else {
		err = printText(e.stdout, missionText(file, found, settings))
	}
	if err != nil || len(found.Problems) == 0 {
		return err
	}
	return errShown
}

func readMission(path string) (missionfile.File, error) {
	data, err := textfile.ReadFile(path, missionfile.MaxSize)
	if err != nil {
		return missionfile.File{}, err
	}
	file, err := missionfile.Parse(path, data)
	return file, withRemedy(err)
}

func withRemedy(err error) error {
	if f, ok := errors.AsType[*fault.Fault](err); ok {
		return fmt.Errorf("%w; %s", f, f.Remedy)
	}
	return err
}

type missionPoint struct {
	Lat      *float64 `json:"latitude_deg"`
	Lon      *float64 `json:"longitude_deg"`
	Altitude *float64 `json:"altitude_m"`
	Frame    uint8    `json:"frame"`
}

func newMissionPoint(it missionfile.Item) missionPoint {
	p := missionfile.Nullable(it.Params[4:]...)
	return missionPoint{Lat: p[0], Lon: p[1], Altitude: p[2], Frame: it.Frame}
}

type missionItem struct {
	Command uint16 `json:"command"`
	Name    string `json:"name"`
	missionPoint
	Params []*float64 `json:"params"`
	Line   int        `json:"line"`
}

type missionReport struct {
	Items       []missionItem  `json:"items"`
	Home        *missionPoint  `json:"home"`
	Fences      []console.Zone `json:"fences"`
	ReturnPoint *geo.LatLon    `json:"return_point"`
	Rally       []missionPoint `json:"rally_points"`
	Rebuilt     []string       `json:"complex_without_items"`
	Notes       []string       `json:"notes"`
	Problems    []string       `json:"problems"`
}

func newMissionReport(f missionfile.File, found missionfile.Report) missionReport {
	r := missionReport{Items: []missionItem{}, Fences: append([]console.Zone{}, console.Zones(f.Zones)...), ReturnPoint: f.ReturnPoint,
		Rally: []missionPoint{}, Rebuilt: []string{}, Notes: append([]string{}, found.Notes...), Problems: append([]string{}, found.Problems...)}
	if f.Home != nil {
		p := missionfile.Nullable(float64(f.Home.At.Lat), float64(f.Home.At.Lon), float64(f.Home.AMSL))
		r.Home = &missionPoint{Lat: p[0], Lon: p[1], Altitude: p[2]}
	}
	for _, it := range f.Items {
		r.Items = append(r.Items, missionItem{it.Command, it.Name(), newMissionPoint(it), missionfile.Nullable(it.Params[:4]...), it.Line})
	}
	for _, it := range f.Rally {
		r.Rally = append(r.Rally, newMissionPoint(it))
	}
	for _, c := range f.Complex {
		if c.Rebuilt {
			r.Rebuilt = append(r.Rebuilt, c.Kind)
		}
	}
	return r
}

// shownItems is how much of a long mission a person is shown.
const shownItems = 40

func missionText(f missionfile.File, found missionfile.Report, settings config.Settings) string {
	var lines []string
	add := func(label, format string, args ...any) {
		lines = append(lines, oneLine(fmt.Sprintf("%-9s %s", label, fmt.Sprintf(format, args...))))
	}
	if f.Home != nil {
		add("home", "%s", f.Home.At)
	}
	for i, it := range f.Items[:min(len(f.Items), shownItems)] {
		add(fmt.Sprint("item ", i+1), "%s", it)
	}
	if more := len(f.Items) - shownItems; more > 0 {
		add("...", "%d more items; --json lists them all", more)
	}
	for _, it := range f.Rally {
		add("rally", "%s", it.At())
	}
	if len(f.Zones) > 0 {
		lines = append(lines, fenceReport{Zones: console.Zones(f.Zones)}.text())
	}
	if l := settings.Limits; found.Waypoints > 0 {
		add("route", "%d waypoints over %.0f m, then %s", found.Waypoints, found.Length, found.Ending)
		add("limits", "%g to %g m high, %g m radius, %g m/s, %d zones", l.MinAltitude, l.MaxAltitude, l.Radius, l.MaxSpeed, len(l.Zones.Zones()))
	}
	if text := (fenceReport{Notes: found.Notes, Problems: found.Problems}).text(); text != "" {
		lines = append(lines, text)
	}
	if len(found.Problems) == 0 {
		add("ok", "no problem found")
	}
	return strings.Join(lines, "\n")
}
