package payload

import (
	"context"
	"math"
	"slices"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/geo"
	"mavgate/internal/mavlink"
	"mavgate/internal/mavlink/mav"
	"mavgate/internal/state"
)

const (
	// keptPhotos is how many records are remembered of each camera, and photoPage how many one call lists.
	keptPhotos = 5000
	photoPage  = 50
	// shutterTakes is how long a photo may take to be reported.
	shutterTakes = 3 * time.Second
)

// album holds a camera's records. Cameras announce each once, and only some can repeat it.
type album struct {
	photos map[int]state.PhotoRecord
	order  []int
	// newest came last, with that serial.
	newest state.PhotoRecord
	serial uint64
}

// album needs the lock.
func (b *Bay) album(component uint8) *album {
	if b.photos[component] == nil {
		b.photos[component] = &album{photos: map[int]state.PhotoRecord{}}
	}
	return b.photos[component]
}

func (a *album) add(p state.PhotoRecord, serial uint64) {
	if _, known := a.photos[p.Index]; !known {
		a.order = append(a.order, p.Index)
	}
	if len(a.order) > keptPhotos {
		delete(a.photos, a.order[0])
		a.order = a.order[1:]
	}
	a.photos[p.Index], a.newest, a.serial = p, p, serial
}

// photoOf reads a record. Photos count from 0, so ArduCopter's numbers are one less here.
func (b *Bay) photoOf(f mavlink.Frame) (p state.PhotoRecord, ok bool) {
	var lat, lon int32
	var amsl geo.AMSL
	var micros uint64
	switch f.MsgID {
	case mav.MsgCameraImageCaptured:
		m := mavlink.Decode[mav.CameraImageCaptured](f)
		p = state.PhotoRecord{Index: int(m.ImageIndex), Failed: m.CaptureResult == 0, File: text(m.FileUrl[:])}
		lat, lon, amsl, micros = m.Lat, m.Lon, geo.AMSL(m.Alt)/1000, m.TimeUtc
	case mav.MsgCameraFeedback:
		m := mavlink.Decode[mav.CameraFeedback](f)
		p = state.PhotoRecord{Index: int(m.ImgIdx) - 1, Failed: m.Flags == mav.CAMERA_FEEDBACK_BADEXPOSURE}
		lat, lon, amsl, micros = m.Lat, m.Lng, geo.AMSL(m.AltMsl), m.TimeUsec
	default:
		return p, false
	}
	if at := (geo.LatLon{Lat: geo.FromE7(lat), Lon: geo.FromE7(lon)}); at.Valid() && at != (geo.LatLon{}) {
		p.Lat, p.Lon = &at.Lat, &at.Lon
		// The record's own relative height is above the ground on PX4.
		if here := b.Snapshot().Position.Value; here.HeightKnown {
			p.Height = measured(amsl.AboveHome(here.HomeAMSL()), 1)
		}
	}
	// With no GPS time the field counts from the boot.
	if t := time.UnixMicro(int64(micros & math.MaxInt64)).UTC(); t.Year() >= 2000 && t.Year() < 3000 {
		p.Time = t.Format(time.RFC3339)
	}
	return p, p.Index >= 0
}

// photoSince gives the newest record that came after a mark, if its index is not below least.
func (b *Bay) photoSince(c camera, mark uint64, least int) (state.PhotoRecord, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	a := b.album(c.component)
	return a.newest, a.serial > mark && a.newest.Index >= least
}

// recall asks for a record again. ArduCopter has only its last, and PX4 none.
func (b *Bay) recall(c camera, index int) {
	switch c.kind {
	case own:
		_ = b.blurt(c.order(mav.MAV_CMD_REQUEST_MESSAGE, "", mav.MsgCameraImageCaptured, float32(index))) // asked again if it is lost
	case arduCopterDriver:
		b.request(c.component, mav.MsgCameraFeedback)
	case px4Trigger:
	}
}

// count asks how many photos there are. It gives nil for a camera that does not say.
func (b *Bay) count(ctx context.Context, c camera) *int {
	if c.kind != px4Trigger {
		if m, ok := first[mav.CameraCaptureStatus](b, b.refresh(ctx, c.component, mav.MsgCameraCaptureStatus), c.component); ok {
			return new(max(int(m.ImageCount), 0))
		}
	}
	return nil
}

// TakePhoto plans one photo.
func (b *Bay) TakePhoto(ctx context.Context, a *action.TakePhoto) (Work, error) {
	c, err := b.camera(ctx, a.Camera, state.CameraPhoto)
	return func(ctx context.Context, line Line) (state.PayloadEffect, error) {
		count, before := b.count(ctx, c), 0
		if count != nil {
			before = *count
		}
		mark := b.mark()
		confirmed, err := b.carry(ctx, line, b.shot(c, before, count != nil))
		if err != nil {
			return state.PayloadEffect{}, err
		}
		if !confirmed {
			return state.PayloadEffect{}, fault.Unknown(fault.NoAnswer, "the photo was accepted, and no record of it came")
		}
		effect := state.PayloadEffect{Confirmed: true, Camera: c.ID}
		b.until(ctx, b.patience(), func() { b.recall(c, before) }, func() bool {
			if p, ok := b.photoSince(c, mark, before); ok {
				effect.Photo = &p
			}
			return effect.Photo != nil
		})
		if effect.Photo != nil && effect.Photo.Failed {
			return effect, fault.New(fault.NoEffect, "get_camera_status shows its storage", "camera %d reports that the photo failed", c.ID)
		}
		return effect, nil
	}, err
}

// shot is one photo. An autopilot shoots again for every copy of it, so a copy goes only after a count that shows no photo.
func (b *Bay) shot(c camera, before int, counted bool) order {
	o := c.order(mav.MAV_CMD_IMAGE_START_CAPTURE, "the photo", 0, 0, 1)
	switch c.kind {
	case own:
		b.mu.Lock()
		b.shots = max(b.shots, before) + 1
		o.Params[3] = float32(b.shots)
		b.mu.Unlock()
	case px4Trigger:
		o = c.order(mav.MAV_CMD_DO_DIGICAM_CONTROL, "the photo", 0, 0, 0, 0, 1)
	case arduCopterDriver:
	}
	o.takes = shutterTakes
	o.ask = func() {
		if counted {
			b.request(c.component, mav.MsgCameraCaptureStatus)
		}
	}
	o.shows = func(mark uint64) evidence {
		if _, ok := b.photoSince(c, mark, before); ok {
			return proof
		}
		m, ok := first[mav.CameraCaptureStatus](b, mark, c.component)
		return judged(ok && counted, int(m.ImageCount) > before)
	}
	var sent uint64
	o.repeat = func(mark uint64, _ *mav.CommandLong) bool {
		if c.kind == arduCopterDriver && counted && o.shows(max(mark, sent)) != denial {
			return false
		}
		sent = b.mark()
		return true
	}
	return o
}

// Photos lists a page of records from an index on, or with nil, the latest. It asks again for those that were missed.
func (b *Bay) Photos(ctx context.Context, id int, from *int) (state.PhotoList, error) {
	c, err := b.camera(ctx, id, state.CameraPhoto)
	if err != nil {
		return state.PhotoList{}, err
	}
	list := state.PhotoList{Camera: c.ID, Count: b.count(ctx, c)}
	end := 0
	if list.Count != nil && *list.Count > 0 {
		end = *list.Count
	} else if newest, ok := b.photoSince(c, 0, 0); ok && c.kind == px4Trigger {
		end = newest.Index + 1 // its numbers start again when the trigger does
	} else if ok {
		b.mu.Lock()
		end = slices.Max(append(slices.Clone(b.album(c.component).order), 0)) + 1
		b.mu.Unlock()
	}
	start := max(end-photoPage, 0)
	if from != nil {
		start = min(*from, end)
	}
	if start+photoPage < end {
		end = start + photoPage
		list.Next = &end
	}
	page := func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		list.Photos, list.Missing = []state.PhotoRecord{}, nil
		for i := start; i < end; i++ {
			if p, ok := b.album(c.component).photos[i]; ok {
				list.Photos = append(list.Photos, p)
			} else {
				list.Missing = append(list.Missing, i)
			}
		}
		return len(list.Missing) == 0
	}
	const atOnce = 5 // a record is 267 bytes
	for missing := math.MaxInt; !page() && len(list.Missing) < missing && c.kind != px4Trigger; {
		missing = len(list.Missing)
		turn := 0
		b.until(ctx, b.patience(), func() {
			for range min(atOnce, len(list.Missing)) {
				b.recall(c, list.Missing[turn%len(list.Missing)])
				turn++
			}
		}, page)
	}
	return list, nil
}
