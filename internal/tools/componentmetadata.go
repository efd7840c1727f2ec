package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"mavgate/internal/gate"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mavlink/metadata"
	"mavgate/internal/state"
)

// metadataPage bounds the entries of one result.
const metadataPage = 8 << 10

type metadataKind string

func (metadataKind) values() []string { return metadata.Kinds }

type metadataArgs struct {
	Kind      metadataKind `json:"kind"`
	Search    string       `json:"search,omitempty" jsonschema:"a name, or words that an entry must all hold"`
	Component uint8        `json:"component_id,omitempty" jsonschema:"the autopilot by default"`
}

type metadataEntries struct {
	Entries []any  `json:"entries" jsonschema:"as many as fit in 8 kB"`
	Matches int    `json:"matches"`
	Note    string `json:"note"`
}

var getComponentMetadata = job(spec{Name: "get_component_metadata", Keywords: "documentation mean meaning describe explain parameter unit range default json",
	Description: "Search the files in which PX4 or another component describes itself: what each parameter means, with its unit, range and default; its events; its actuators. " +
		"A file is fetched from the vehicle once, which takes up to a minute on a radio.",
	Offered: func(v gate.View, s *state.Snapshot) string {
		switch {
		case s.Link.Replay:
			return "a recording cannot be asked for files"
		case s.Identity.Firmware == onArduPilot && len(v.Latest(gate.AnyComponent, mav.MsgHeartbeat)) < 2:
			return "ArduPilot serves no metadata, and no other component is heard"
		}
		return ""
	}},
	func(ctx context.Context, c *invocation, a metadataArgs) (metadataEntries, error) {
		s, err := c.heard(ctx, (*state.Snapshot).Connected)
		if err != nil {
			return metadataEntries{}, err
		}
		file, err := c.view.Metadata(ctx, cmp.Or(a.Component, s.Identity.Component), string(a.Kind))
		if err != nil {
			return metadataEntries{}, err
		}
		return searchMetadata(file, a.Search), nil
	})

// searchMetadata puts an entry of exactly that name first.
func searchMetadata(file []byte, search string) metadataEntries {
	var root any
	_ = json.Unmarshal(file, &root) // it was checked when it was fetched
	var found []any
	for _, entry := range metadataParts("", root) {
		text := bytes.ToLower(mustJSON(entry))
		name, _ := entry["name"].(string)
		if strings.EqualFold(name, search) && name != "" {
			found = slices.Insert(found, 0, any(entry))
		} else if !slices.ContainsFunc(strings.Fields(strings.ToLower(search)), func(word string) bool { return !bytes.Contains(text, []byte(word)) }) {
			found = append(found, entry)
		}
	}
	r, room := metadataEntries{Entries: []any{}, Matches: len(found), Note: vehiclesWords}, metadataPage
	for _, entry := range found {
		if room -= len(mustJSON(entry)); room < 0 {
			r.Note += "; more match: narrow the search"
			break
		}
		r.Entries = append(r.Entries, entry)
	}
	return r
}

// metadataParts cuts a file into entries: whatever has a name or an address, and else whatever is small, under its path.
func metadataParts(path string, value any) (parts []map[string]any) {
	const deepest, small = 200, 256
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	switch named := object["name"] != nil || object["uri"] != nil; {
	case named && len(mustJSON(value)) <= metadataPage:
		return []map[string]any{object}
	case len(path) > deepest:
		return nil
	case len(object)+len(list) == 0 || path != "" && list == nil && len(mustJSON(value)) <= small:
		return []map[string]any{{"path": path, "value": value}}
	}
	for _, item := range list {
		parts = append(parts, metadataParts(path+"[]", item)...)
	}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		parts = append(parts, metadataParts(path+"/"+key, object[key])...)
	}
	return parts
}
