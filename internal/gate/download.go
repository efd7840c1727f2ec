package gate

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/folder"
	"mavgate/internal/gate/internal/ftp"
)

const (
	// MaxDownload bounds a log or a file, in bytes.
	MaxDownload = 2 << 30
	// overlapBlocks is how much of an earlier try is fetched again, to see that it was of the same file.
	overlapBlocks = 16
)

// Destination is where in the files folder a download goes.
type Destination struct {
	Folder    folder.Folder
	Name      string
	Overwrite bool
	Progress  Progress
}

// Downloaded is a file that has arrived whole.
type Downloaded struct {
	Name string
	Size int64
	// Resumed is how many bytes an earlier try had brought.
	Resumed int64
	// Verified is set when the vehicle's checksum of the file matches.
	Verified bool
}

var errOtherSource = errors.New("the draft is of another file")

// arrival writes a download into its draft.
type arrival struct {
	Downloaded
	draft    *folder.Draft
	progress Progress
	total    int64
	// overlap is the end of the draft, which has to arrive again.
	overlap []byte
	sum     ftp.Sum
	began   time.Time
}

// open picks up where an earlier try at the same source ended, and gives the offset to fetch from.
func (a *arrival) open(to Destination, source string, size, blockLen int64) (from int64, err error) {
	*a = arrival{Downloaded: Downloaded{Name: to.Name}, progress: to.Progress, total: size, began: time.Now()}
	if a.draft, err = to.Folder.Draft(to.Name, source, size, to.Overwrite); err != nil {
		return 0, err
	}
	held := a.draft.Held()
	a.Resumed = min(held.Size(), size) / blockLen * blockLen
	from = max(a.Resumed-overlapBlocks*blockLen, 0)
	a.Size, a.overlap = from, make([]byte, a.Resumed-from)
	if _, err = io.CopyN(&a.sum, held, from); err == nil {
		_, err = io.ReadFull(held, a.overlap)
	}
	return from, errors.Join(err, a.draft.Cut(a.Resumed))
}

func (a *arrival) Write(p []byte) (int, error) {
	again := min(len(p), len(a.overlap))
	if !bytes.Equal(p[:again], a.overlap[:again]) {
		return 0, errOtherSource
	}
	a.overlap = a.overlap[again:]
	_, _ = a.sum.Write(p)
	before := a.Size
	if a.Size += int64(len(p)); before == 0 || before>>10 != a.Size>>10 {
		a.report()
	}
	_, err := a.draft.Write(p[again:])
	return len(p), err
}

func (a *arrival) report() {
	words := fmt.Sprintf("%d of %d bytes", a.Size, a.total)
	if fresh, took := a.Size-a.Resumed, time.Since(a.began); fresh > 0 && took > time.Second && a.total > a.Size {
		words += fmt.Sprintf(", about %s to go", time.Duration(float64(took)/float64(fresh)*float64(a.total-a.Size)).Round(time.Second))
	}
	a.progress(float64(a.Size), float64(a.total), words)
}

// download runs fetch, which opens the arrival and writes to it. A draft of something else is thrown away and begun again.
func download(fetch func(*arrival) error) (Downloaded, error) {
	for try := 1; ; try++ {
		var a arrival
		err := fetch(&a)
		if err == nil && len(a.overlap) > 0 {
			err = errOtherSource
		}
		switch {
		case a.draft == nil:
			return Downloaded{}, err
		case err == nil:
			return a.Downloaded, a.draft.Commit()
		case errors.Is(err, errOtherSource) || fault.Is(err, ftp.Damaged) || fault.Is(err, ftp.TooLarge):
			if a.draft.Discard(); a.Resumed > 0 && try == 1 {
				continue
			}
			return Downloaded{}, fault.From(err).Adding("nothing was saved")
		}
		if kept := a.draft.Suspend(); kept > 0 {
			err = fault.From(err).Adding("the file is not saved yet; %d of its %d bytes are kept, and the same call goes on from there", kept, a.total)
		}
		return Downloaded{}, err
	}
}
