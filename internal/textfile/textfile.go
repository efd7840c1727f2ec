// Package textfile reads text as editors, spreadsheets and ground stations save it.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// ErrTooLarge is the cause when input is over its limit.
var ErrTooLarge = errors.New("too large")

// ReadFile returns the bytes of a regular file of at most limit bytes.
func ReadFile(path string, limit int) ([]byte, error) {
	info, err := os.Stat(path) // before Open, which would wait on a pipe
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%q is a folder, a pipe or a device; name a file", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := ReadAll(f, limit)
	if err != nil {
		return nil, fmt.Errorf("%q: %w", path, err)
	}
	return data, nil
}

// ReadAll is io.ReadAll for at most limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, fmt.Errorf("%w: the limit is %d bytes; leave out what is not needed", ErrTooLarge, limit)
	}
	return data, err
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

// Decode returns data as UTF-8 with \n for line ends and no byte-order mark. It
// reads UTF-8, and UTF-16 with or without a mark. Other text is taken as
// Latin-1, which keeps the numbers of every 8-bit encoding.
func Decode(data []byte) (string, error) {
	var text string
	switch order := utf16Order(data); {
	case order != nil && len(data)%2 != 0:
		return "", errors.New("its UTF-16 text ends in half a character, so it was cut short; save it again")
	case order != nil:
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	case utf8.Valid(data):
		text = string(data)
	default:
		text = latin1(bytes.TrimPrefix(data, []byte("\ufeff")))
	}
	if strings.ContainsRune(text, 0) {
		return "", errors.New("it is not text in UTF-8 or UTF-16; save it as UTF-8 text")
	}
	return strings.TrimSuffix(lineEnds.Replace(text), "\x1a"), nil // DOS ends a file with Ctrl-Z
}

func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}

func latin1(data []byte) string {
	var b strings.Builder
	for _, c := range data {
		b.WriteRune(rune(c))
	}
	return b.String()
}

// Quote shows a piece of a file in a message, escaped and cut short.
func Quote(s string) string {
	const most = 60
	if utf8.RuneCountInString(s) > most {
		return fmt.Sprintf("%.*q…", most, s)
	}
	return fmt.Sprintf("%q", s)
}
