// Package metadata reads the JSON files in which a component describes itself, and words PX4's events with them.
package metadata

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ulikunitz/xz/lzma"
)

// MaxBytes bounds a file, packed or not. PX4's largest, its parameters, unpacks to 0.6 MB.
const MaxBytes = 4 << 20

// Kinds names the files, in the order of COMP_METADATA_TYPE.
var Kinds = []string{"general", "parameters", "commands", "peripherals", "events", "actuators"}

// Unpack gives the JSON of a file that may be compressed with xz.
func Unpack(file []byte) ([]byte, error) {
	const streamHeader, lzma2 = 12, 0x21
	if bytes.HasPrefix(file, []byte("\xfd7zXZ\x00")) {
		// An xz reader would allocate whatever dictionary the header asks for, up to 4 GiB, so the one block is read directly.
		block := file[min(streamHeader, len(file)):]
		if len(block) == 0 || len(block) < 4*(int(block[0])+1) || !bytes.Contains(block[:4*(int(block[0])+1)], []byte{lzma2, 1}) {
			return nil, errors.New("its xz header is damaged")
		}
		r, err := lzma.Reader2Config{DictCap: MaxBytes}.NewReader2(bytes.NewReader(block[4*(int(block[0])+1):]))
		if err == nil {
			file, err = io.ReadAll(io.LimitReader(r, MaxBytes+1))
		}
		if err != nil {
			return nil, fmt.Errorf("it cannot be unpacked: %w", err)
		}
	}
	switch {
	case len(file) > MaxBytes:
		return nil, fmt.Errorf("it holds more than %d bytes", MaxBytes)
	case !json.Valid(file):
		return nil, errors.New("it is not JSON")
	}
	return file, nil
}

// File says where one of a component's files is.
type File struct {
	Kind int    `json:"type"`
	URI  string `json:"uri"`
	CRC  uint32 `json:"fileCrc"`
}

// Files lists what a general file points to.
func Files(general []byte) ([]File, error) {
	var g struct {
		Files []File `json:"metadataTypes"`
	}
	err := json.Unmarshal(general, &g)
	return g.Files, err
}

// Path is the file's path on the vehicle, or "" for one that is kept on the web.
func (f File) Path() string {
	path, onboard := strings.CutPrefix(f.URI, "mftp://")
	if !onboard {
		return ""
	}
	if _, rest, named := strings.Cut(path, "]"); named && strings.HasPrefix(path, "[;comp=") {
		return rest
	}
	return path
}
