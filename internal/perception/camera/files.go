package camera

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mavgate/internal/perception/vision"
	"mavgate/internal/textfile"
)

// files gives one file, or a folder's in turn. It reads at each capture, so another program may replace them.
type files struct {
	path  string
	taken atomic.Uint64
}

func (f *files) list() (paths []string, err error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return nil, fmt.Errorf("%w: %w; give --camera a picture, a folder of them, a URL or a device", ErrDropped, err)
	}
	if !info.IsDir() {
		return []string{f.path}, nil
	}
	entries, err := os.ReadDir(f.path)
	for _, e := range entries {
		if name := strings.ToLower(e.Name()); name[0] != '.' && slices.Contains([]string{".jpg", ".jpeg", ".png"}, filepath.Ext(name)) {
			paths = append(paths, filepath.Join(f.path, e.Name()))
		}
	}
	if err == nil && paths == nil {
		err = fmt.Errorf("%w: %s holds no .jpg, .jpeg or .png file; put some there", ErrDropped, f.path)
	}
	return paths, err
}

func (f *files) Capture(context.Context) (vision.Frame, error) {
	paths, err := f.list()
	if err != nil {
		return vision.Frame{}, err
	}
	path := paths[(f.taken.Add(1)-1)%uint64(len(paths))]
	frame := vision.Frame{Captured: time.Now()}
	data, err := textfile.ReadFile(path, maxPictureBytes)
	switch {
	case errors.Is(err, textfile.ErrTooLarge):
		err = errHuge
	case err == nil:
		frame.Picture, err = decode(data)
	}
	if err != nil {
		return vision.Frame{}, fmt.Errorf("%q: %w", filepath.Base(path), err)
	}
	return frame, nil
}

func (*files) Close() error { return nil }
