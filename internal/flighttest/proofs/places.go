package proofs

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"mavgate/internal/flighttest"
	"mavgate/internal/geo"
	"mavgate/internal/mission/place"
	"mavgate/internal/sim"
	"mavgate/internal/tools"
)

var placesField = sim.Home{At: geo.LatLon{Lat: 47, Lon: 8}, AMSL: 500}

// placesMap stands in for both web sources, in memory: two hospitals, on ground that rises 1 in 10 to the north.
type placesMap struct{}

func (placesMap) RoundTrip(r *http.Request) (*http.Response, error) {
	far, near := placesField.At.Offset(0, -1500), placesField.At.Offset(-900, 0)
	body := fmt.Sprintf(`[{"lat":"%f","lon":"%f","display_name":"Big Hospital"},{"lat":"%f","lon":"%f","display_name":"Small Hospital"}]`,
		far.Lat, far.Lon, near.Lat, near.Lon)
	if locations := r.URL.Query().Get("locations"); locations != "" {
		var results []string
		for location := range strings.SplitSeq(locations, "|") {
			var at geo.LatLon
			if _, err := fmt.Sscanf(location, "%f,%f", &at.Lat, &at.Lon); err != nil {
				return nil, err
			}
			_, north := placesField.At.To(at)
			results = append(results, fmt.Sprintf(`{"elevation":%.0f}`, 480+north/10))
		}
		body = `{"results":[` + strings.Join(results, ",") + `]}`
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func placesSetup() flighttest.Setup {
	source := &url.URL{Scheme: "http", Host: "map.invalid"}
	return flighttest.Setup{Sim: sim.Config{Home: &placesField}, Tools: tools.Options{Places: place.New(place.Config{
		Geocoder: source, Elevation: source, Transport: placesMap{},
		Places: []place.Place{
			{Name: "Hill", At: placesField.At.Offset(0, 300)},
			{Name: "Old Barn", Aliases: []string{"shed"}, At: placesField.At.Offset(30, 40)},
		}})}}
}

var _ = add(Proof{Name: "Missions/Places", Shows: map[string][]string{"find_place": nil, "get_elevation": nil}, Simulated: both, Setup: placesSetup(),
	Run: func(v Vehicle) {
		all := v.Call("find_place", "")
		v.Want(all, "places.1.name", "Hill")
		v.Want(all, "places.1.inside_geofence", false)
		hospitals := v.Call("find_place", `{"query": "the nearest hospital"}`)
		v.Want(hospitals, "places.0.name", "Small Hospital")
		v.Want(hospitals, "places.0.bearing_deg", 270.0)

		ground := v.Call("get_elevation", `{"points": [{"place": "hill"}, {"north_m": -100}]}`)
		v.Want(ground, "points.0.elevation_m", 510.0)
		v.Want(ground, "points.0.above_launch_m", 30.0)
		v.Want(ground, "points.1.above_launch_m", -10.0)
		v.Refused(place.Unknown, "get_elevation", `{"points": [{"place": "Small Hospital"}]}`)

		start := v.Where()
		v.Launch(10)
		barn := v.Call("find_place", `{"query": "shed"}`)
		v.Want(barn, "places.0.inside_geofence", true)
		v.Want(barn, "places.1", nil)
		v.Fly("goto_offset", `{"east_m": %g, "north_m": %g, "relative_altitude_m": 10}`, barn.Number("places.0.east_m"), barn.Number("places.0.north_m"))
		v.WantAt(start, 30, 40, 10, 1.5)
		v.Want(v.Call("get_elevation", ""), "points.0.above_launch_m", 4.0)
		if away := v.Call("find_place", `{"query": "barn"}`).Number("places.0.distance_m"); away > 1.5 {
			v.T.Errorf("over the barn, it is said to be %g m away", away)
		}
		v.Fly("return_to_launch", "")
	}})
