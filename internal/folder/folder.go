// Package folder is the one folder that tools may read and write. No name, and no symbolic link, leads out of it,
// nor into a state folder that it holds.
package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"mavgate/internal/fault"
)

// The rule ids of this package's failures.
const (
	Outside = "file.outside"
	Missing = "file.missing"
	Exists  = "file.exists"
	Failed  = "file.failed"
)

// Unfinished ends the name of a file that is not whole yet.
const Unfinished = ".part"

// maxListed bounds a listing.
const maxListed = 1000

// Folder is its path. It is made at the first use.
type Folder string

func (f Folder) root() (*os.Root, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(string(f))
}

// Check refuses a name that is not a plain path inside the folder.
func (f Folder) Check(name string) error {
	if filepath.IsLocal(name) && !strings.ContainsFunc(name, unicode.IsControl) && !strings.Contains(name, `\`) {
		if strings.HasSuffix(strings.ToLower(name), Unfinished) {
			return fault.New(Outside, "choose another name", "%.128q ends in %s, which marks a file that is not whole", name, Unfinished)
		}
		return f.outsideState(name)
	}
	return fault.New(Outside, fmt.Sprintf("give a name inside the files folder, %s; only the operator can put files there or change it", f),
		"%.128q is not a name inside the files folder", name)
}

// Read gives a regular file of at most limit bytes.
func (f Folder) Read(name string, limit int64) (data []byte, err error) {
	err = f.within(name, func(root *os.Root) error {
		// Opening a named pipe would wait for ever.
		if info, err := root.Stat(name); err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		file, err := root.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if data, err = io.ReadAll(io.LimitReader(file, limit+1)); err == nil && int64(len(data)) > limit {
			return fmt.Errorf("it is larger than the limit of %d bytes", limit)
		}
		return err
	})
	return data, err
}

// Write stores a file whole or not at all.
func (f Folder) Write(name string, data []byte, overwrite bool) error {
	d, err := f.Draft(name, rand.Text(), int64(len(data)), overwrite)
	if err != nil {
		return err
	}
	if _, err = d.Write(data); err == nil {
		err = d.Commit()
	}
	if err != nil {
		d.Discard()
	}
	return err
}

// List names the whole files in the folder and below it, up to a thousand.
func (f Folder) List() (names []string, err error) {
	err = f.within(".", func(root *os.Root) error {
		top := f.resolve(".")
		return fs.WalkDir(root.FS(), ".", func(path string, d fs.DirEntry, err error) error {
			if err == nil && stateAround(filepath.Join(top, path), top) != "" {
				if d.IsDir() {
					return fs.SkipDir
				}
				return nil
			}
			if err == nil && d.Type().IsRegular() && !strings.HasSuffix(path, Unfinished) {
				if names = append(names, path); len(names) == maxListed {
					return fs.SkipAll
				}
			}
			return err
		})
	})
	return names, err
}

func (f Folder) within(name string, work func(*os.Root) error) error {
	if err := f.Check(name); err != nil {
		return err
	}
	root, err := f.root()
	if err == nil {
		defer root.Close()
		err = work(root)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return fault.New(Missing, "call list_files; the operator can put files in "+string(f), "there is no file %.128q in the files folder", name)
	case errors.Is(err, fs.ErrExist):
		return fault.New(Exists, "choose another name, or add overwrite=true", "%.128q is already in the files folder", name)
	}
	return fault.New(Failed, "tell the operator, who can look in "+string(f), "%.128q cannot be used: %v", name, err)
}
