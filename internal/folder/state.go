package folder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/layout"
)

// marks tell a state folder, whoever's it is: the operator's token, a hub's keys, and the audit log of any gate.
var marks = []string{"operator.token", "authority.json", layout.Audit.In("", "head.json")}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, dir+string(filepath.Separator))
}

// outsideState refuses a name that leads into a state folder, or that would make a folder pass for one.
func (f Folder) outsideState(name string) error {
	dir, base := filepath.Split(name)
	root := f.resolve(".")
	// A read follows a link at the end of a name, a write replaces it, and folders are made for the cleaned name.
	for _, path := range []string{f.resolve(name), filepath.Join(f.resolve(dir), base), f.resolve(filepath.Clean(name))} {
		if state := stateAround(path, root); state != "" {
			return fault.New(Outside, "choose another name; the operator can give --files a folder apart from the state folder",
				"%.128q is in the state folder %s, of which tools may use only %s", name, state, layout.Files)
		}
		if slices.ContainsFunc(marks, func(mark string) bool {
			return strings.HasSuffix(strings.ToLower(path), string(filepath.Separator)+mark)
		}) {
			return fault.New(Outside, "choose another name", "%.128q is a name that only a state folder may hold", name)
		}
	}
	return nil
}

// resolve gives the path that a name leads to, through the links of as much of it as exists.
func (f Folder) resolve(name string) string {
	path, _ := filepath.Abs(string(f)) // without a working directory it cannot be opened either
	for part := range strings.SplitSeq("./"+filepath.ToSlash(name), "/") {
		path = filepath.Join(path, part)
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	return path
}

// stateAround gives the state folder that a resolved path is in, or "". The operator may have put the tools' root in a folder of
// their own there.
func stateAround(path, root string) string {
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		holds := func(mark string) bool {
			_, err := os.Lstat(filepath.Join(dir, mark))
			return err == nil
		}
		if slices.ContainsFunc(marks, holds) {
			if name := filepath.Base(path); name == string(layout.Files) || within(root, path) && !layout.Private(name) {
				return ""
			}
			return dir
		}
	}
	return ""
}
