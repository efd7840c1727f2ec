package console

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"strings"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/folder"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
	"mavgate/internal/mission/missionfile"
	"mavgate/internal/state"
	"mavgate/internal/textfile"
)

const maxFileName = 200

// MissionFile is a file that the operator has dropped in, as it would be flown now.
type MissionFile struct {
	// ID names it for flying or sharing. It is empty for a file that could not be read.
	ID   string `json:"id"`
	Name string `json:"name"`
	Preview
	Notes []string `json:"notes"`
	// Zones are those of its fence, which bind nobody until they are added.
	Zones []Zone `json:"zones"`
}

// FileID names a [MissionFile].
type FileID struct {
	ID string `json:"id"`
}

// Shared is the name that agents know a file by.
type Shared struct {
	File string `json:"file"`
}

type droppedFile struct {
	id, name, vehicle string
	data              []byte
	// mission is what was shown, and has no waypoints if that cannot be flown.
	mission action.FlyMission
}

// readMission takes the file as the request's body. What is wrong with it is an answer, and no error.
func (d *Desk) readMission(r *http.Request) (MissionFile, error) {
	q := r.URL.Query()
	view, err := d.Gate.View(q.Get("vehicle"))
	if err != nil {
		return MissionFile{}, err
	}
	s := view.Snapshot()
	shown := MissionFile{Name: path.Base(strings.ReplaceAll(q.Get("name"), `\`, "/")), Preview: previewAt(&s), Notes: []string{}, Zones: []Zone{}}
	if len(shown.Name) > maxFileName {
		return MissionFile{}, fmt.Errorf("the file's name is longer than %d bytes; rename it", maxFileName)
	}
	data, err := textfile.ReadAll(r.Body, missionfile.MaxSize)
	if err != nil {
		return MissionFile{}, fmt.Errorf("%s: %w", textfile.Quote(shown.Name), err)
	}
	file, err := missionfile.Parse(shown.Name, data)
	if err != nil {
		shown.Problems, shown.Refused = []string{explained(err)}, true
		return shown, nil
	}
	if text := q.Get("altitude_m"); text != "" {
		height, err := strconv.ParseFloat(text, 64)
		if err != nil || !geo.Finite(height) {
			return MissionFile{}, fmt.Errorf("the height is %.20q; give a number of metres above the launch point", text)
		}
		file = file.AtHeight(geo.AboveHome(height))
	}
	dropped := &droppedFile{id: rand.Text(), name: shown.Name, vehicle: s.ID, data: data}
	shown.ID, shown.Zones = dropped.id, Zones(file.Zones)
	if len(file.Items) > 0 {
		dropped.mission = d.layOut(r.Context(), view, file, &shown)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := r.Context().Err(); err != nil {
		return MissionFile{}, err // the page has gone on to another file, whose place this must not take
	}
	d.dropped = dropped
	return shown, nil
}

// layOut makes a mission of a file from where the vehicle is, and fills in what is shown of it.
func (d *Desk) layOut(ctx context.Context, view gate.View, file missionfile.File, shown *MissionFile) action.FlyMission {
	s := view.Snapshot()
	ground := missionfile.Ground{Here: state.Point{LatLon: s.Position.Value.At, Height: s.Position.Value.Height}, Launch: action.LaunchPoint(&s)}
	if d.Places.HasElevation() {
		ground.Elevation = func(at []geo.LatLon) ([]geo.AMSL, error) { return d.Places.Elevation(ctx, at) }
	}
	route, notes, err := file.Route(ground)
	if err != nil {
		if shown.Problems, shown.Refused = file.Check(view.Limits()).Problems, true; len(shown.Problems) == 0 {
			shown.Problems = []string{explained(err)}
		}
		return action.FlyMission{}
	}
	m := action.FlyMission{Waypoints: route.Waypoints, Ending: route.Ending, Arm: true, As: "start_mission"}
	shown.Preview, shown.Notes = d.preview(ctx, view, m), append(shown.Notes, notes...)
	return m
}

func (d *Desk) file(id string) (*droppedFile, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.dropped == nil || d.dropped.id != id {
		return nil, errors.New("the daemon no longer holds that file; drop it in again")
	}
	return d.dropped, nil
}

// flyMission flies what was shown. It meets every rule, and the operator's press is the approval of its launch.
func (d *Desk) flyMission(req FileID) error {
	f, err := d.file(req.ID)
	if err != nil {
		return err
	}
	if len(f.mission.Waypoints) == 0 {
		return errors.New("that file has no mission that can be flown; mend its problems, and drop it in again")
	}
	start := func() error {
		_, err := d.Gate.Do(context.Background(), gate.Request{Caller: Caller, Vehicle: f.vehicle, Action: f.mission, Confirm: true, Tool: f.mission.As})
		return err
	}
	if err = start(); err == nil || fault.From(err).ApprovalID == "" {
		return err
	}
	if err := d.Gate.Approve(fault.From(err).ApprovalID, string(state.Operator)); err != nil {
		return err
	}
	return start()
}

// shareMission puts the file where tools can read it, and replaces none.
func (d *Desk) shareMission(req FileID) (Shared, error) {
	f, err := d.file(req.ID)
	if err != nil {
		return Shared{}, err
	}
	err = d.Files.Write(f.name, f.data, false)
	if fault.Is(err, folder.Exists) {
		return Shared{}, fmt.Errorf("%s is already in %s; rename one of the two", textfile.Quote(f.name), d.Files)
	}
	if err == nil {
		d.Gate.Note(string(state.Operator), "file.shared", fmt.Sprintf("the operator put %s in the files folder", textfile.Quote(f.name)))
	}
	return Shared{File: f.name}, err
}
