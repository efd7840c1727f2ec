package perception

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"time"

	"golang.org/x/image/draw"

	"mavgate/internal/fault"
)

// WidestPicture is the longest side, in pixels, of a picture that is given out. Hosts refuse large ones.
const WidestPicture = 1024

// Picture is a JPEG of what the camera sees now, with its size.
func (e *Eye) Picture(ctx context.Context) (data []byte, size image.Point, err error) {
	const quality = 85
	frame, err := e.capture(ctx, time.Time{})
	if err != nil {
		return nil, size, err
	}
	var out bytes.Buffer
	err = surviving(func() error {
		picture := shrunk(drawn(frame.Picture))
		size = picture.Bounds().Size()
		return jpeg.Encode(&out, picture, &jpeg.Options{Quality: quality})
	})
	if err != nil {
		return nil, size, fault.New(CameraFailed, "tell the operator to check the camera"+stillFlies, "the picture could not be encoded: %v", err)
	}
	return out.Bytes(), size, nil
}

// drawn unwraps a picture that is drawn only when it is needed, and is slow to read a pixel at a time.
func drawn(picture image.Image) image.Image {
	if lazy, ok := picture.(interface{ Drawn() *image.RGBA }); ok {
		return lazy.Drawn()
	}
	return picture
}

func shrunk(picture image.Image) image.Image {
	size := picture.Bounds().Size()
	longest := max(size.X, size.Y)
	if longest <= WidestPicture {
		return picture
	}
	small := image.NewRGBA(image.Rect(0, 0, max(size.X*WidestPicture/longest, 1), max(size.Y*WidestPicture/longest, 1)))
	draw.ApproxBiLinear.Scale(small, small.Rect, picture, picture.Bounds(), draw.Src, nil)
	return small
}
