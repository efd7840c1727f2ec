package audit

import (
	"bufio"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"sort"
)

// seekStep is how near a search comes to its record before it reads on line by line.
const seekStep = 8 << 10

// LastSeq is the number of the latest good record in dir, or 0. It usually reads a few lines.
func LastSeq(dir string) (seq uint64) {
	numbers, _ := listFiles(dir)
	for _, number := range slices.Backward(numbers) {
		path := filepath.Join(dir, fileName(number))
		for _, tail := range []int64{seekStep / 4, 2 * maxLine} {
			for e := range recordsAt(path, max(sizeOf(path)-tail, 0)) {
				seq = e.Seq
			}
			if seq > 0 {
				return seq
			}
		}
	}
	return 0
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// From yields the good records in dir from the first for which reached holds, which must hold for all later ones too.
// It finds that one by halving, so a long log costs little more than a short one. It is for showing a log that may be
// growing, and passes over whatever it cannot read; [Verify] reports that.
func From(dir string, reached func(Entry) bool) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		numbers, _ := listFiles(dir)
		path := func(i int) string { return filepath.Join(dir, fileName(numbers[i])) }
		beyond := func(path string, offset int64) bool {
			for e := range recordsAt(path, offset) {
				return reached(e)
			}
			return true
		}
		first := max(sort.Search(len(numbers), func(i int) bool { return beyond(path(i), 0) })-1, 0)
		var offset int64
		if first < len(numbers) {
			steps := sort.Search(int(sizeOf(path(first))/seekStep)+1, func(i int) bool { return beyond(path(first), int64(i)*seekStep) })
			offset = int64(max(steps-1, 0)) * seekStep
		}
		for i := first; i < len(numbers); i, offset = i+1, 0 {
			for e := range recordsAt(path(i), offset) {
				if reached(e) && !yield(e) {
					return
				}
			}
		}
	}
}

// recordsAt yields the good records that begin at or after an offset. The rest of a line that began before it is not one.
func recordsAt(path string, offset int64) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		f, err := os.Open(path)
		if err != nil {
			return
		}
		defer f.Close()
		lines := bufio.NewScanner(io.NewSectionReader(f, offset, 1<<62))
		lines.Buffer(nil, maxLine)
		var line []byte
		for lines.Scan() {
			line = append(append(line[:0], lines.Bytes()...), '\n')
			if e, err := parseLine(line); err == nil && !yield(e) {
				return
			}
		}
	}
}
