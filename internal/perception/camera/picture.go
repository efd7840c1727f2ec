package camera

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg" // the formats that cameras give
	_ "image/png"
	"io"
)

const (
	maxPictureBytes = 32 << 20
	maxPixels       = 50_000_000
)

var errHuge = fmt.Errorf("%w: it has more than %d MB; lower the camera's resolution", ErrPicture, maxPictureBytes>>20)

// decode looks at the size first, since a small file can claim gigabytes.
func decode(data []byte) (image.Image, error) {
	c, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: it is no JPEG or PNG (%w); have the camera give one of those", ErrPicture, err)
	case c.Width < 1 || c.Height < 1 || int64(c.Width)*int64(c.Height) > maxPixels:
		return nil, fmt.Errorf("%w: it is %dx%d, and must have from 1 to %d million pixels; change the resolution", ErrPicture, c.Width, c.Height, maxPixels/1_000_000)
	}
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%w: it is corrupt or cut short (%w); check the camera and its link", ErrPicture, err)
	}
	return picture, nil
}

// JPEG markers, each of which follows a byte 0xff.
const (
	firstRestart = 0xd0
	startOfImage = 0xd8
	endOfImage   = 0xd9
)

// nextJPEG cuts the next picture from a stream by its own markers. Cameras get multipart boundaries wrong, and
// a reader that waits for the next boundary gives each picture one frame late.
func nextJPEG(r *bufio.Reader) ([]byte, error) {
	var data []byte
	for read := 0; read <= maxPictureBytes; {
		run, err := r.ReadSlice(0xff)
		if read += len(run); data != nil {
			data = append(data, run...)
		}
		if err == bufio.ErrBufferFull { //nolint:errorlint // bufio does not wrap it
			continue
		}
		next, peekErr := r.Peek(1)
		if err != nil {
			return nil, err
		} else if peekErr != nil {
			return nil, peekErr
		}
		switch marker := next[0]; {
		case marker == startOfImage: // which also drops a picture that broke off
			data = []byte{0xff}
		case data == nil, marker == 0xff, marker < 0xc0, marker >= firstRestart && marker < startOfImage:
		case marker == endOfImage:
			return append(data, marker), nil
		default: // a segment, which may hold a thumbnail with markers of its own
			head, err := r.Peek(3)
			if err != nil {
				return nil, err
			}
			segment := make([]byte, 1+int(head[1])<<8+int(head[2]))
			if _, err := io.ReadFull(r, segment); err != nil {
				return nil, err
			}
			data, read = append(data, segment...), read+len(segment)
		}
	}
	return nil, errHuge
}

// deliverAll passes on a stream's pictures until it fails.
func deliverAll(stream io.Reader, to *live) error {
	for r := bufio.NewReaderSize(stream, 64<<10); ; {
		data, err := nextJPEG(r)
		if err != nil {
			return err
		}
		to.deliver(data, 0)
	}
}
