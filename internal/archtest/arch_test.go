// Package archtest_test holds the architecture and the manual true.
package archtest_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mavgate/internal/sharedtest"
)

// layers lists the packages from the top down. One may import only from the rows below its own, and from its own subtree.
var layers = []string{
	"flighttest cli", "bench doctor", "app proxy", "config console metrics", "flights", "agent planner", "harness", "cluster", "mcpserver", "token", "statedir", "tools",
	"perception fleet", "llm", "mission paramfile", "gate", "safety audit", "action", "folder", "state fault",
	"sim", "airspace", "fence logsummary", "transport", "mavlink geo textfile spell layout lifetime version sharedtest",
}

// only narrows that for the packages whose independence is the point.
var only = map[string]string{
	"sim":    "mavlink transport geo",
	"safety": "action state fault airspace fence geo",
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(row string) bool { return slices.Contains(strings.Fields(row), pkg) })
}

// eachSource visits the product's files, with the top folder under internal that each is in.
func eachSource(t *testing.T, visit func(path, pkg string, file *ast.File)) {
	t.Helper()
	root, files := filepath.Join(sharedtest.Root(t), "internal"), 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err == nil {
			rel := filepath.ToSlash(strings.TrimPrefix(path, root))[1:]
			pkg, _, _ := strings.Cut(rel, "/")
			visit(rel, pkg, file)
			files++
		}
		return err
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

func TestImportsPointDown(t *testing.T) {
	eachSource(t, func(path, pkg string, file *ast.File) {
		if layerOf(pkg) < 0 {
			t.Errorf("%s is in no layer", path)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			rest, ours := strings.CutPrefix(imported, "mavgate/internal/")
			other, _, _ := strings.Cut(rest, "/")
			if allowed, narrowed := only[pkg]; ours && other != pkg && (layerOf(other) <= layerOf(pkg) || narrowed && !slices.Contains(strings.Fields(allowed), other)) {
				t.Errorf("%s may not import %s", path, imported)
			}
		}
	})
}

func TestOnlyTheGateAndTheSimulatorOpenALink(t *testing.T) {
	openers := map[string]bool{}
	eachSource(t, func(path, pkg string, file *ast.File) {
		for _, spec := range file.Imports {
			if spec.Name != nil && strings.HasSuffix(spec.Path.Value, `/transport"`) {
				t.Errorf("%s renames transport, which would hide it from this test", path)
			}
		}
		ast.Inspect(file, func(n ast.Node) bool {
			if s, ok := n.(*ast.SelectorExpr); ok && s.Sel.Name == "Open" {
				if id, ok := s.X.(*ast.Ident); ok && id.Name == "transport" {
					openers[pkg] = true
				}
			}
			return true
		})
	})
	if len(openers) != 2 || !openers["gate"] || !openers["sim"] {
		t.Errorf("links are opened in %v", openers)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	root := sharedtest.Root(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	toolsets, _ := filepath.Glob(filepath.Join(root, "docs", "toolsets", "*.md"))
	readme, index := filepath.Join(root, "README.md"), filepath.Join(root, "docs", "tools.md")
	pages = append(pages, toolsets...)
	linked := map[string]bool{readme: true}
	for _, page := range append(pages, readme) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllSubmatch(text, -1) {
			to := filepath.Join(filepath.Dir(page), string(m[1]))
			if _, err := os.Stat(to); err != nil {
				t.Errorf("%s: %v", page, err)
			}
			linked[to] = linked[to] || page == readme || page == index && slices.Contains(toolsets, to)
		}
	}
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("neither the README nor the table of toolsets lists %s", page)
		}
	}
}
