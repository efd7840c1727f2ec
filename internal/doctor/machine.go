package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mavgate/internal/audit"
	"mavgate/internal/config"
	"mavgate/internal/layout"
	"mavgate/internal/llm"
	"mavgate/internal/statedir"
	"mavgate/internal/token"
	"mavgate/internal/tools"
)

func (r *report) folder(dir statedir.Dir) {
	const check = "state folder"
	before := len(r.findings)
	if err := writable(string(dir)); err != nil {
		r.add(check, tools.Failing, "free some space, mend its permissions, or choose another with --state-dir", "%s cannot be written, so every command but hold, land and return would be refused: %v", dir, err)
	}
	info, err := os.Stat(string(dir))
	if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o022 != 0 {
		r.add(check, tools.Warning, "run chmod 700 on it", "other users can write to %s, and so could replace its tokens", dir)
	}
	if _, err := (token.Store{Dir: dir}).Load(); err != nil && info != nil && info.IsDir() {
		r.add(check, tools.Failing, "until then the daemon admits nobody to /mcp", "%v", err)
	}
	if log, err := audit.Verify(layout.Audit.In(string(dir))); err == nil && !log.Intact {
		r.add(check, tools.Warning, "mavgate audit verify says where", "the audit log in %s has been altered or damaged", dir)
	}
	if len(r.findings) == before {
		r.add(check, tools.Fine, "", "%s can be written", dir)
	}
}

// writable syncs a scratch file in dir, or where dir would be made.
func writable(dir string) error {
	for {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			break
		}
		dir = filepath.Dir(dir)
	}
	f, err := os.CreateTemp(dir, ".doctor-")
	if err != nil {
		return err
	}
	const room = 1 << 20
	_, err = f.Write(make([]byte, room))
	return errors.Join(err, f.Sync(), f.Close(), os.Remove(f.Name()))
}

// providers looks at the keys, and sends them nowhere.
func (r *report) providers(model llm.Config, getenv func(string) string) {
	const check = "provider keys"
	var set, unset []string
	for _, p := range llm.Providers() {
		switch {
		case p.Key(getenv) != "":
			set = append(set, p.Name)
		case p.NeedsKey:
			unset = append(unset, p.KeyVariable)
		}
	}
	chosen, _, err := llm.ParseModel(model.Model)
	switch given := err == nil && !strings.HasPrefix(model.Model, config.ReplayPrefix); {
	case given && chosen.NeedsKey && !slices.Contains(set, chosen.Name):
		r.add(check, tools.Failing, "set "+chosen.KeyVariable, "the model is %s, and there is no key for it", model.Model)
	case given && !chosen.NeedsKey:
		r.add(check, tools.Fine, "", "%s needs none", model.Model)
	case len(set) == 0:
		r.add(check, tools.Warning, "for fly and chat with a hosted model, set one of "+strings.Join(unset, ", "), "none is set; MCP hosts and local models need none")
	default:
		r.add(check, tools.Fine, "", "set, and not tried, for %s", strings.Join(set, ", "))
	}
}
