package folder

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mavgate/internal/fault"
)

const (
	// Full is the rule id for a download that the folder has no room for.
	Full = "file.full"
	// Writing stops when the folder holds this many bytes or files.
	maxBytes, maxFiles = 8 << 30, 10000
)

// Draft is a file that is being written. It gets its name only once it is whole.
type Draft struct {
	folder     Folder
	name, path string
	overwrite  bool
	file       *os.File
	buffer     *bufio.Writer
}

// Vacant refuses a name that could not be written, so that long work need not begin.
func (f Folder) Vacant(name string, overwrite bool) error {
	return f.within(name, func(root *os.Root) error { return vacant(root, name, overwrite) })
}

func vacant(root *os.Root, name string, overwrite bool) error {
	switch info, err := root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("it is a folder")
	case !overwrite:
		return fs.ErrExist
	}
	return nil
}

// Draft opens the draft of a file of about this size, with what an earlier try at the same source left in it.
func (f Folder) Draft(name, source string, size int64, overwrite bool) (*Draft, error) {
	d := &Draft{folder: f, name: name, overwrite: overwrite, path: fmt.Sprintf("%s.%.4x%s", name, sha256.Sum256([]byte(source)), Unfinished)}
	var bytes, files int64
	err := f.within(name, func(root *os.Root) (err error) {
		if err = vacant(root, name, overwrite); err != nil {
			return err
		}
		if bytes, files = usage(root, d.path); bytes+size > maxBytes || files >= maxFiles {
			return nil
		}
		if err = root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		if info, err := root.Lstat(d.path); err == nil && !info.Mode().IsRegular() {
			return errors.New("its draft is not a regular file")
		}
		d.file, err = root.OpenFile(d.path, os.O_RDWR|os.O_CREATE, 0o600)
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case d.file == nil:
		return nil, fault.New(Full, "the operator must take files out of "+string(f),
			"the files folder holds %d bytes in %d files, and %d more would pass its limit of %d bytes or %d files", bytes, files, size, int64(maxBytes), maxFiles)
	}
	d.buffer = bufio.NewWriterSize(d.file, 32<<10)
	return d, nil
}

func usage(root *os.Root, except string) (bytes, files int64) {
	_ = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && path != filepath.ToSlash(except) {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
			if files++; files >= maxFiles {
				return fs.SkipAll
			}
		}
		return nil // what cannot be read is not ours to count
	})
	return bytes, files
}

// Held reads what the draft holds, up to the last call of Cut.
func (d *Draft) Held() *io.SectionReader {
	var size int64
	if info, err := d.file.Stat(); err == nil {
		size = info.Size()
	}
	return io.NewSectionReader(d.file, 0, size)
}

// Cut drops all beyond a length, and has writing go on from there. It comes before the first Write.
func (d *Draft) Cut(length int64) error {
	d.buffer.Reset(d.file)
	_, err := d.file.Seek(length, io.SeekStart)
	return d.failure(errors.Join(err, d.file.Truncate(length)))
}

func (d *Draft) Write(p []byte) (int, error) {
	n, err := d.buffer.Write(p)
	return n, d.failure(err)
}

func (d *Draft) failure(err error) error {
	if err == nil {
		return nil
	}
	return fault.New(Failed, "tell the operator, who can look in "+string(d.folder), "%.128q cannot be written: %v", d.name, err)
}

// Commit gives the file its name.
func (d *Draft) Commit() error { return d.CommitAs(d.name) }

// CommitAs gives the file another name in the same place.
func (d *Draft) CommitAs(name string) error {
	if err := errors.Join(d.buffer.Flush(), d.file.Sync(), d.file.Close()); err != nil {
		return d.failure(err)
	}
	return d.folder.within(name, func(root *os.Root) error {
		if err := vacant(root, name, d.overwrite); err != nil {
			return err
		}
		return replace(root, d.path, name)
	})
}

// replace gives a draft its name. A file of that name may be the operator's, so it is kept as NAME.old1, .old2 and so on.
func replace(root *os.Root, draft, name string) error {
	_, err := root.Lstat(name)
	for n := 1; err == nil; n++ {
		old := fmt.Sprintf("%s.old%d", name, n)
		if _, err = root.Lstat(old); err != nil {
			if err := root.Rename(name, old); err != nil {
				return err
			}
		}
	}
	return root.Rename(draft, name)
}

// Suspend keeps the draft for another try, unless it is empty, and gives its length.
func (d *Draft) Suspend() int64 {
	_ = d.buffer.Flush() // the next try goes by what reached the disk
	size := d.Held().Size()
	if _ = d.file.Close(); size == 0 {
		_ = d.folder.within(".", func(root *os.Root) error { return root.Remove(d.path) })
	}
	return size
}

// Discard deletes the draft.
func (d *Draft) Discard() {
	_ = d.Cut(0)
	d.Suspend()
}

var unplain = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// Plain makes a name for one file, on any system, out of words from elsewhere.
func Plain(words string) string {
	const longest = 80
	name := unplain.ReplaceAllString(words, "_")
	name = strings.Trim(name[max(len(name)-longest, 0):], ".-")
	if !filepath.IsLocal(name) || strings.HasSuffix(strings.ToLower(name), Unfinished) {
		return "_" + name + "_"
	}
	return name
}
