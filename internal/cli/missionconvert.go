package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"mavgate/internal/geo"
	"mavgate/internal/mission/missionfile"
)

type missionConvertCmd struct {
	File     string   `arg:"" help:"A mission or fence file."`
	Out      string   `arg:"" optional:"" help:"The file to write, in the format of its extension. Default: standard output."`
	To       string   `placeholder:"FORMAT" help:"plan, waypoints, geojson, kml, kmz or csv, whatever the extension."`
	Altitude *float64 `placeholder:"M" help:"Put every waypoint this many metres above the launch point, as for a path drawn on a map."`
	Force    bool     `help:"Replace the file if it exists."`
	jsonFlag
}

type conversion struct {
	Written string   `json:"written,omitempty"`
	Content string   `json:"content,omitempty"`
	Items   int      `json:"item_count"`
	Lost    []string `json:"lost"`
	Notes   []string `json:"notes"`
}

// target is a name with the extension of the format to write.
func (c *missionConvertCmd) target() (string, error) {
	name := c.Out
	if c.To != "" {
		name = "mission." + strings.TrimPrefix(c.To, ".")
	}
	switch {
	case name == "":
		return "", fmt.Errorf("name the file to write, or a format with --to: %s", strings.Join(missionfile.Extensions, ", "))
	case c.To != "" && missionfile.CheckName(name) != nil:
		return "", fmt.Errorf("--to %q is not a format; give one of %s", c.To, strings.Join(missionfile.Extensions, ", "))
	case c.Out == "" && strings.EqualFold(filepath.Ext(name), ".kmz"):
		return "", errors.New("KMZ is not text; name the file to write")
	case c.Altitude != nil && !(*c.Altitude > 0 && geo.Finite(*c.Altitude)):
		return "", fmt.Errorf("--altitude is %g; give metres above the launch point, more than 0", *c.Altitude)
	}
	return name, withRemedy(missionfile.CheckName(name))
}

func (c *missionConvertCmd) Run(e *env) error {
	name, err := c.target()
	if err != nil {
		return usageError{err}
	}
	file, err := readMission(c.File)
	if err != nil {
		return err
	}
	if c.Altitude != nil {
		file = file.AtHeight(geo.AboveHome(*c.Altitude))
	}
	data, lost, err := missionfile.Encode(name, file)
	if err != nil {
		return withRemedy(err)
	}
	done := conversion{Written: c.Out, Items: len(file.Items), Lost: append([]string{}, lost...), Notes: append([]string{}, file.Notes...)}
	text := fmt.Sprintf("Wrote %s: %d items.", c.Out, done.Items)
	if c.Out == "" {
		done.Content, text = string(data), string(data)
	} else if err := writeConverted(c.Out, data, c.Force); err != nil {
		return err
	}
	if !c.JSON {
		for _, text := range file.Notes {
			note(e.stderr, "note: "+text)
		}
		for _, text := range lost {
			note(e.stderr, "this format cannot carry "+text)
		}
	}
	if c.Out == "" && !c.JSON {
		_, err := e.stdout.Write(data) // as it is, since WPL needs its tabs
		return err
	}
	return c.print(e.stdout, done, text)
}

// writeConverted leaves either the whole new file, or what was there.
func writeConverted(path string, data []byte, replace bool) error {
	info, err := os.Lstat(path)
	if exists := err == nil; exists && !info.Mode().IsRegular() {
		return fmt.Errorf("%q is a folder, a link or a device; name a file, or none for standard output", path)
	} else if exists && replace {
		beside := fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
		if err := writeConverted(beside, data, false); err != nil {
			return err
		}
		defer os.Remove(beside) // if the rename fails
		return cmp.Or(os.Chmod(beside, info.Mode().Perm()), os.Rename(beside, path))
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // the user's umask decides, as for any document
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%q exists; choose another name, or add --force to replace it", path)
	}
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
