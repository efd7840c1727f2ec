package audit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func fileName(number int) string { return fmt.Sprintf("%06d.jsonl", number) }

// listFiles returns the numbers of the log's files, in order.
func listFiles(dir string) ([]int, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var numbers []int
	for _, e := range entries {
		n, err := strconv.Atoi(strings.TrimSuffix(e.Name(), ".jsonl"))
		if err == nil && n > 0 && e.Name() == fileName(n) {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers, nil
}

// An end is where a log stops.
type end struct {
	head   head
	number int // of the last file; 0 when there is none
	size   int64
	torn   bool
}

// findEnd reads only the ends of files, so a long log opens as fast as a short one.
func findEnd(dir string) (end, error) {
	e := end{head: origin}
	numbers, err := listFiles(dir)
	if err != nil {
		return e, err
	}
	for _, number := range slices.Backward(numbers) {
		tail, size, err := readTail(filepath.Join(dir, fileName(number)))
		if err != nil {
			return e, err
		}
		if e.number == 0 {
			e.number, e.size, e.torn = number, size, size > 0 && tail[len(tail)-1] != '\n'
		}
		for _, line := range slices.Backward(slices.Collect(bytes.Lines(tail))) {
			switch entry, err := parseLine(line); {
			case errors.Is(err, ErrVersion):
				return e, err
			case entry.Seq > 0 && len(entry.Hash) == hashLen:
				e.head = head{entry.Seq, entry.Hash}
				return e, nil
			}
		}
	}
	return e, nil
}

// readTail returns enough of a file for a torn line and a whole one.
func readTail(path string) (tail []byte, size int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, 0, err
	}
	tail = make([]byte, min(info.Size(), 2*maxLine))
	_, err = f.ReadAt(tail, info.Size()-int64(len(tail)))
	return tail, info.Size(), err
}
