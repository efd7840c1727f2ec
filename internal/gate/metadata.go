package gate

import (
	"context"
	"slices"
	"sync"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/mavlink/metadata"
)

const (
	// BadMetadata is the rule id for a metadata file that cannot be read.
	BadMetadata = "metadata.invalid"
	// keptMetadata bounds the files held for one vehicle.
	keptMetadata = 8
)

// metadataCache holds files by address and checksum, so that each crosses the link once.
type metadataCache struct {
	mu    sync.Mutex
	files []*metadataFile
}

type metadataFile struct {
	metadata.File
	component uint8
	json      []byte
	events    func() (*metadata.Events, error)
}

// Metadata gives the JSON of one of metadata.Kinds. It fetches only from the vehicle, never from an address on the web.
func (v View) Metadata(ctx context.Context, component uint8, kind string) ([]byte, error) {
	f, err := v.metadataOf(ctx, component, kind)
	if err != nil {
		return nil, err
	}
	return f.json, nil
}

// EventDefinitions gives the autopilot's.
func (v View) EventDefinitions(ctx context.Context) (*metadata.Events, error) {
	f, err := v.metadataOf(ctx, v.craft.Target().Component, "events")
	if err != nil {
		return nil, err
	}
	return f.events()
}

func (v View) metadataOf(ctx context.Context, component uint8, kind string) (*metadataFile, error) {
	const remedy = "get_vehicle_info lists the components, and the general kind lists a component's files"
	if s := v.Snapshot(); s.Link.Replay {
		return nil, fault.New(fault.Unsupported, "connect to a vehicle", "a recording cannot be asked for files")
	}
	if len(v.Latest(component, mav.MsgComponentMetadata)) == 0 {
		if err := v.Ask(ctx, component, mav.MsgComponentMetadata); err != nil {
			return nil, err
		}
	}
	heard := v.Latest(component, mav.MsgComponentMetadata)
	if len(heard) == 0 {
		return nil, fault.New(fault.NoAnswer, remedy, "component %d announces no metadata", component)
	}
	m := mavlink.Decode[mav.ComponentMetadata](heard[0].Frame)
	general, err := v.metadataAt(ctx, component, metadata.File{URI: mavlink.Text(m.Uri[:]), CRC: m.FileCrc})
	if err != nil || kind == metadata.Kinds[0] {
		return general, err
	}
	files, _ := metadata.Files(general.json) // one of another shape lists nothing
	i := slices.IndexFunc(files, func(f metadata.File) bool { return f.Kind == slices.Index(metadata.Kinds, kind) })
	if i < 0 {
		return nil, fault.New(fault.Unsupported, remedy, "component %d has no metadata on its %s", component, kind)
	}
	return v.metadataAt(ctx, component, files[i])
}

func (v View) metadataAt(ctx context.Context, component uint8, at metadata.File) (*metadataFile, error) {
	cache := kept[metadataCache](v.craft)
	cache.mu.Lock()
	held := cache.files
	cache.mu.Unlock()
	if i := slices.IndexFunc(held, func(f *metadataFile) bool { return f.File == at && f.component == component }); i >= 0 {
		return held[i], nil
	}
	if at.Path() == "" {
		return nil, fault.New(fault.Unsupported, "a person can download it", "the file is not on the vehicle, and mavgate follows no address that a vehicle gives; %s",
			fault.Quote(at.URI[:min(len(at.URI), 200)]))
	}
	data, err := v.fetchFile(ctx, component, at.Path(), metadata.MaxBytes)
	if err != nil {
		return nil, err
	}
	if data, err = metadata.Unpack(data); err != nil {
		return nil, fault.New(BadMetadata, "try again; if it fails again, the firmware's file is at fault", "the metadata file %.100q is of no use: %v", at.Path(), err)
	}
	f := &metadataFile{File: at, component: component, json: data, events: sync.OnceValues(func() (*metadata.Events, error) { return metadata.ParseEvents(data) })}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.files = append(slices.Clone(cache.files[max(len(cache.files)+1-keptMetadata, 0):]), f)
	return f, nil
}
