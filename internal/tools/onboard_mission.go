package tools

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mission/missionfile"
)

var _ = toolset("onboard", uploadRawMission, downloadRawMission, clearRawMission,
	uploadFence, downloadFence, clearFence, uploadRallyPoints, downloadRallyPoints, clearRallyPoints)

const (
	maxRawItems = 2000
	// maxAltered bounds the notes on values that the firmware changed.
	maxAltered = 10
)

// rawItem is an item both as it is given and as it is shown.
type rawItem struct {
	Number  int      `json:"number,omitempty" jsonschema:"ignored; items count from 1, in DO_JUMP too"`
	Command int      `json:"command" jsonschema:"a MAV_CMD, such as 16 for a waypoint"`
	Name    string   `json:"name,omitempty" jsonschema:"ignored"`
	Frame   *int     `json:"frame,omitempty" jsonschema:"a MAV_FRAME: 3 (the default) counts from the launch point, 0 from sea level, 10 from terrain"`
	Param1  float64  `json:"param1,omitempty"`
	Param2  float64  `json:"param2,omitempty"`
	Param3  float64  `json:"param3,omitempty"`
	Param4  *float64 `json:"param4,omitempty" jsonschema:"left out, a waypoint's yaw is the autopilot's choice"`
	X       float64  `json:"x,omitempty" jsonschema:"latitude in degrees, or parameter 5"`
	Y       float64  `json:"y,omitempty" jsonschema:"longitude in degrees, or parameter 6"`
	Z       float64  `json:"z,omitempty" jsonschema:"height in metres, or parameter 7"`
	Pauses  bool     `json:"pause_after,omitempty" jsonschema:"autocontinue off"`
}

func (r rawItem) item() (action.RawItem, bool) {
	frame := *cmp.Or(r.Frame, new(mav.MAV_FRAME_GLOBAL_RELATIVE_ALT))
	it := action.RawItem{Command: uint16(r.Command), Frame: uint8(frame), Waits: r.Pauses, Params: [7]float64{r.Param1, r.Param2, r.Param3, 0, r.X, r.Y, r.Z}}
	if r.Param4 != nil {
		it.Params[3] = *r.Param4
	} else if it.Positioned() && it.Command < mav.MAV_CMD_NAV_LAST {
		it.Params[3] = math.NaN() // to PX4, 0 is north
	}
	return it, int(it.Command) == r.Command && int(it.Frame) == frame
}

func rawItemOf(number int, it action.RawItem) rawItem {
	known := func(i int) float64 { return *cmp.Or(when(geo.Finite(it.Params[i]), it.Params[i]), new(0.0)) }
	return rawItem{Number: number, Command: int(it.Command), Name: strings.TrimPrefix(mav.CommandName(it.Command), "MAV_CMD_"), Frame: new(int(it.Frame)),
		Param1: known(0), Param2: known(1), Param3: known(2), Param4: when(geo.Finite(it.Params[3]), it.Params[3]), X: known(4), Y: known(5), Z: known(6), Pauses: it.Waits}
}

func checkRawItems(items []action.RawItem) error {
	if len(items) == 0 || len(items) > maxRawItems {
		return fault.New(fault.BadArguments, fmt.Sprintf("give 1 to %d items; clear_raw_mission empties the mission", maxRawItems), "there are %d mission items", len(items))
	}
	for i, it := range items {
		problem, p := "", it.Params
		unset := func(v float64) bool { return v == 0 || math.IsNaN(v) }
		integer := func(v float64) bool { return math.IsNaN(v) || v == math.Trunc(v) && math.Abs(v) <= math.MaxInt32 }
		switch {
		case mav.CommandName(it.Command) == "":
			problem = "is no MAVLink command"
		case it.Positioned() && !it.At().Valid() && !(unset(p[4]) && unset(p[5])):
			problem = "is nowhere on the globe: x is latitude and y is longitude, in degrees"
		case !it.Positioned() && !(integer(p[4]) && integer(p[5])):
			problem = "has no position in this frame, so x and y must be whole numbers"
		case it.Command == mav.MAV_CMD_DO_JUMP && !(integer(p[0]) && p[0] >= 1 && p[0] <= float64(len(items))):
			problem = fmt.Sprintf("jumps to item %g, and the items run from 1 to %d", p[0], len(items))
		}
		if problem != "" {
			return fault.New(fault.BadArguments, "mend that item", "item %d (command %d) %s", i+1, it.Command, problem)
		}
	}
	return nil
}

// onboardSource reads the file that an upload names in place of its list, or gives nil if it has the list.
func onboardSource(c *invocation, file, list string, listed int) (*missionfile.File, error) {
	if (file == "") == (listed == 0) {
		return nil, fault.New(fault.BadArguments, "give either "+list+" or file", "the call has both %s and file, or neither", list)
	} else if file == "" {
		return nil, nil //nolint:nilnil // no file is the usual case
	}
	data, err := c.catalog.files.Read(file, missionfile.MaxSize)
	if err != nil {
		return nil, err
	}
	f, err := missionfile.Parse(file, data)
	return &f, err
}

type onboardDownloadArgs struct {
	File      string `json:"file,omitempty" jsonschema:"save it in mavgate's files folder, as .plan, .waypoints, .geojson, .kml or .csv, in place of listing it"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

func (a onboardDownloadArgs) usable(c *invocation) error {
	if a.File != "" {
		if err := missionfile.CheckName(a.File); err != nil {
			return err
		}
	}
	return destinationArgs(a).usable(c)
}

type onboardFile struct {
	File string   `json:"file,omitempty"`
	Lost []string `json:"not_in_file,omitempty"`
}

func (a onboardDownloadArgs) save(c *invocation, f missionfile.File) (onboardFile, error) {
	if len(f.Items)+len(f.Zones)+len(f.Rally) == 0 {
		return onboardFile{}, fault.New("onboard.empty", "nothing needs saving", "the autopilot's list is empty, so no file was written")
	}
	s := c.view.Snapshot()
	if f.Firmware = mav.MAV_AUTOPILOT_ARDUPILOTMEGA; s.Identity.Firmware == "px4" {
		f.Firmware = mav.MAV_AUTOPILOT_PX4
	}
	f.Home = when(s.Home.Known(), s.Home.Value)
	data, lost, err := missionfile.Encode(a.File, f)
	if err != nil {
		return onboardFile{}, err
	}
	return onboardFile{File: a.File, Lost: lost}, c.catalog.files.Write(a.File, data, a.Overwrite)
}

func fileItems(items []action.RawItem) (converted []missionfile.Item) {
	for _, it := range items {
		converted = append(converted, missionfile.Item{Command: it.Command, Frame: it.Frame, Params: it.Params, Waits: it.Waits})
	}
	return converted
}

type uploadRawMissionArgs struct {
	Items []rawItem `json:"items,omitempty" jsonschema:"at most 2000; leave ArduCopter's home row out"`
	File  string    `json:"file,omitempty" jsonschema:"a mission file in mavgate's files folder, in place of items"`
	Token string    `json:"confirmation_token,omitempty"`
}

type rawMissionStored struct {
	Count   int      `json:"item_count"`
	Altered []string `json:"altered,omitempty"`
	Next    string   `json:"next,omitempty"`
}

var uploadRawMission = job(spec{Name: "upload_raw_mission", Tier: action.Configure, Idempotent: true, Keywords: "store write mavlink items waypoints plan autopilot",
	Description: "Replace the mission stored on the autopilot with raw MAVLink items, and read it back. It is NOT started; to fly waypoints, call fly_mission instead. " +
		"Refused in mission mode. The first call returns a confirmation_token to repeat it with; a mission that leaves the limits, or does more than travel and take pictures, " +
		"needs the operator. May give a job_id for get_job."},
	func(ctx context.Context, c *invocation, a uploadRawMissionArgs) (rawMissionStored, error) {
		file, err := onboardSource(c, a.File, "items", len(a.Items))
		if err != nil {
			return rawMissionStored{}, err
		}
		var items []action.RawItem
		for i, given := range a.Items {
			it, ok := given.item()
			if items = append(items, it); !ok {
				return rawMissionStored{}, fault.New(fault.BadArguments, "give a command from 0 to 65535 and a frame from 0 to 255", "item %d has a command or a frame out of range", i+1)
			}
		}
		if file != nil {
			for _, it := range file.Items {
				items = append(items, action.RawItem{Command: it.Command, Frame: it.Frame, Params: it.Params, Waits: it.Waits})
			}
		}
		if err := checkRawItems(items); err != nil {
			return rawMissionStored{}, err
		}
		outcome, err := c.do(ctx, action.StoreMission{Items: items})
		altered, _ := outcome.Value.([]string)
		if len(altered) > maxAltered {
			altered = append(altered[:maxAltered:maxAltered], fmt.Sprintf("and %d more", len(altered)-maxAltered))
		}
		stored := rawMissionStored{Count: len(items), Altered: altered, Next: "it is stored and NOT flying; start_mission checks it and flies it"}
		if file != nil && len(file.Zones)+len(file.Rally) > 0 {
			stored.Next += ". The file's fence and rally points were not uploaded: upload_fence and upload_rally_points do that"
		}
		return stored, err
	})

type downloadRawMissionArgs struct {
	onboardDownloadArgs
	Offset int `json:"offset,omitempty"`
}

type rawMission struct {
	Count int       `json:"item_count"`
	Items []rawItem `json:"items,omitzero"`
	Next  *int      `json:"next_offset,omitempty"`
	onboardFile
}

var downloadRawMission = job(spec{Name: "download_raw_mission", Keywords: "read get stored mavlink items waypoints plan autopilot export",
	Description: "Read the mission stored on the autopilot as raw MAVLink items, 100 at a time or into a file. ArduCopter's home row is left out. " +
		"Each call reads all of it again, so save a long one to a file. May give a job_id for get_job."},
	func(ctx context.Context, c *invocation, a downloadRawMissionArgs) (m rawMission, err error) {
		if err := a.usable(c); err != nil {
			return m, err
		}
		items, err := c.view.RawMission(ctx, c.Progress)
		if m.Count = len(items); err != nil {
			return m, err
		} else if a.File != "" {
			m.onboardFile, err = a.save(c, missionfile.File{Items: fileItems(items)})
			return m, err
		}
		items, m.Next, err = listingPage(items, a.Offset)
		m.Items = []rawItem{}
		for i, it := range items {
			m.Items = append(m.Items, rawItemOf(a.Offset+i+1, it))
		}
		return m, err
	})

type clearRawMissionArgs struct {
	Token string `json:"confirmation_token,omitempty"`
}

type listCleared struct {
	Cleared bool `json:"cleared"`
}

var clearRawMission = job(spec{Name: "clear_raw_mission", Tier: action.Configure, Idempotent: true, Keywords: "delete erase remove stored waypoints plan autopilot",
	Description: "Delete the mission stored on the autopilot. Refused in mission mode; it does not stop a flight, which hold does. The first call returns a confirmation_token to repeat it with."},
	func(ctx context.Context, c *invocation, _ clearRawMissionArgs) (listCleared, error) {
		_, err := c.do(ctx, action.StoreMission{})
		return listCleared{Cleared: true}, err
	})
