package textfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace writes path in one step, with mode 0600, so that no reader sees half of it. With durable, it is on the disk first.
func Replace(path string, data []byte, durable bool) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if _, err = f.Write(data); err == nil && durable {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
