package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"mavgate/internal/spell"
)

const (
	fileVersion  = 1
	maxFileBytes = 64 << 10
)

type document struct {
	Version int `toml:"version"`
	Options
}

// readFile reads the file at path, or the user's own when path is empty.
func readFile(path string) (source, error) {
	named := path != ""
	if dir, err := os.UserConfigDir(); !named && err == nil {
		path = filepath.Join(dir, "mavgate", "config.toml")
	}
	src := source{name: func(flag string) string {
		return strings.ReplaceAll(strings.TrimPrefix(flag, "sim-"), "-", "_") + " in " + path
	}}
	data, err := readAtMost(path, maxFileBytes)
	if !named && errors.Is(err, fs.ErrNotExist) {
		return src, nil
	}
	if err != nil {
		return src, fmt.Errorf("cannot read the settings: %w; name a TOML file with --config", err)
	}
	if src.Options, err = decode(data); err != nil {
		return src, fmt.Errorf("%s: %w", path, err)
	}
	// Hosts start mavgate in a folder of their own choosing.
	files := []*string{src.SigningKeyFile, src.Geofence, src.LocalFence, src.TLSCert, src.TLSKey, src.Places, src.Files}
	for _, a := range areas {
		if a.paths != nil {
			files = append(files, a.paths(&src.Options)...)
		}
	}
	for _, file := range files {
		if file != nil && !filepath.IsAbs(*file) {
			*file = filepath.Join(filepath.Dir(path), *file)
		}
	}
	return src, nil
}

func decode(data []byte) (Options, error) {
	var doc document
	text := strings.TrimPrefix(string(data), "\ufeff") // some Windows editors add the mark
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(&doc)
	switch {
	case doc.Version > fileVersion:
		return doc.Options, fmt.Errorf("it has version %d and this mavgate reads version %d; upgrade mavgate", doc.Version, fileVersion)
	case err != nil:
		return doc.Options, explain(err)
	case doc.Version != fileVersion:
		return doc.Options, fmt.Errorf("it does not give its format; start it with the line: version = %d", fileVersion)
	}
	return doc.Options, nil
}

// explain words a decoding error by line and key.
func explain(err error) error {
	keys := fileKeys(reflect.TypeFor[document](), "")
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		first := unknown.Errors[0]
		line, _ := first.Position()
		key := strings.Join(first.Key(), ".")
		return fmt.Errorf("line %d: unknown key %q; the nearest valid key is %q", line, key, nearestKey(key, keys))
	}
	bad, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return fmt.Errorf("%w; mend the TOML", err)
	}
	line, _ := bad.Position()
	key := strings.Join(bad.Key(), ".")
	if want, ok := keys[key]; ok {
		return fmt.Errorf("line %d: %s takes %s, once", line, key, want)
	}
	return fmt.Errorf("line %d: %w; mend the TOML", line, err)
}

// nearestKey also recognises a key that stands in the wrong table.
func nearestKey(key string, keys map[string]string) string {
	leaf := func(k string) string { return k[strings.LastIndex(k, ".")+1:] }
	byLeaf := map[string]string{}
	for k := range keys {
		// A vehicle's table repeats some keys of the whole file.
		const own = "vehicle."
		if _, twice := byLeaf[leaf(k)]; !twice || strings.HasPrefix(k, own) == strings.HasPrefix(key, own) {
			byLeaf[leaf(k)] = k
		}
	}
	return byLeaf[spell.Nearest(leaf(key), slices.Sorted(maps.Keys(byLeaf)))]
}

var kinds = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Uint64: "a whole number from 0 up",
	reflect.Float64: "a number", reflect.String: "text in quotes", reflect.Slice: `a list such as ["a", "b"]`,
	reflect.Struct: "a table",
}

// fileKeys gives each key of t, with what it takes.
func fileKeys(t reflect.Type, prefix string) map[string]string {
	keys := map[string]string{}
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue
		}
		key, typ := prefix+field.Tag.Get("toml"), field.Type
		if typ.Kind() == reflect.Pointer {
			typ = typ.Elem()
		}
		keys[key] = kinds[typ.Kind()]
		if typ.Kind() == reflect.Slice && typ.Elem().Kind() == reflect.Struct {
			keys[key], typ = "tables, each begun with [["+key+"]]", typ.Elem()
		}
		if typ.Kind() == reflect.Struct {
			maps.Copy(keys, fileKeys(typ, key+"."))
		}
	}
	return keys
}
