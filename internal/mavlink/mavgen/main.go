// Command mavgen writes package mav from MAVLink's XML definitions.
//
//	mavgen DEFINITIONS_DIR OUTPUT_DIR
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// roots are the dialects that ArduPilot and PX4 speak. Their includes follow.
var roots = []string{"ardupilotmega.xml", "development.xml"}

// generatedSuffix ends the name of every file that mavgen owns.
const generatedSuffix = ".gen.go"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "mavgen:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: mavgen DEFINITIONS_DIR OUTPUT_DIR")
	}
	dialects, err := load(os.DirFS(args[0]), roots)
	if err != nil {
		return fmt.Errorf("reading the definitions in %s: %w", args[0], err)
	}
	files, err := render(dialects)
	if err != nil {
		return err
	}
	return replace(args[1], files)
}

// replace makes files the only generated files in dir.
func replace(dir string, files map[string][]byte) error {
	old, err := filepath.Glob(filepath.Join(dir, "*"+generatedSuffix))
	if err != nil {
		return err
	}
	for _, path := range old {
		if files[filepath.Base(path)] == nil {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	for name, source := range files {
		if err := os.WriteFile(filepath.Join(dir, name), source, 0o600); err != nil {
			return err
		}
	}
	return nil
}
