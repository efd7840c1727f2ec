package payload

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ulikunitz/xz"

	"mavgate/internal/mavlink"
	"mavgate/internal/state"
)

const (
	// maxDefinition bounds the file, packed and unpacked.
	maxDefinition   = 1 << 20
	maxOptions      = 100
	longestDownload = 15 * time.Second
)

// ftpAddress is the only kind of address that is followed. The download stays on the vehicle's own link.
var ftpAddress = regexp.MustCompile(`^(?:mftp|mavlinkftp)://(?:\[;comp=(\d{1,3})\])?(.+)$`)

// definition is a camera definition file.
type definition struct {
	XMLName    xml.Name  `xml:"mavlinkcamera"`
	Parameters []defined `xml:"parameters>parameter"`
	// source is the address and the version that it was read for.
	source string
}

type defined struct {
	Name        string `xml:"name,attr"`
	Default     string `xml:"default,attr"`
	Min         string `xml:"min,attr"`
	Max         string `xml:"max,attr"`
	ReadOnly    string `xml:"readonly,attr"`
	Description string `xml:"description"`
	Options     []struct {
		choice
		Excludes []string `xml:"exclusions>exclude"`
		Ranges   []struct {
			Parameter string   `xml:"parameter,attr"`
			Condition string   `xml:"condition,attr"`
			Options   []choice `xml:"roption"`
		} `xml:"parameterranges>parameterrange"`
	} `xml:"options>option"`
}

type choice struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

func sourceOf(c camera) string {
	return fmt.Sprint(mavlink.Text(c.info.CamDefinitionUri[:]), " ", c.info.CamDefinitionVersion)
}

func (b *Bay) knownDefinition(c camera) *definition {
	b.mu.Lock()
	defer b.mu.Unlock()
	if d := b.definitions[c.component]; d != nil && d.source == sourceOf(c) {
		return d
	}
	return nil
}

func (b *Bay) definition(ctx context.Context, c camera) (*definition, error) {
	if d := b.knownDefinition(c); d != nil {
		return d, nil
	}
	address := mavlink.Text(c.info.CamDefinitionUri[:])
	match := ftpAddress.FindStringSubmatch(address)
	switch {
	case address == "":
		return nil, errors.New("the camera names no definition file")
	case match == nil:
		return nil, fmt.Errorf("the camera's definition file is at %q, and mavgate follows no address but MAVLink FTP", printable(address))
	}
	from := c.component
	if n, err := strconv.ParseUint(match[1], 10, 8); err == nil && n != anyone {
		from = uint8(n)
	}
	ctx, cancel := context.WithTimeout(ctx, longestDownload)
	defer cancel()
	data, err := b.ReadFile(ctx, from, match[2], maxDefinition)
	if err != nil {
		return nil, fmt.Errorf("the camera's definition file could not be downloaded: %w", err)
	}
	d, err := parseDefinition(data)
	if err != nil {
		return nil, fmt.Errorf("the camera's definition file could not be read: %q", printable(err.Error()))
	}
	d.source = sourceOf(c)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.definitions[c.component] = d
	return d, nil
}

func parseDefinition(data []byte) (*definition, error) {
	if bytes.HasPrefix(data, []byte("\xfd7zXZ")) {
		var err error
		if data, err = unpack(data); err != nil {
			return nil, err
		}
	}
	d := new(definition)
	return d, xml.Unmarshal(data, d)
}

func unpack(packed []byte) ([]byte, error) {
	if !modestXZ(packed) {
		return nil, errors.New("it is packed in a way that needs too much memory")
	}
	r, err := xz.ReaderConfig{SingleStream: true}.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, maxDefinition+1))
	if len(data) > maxDefinition {
		return nil, fmt.Errorf("it unpacks to more than %d bytes", maxDefinition)
	}
	return data, err
}

// modestXZ reports whether no block could name a dictionary above 64 MiB, the most that xz itself chooses. The decoder allocates
// whatever a block names, up to 4 GiB. A block's header is a multiple of four bytes long, starts at one, and ends in its checksum.
func modestXZ(packed []byte) bool {
	const lzma2, largest = "\x21\x01", 28
	for at := 0; at+4 <= len(packed); at += 4 {
		size := int(packed[at]) * 4
		if at+size+4 > len(packed) || size == 0 || crc32.ChecksumIEEE(packed[at:at+size]) != binary.LittleEndian.Uint32(packed[at+size:]) {
			continue
		}
		for rest := packed[at : at+size]; len(rest) > len(lzma2); rest = rest[1:] {
			if string(rest[:len(lzma2)]) == lzma2 && rest[len(lzma2)] > largest {
				return false
			}
		}
	}
	return true
}

func decimal(s string) *float64 {
	v, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	if err != nil || math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// equal allows for a file that spells a float with more digits than the camera keeps.
func equal(a, b *float64) bool {
	return a != nil && b != nil && (*a == *b || *a != math.Trunc(*a) && float32(*a) == float32(*b))
}

func optionsOf(choices []choice) (options []state.CameraOption) {
	for _, c := range choices[:min(len(choices), maxOptions)] {
		if v := decimal(c.Value); v != nil {
			options = append(options, state.CameraOption{Name: printable(c.Name), Value: *v})
		}
	}
	return options
}

func (d *definition) find(name string) defined {
	if i := slices.IndexFunc(d.Parameters, func(p defined) bool { return p.Name == name }); i >= 0 {
		return d.Parameters[i]
	}
	return defined{}
}

// explain adds what the file says of each setting, and then what the present values do to the others.
func (d *definition) explain(settings []state.CameraSetting) {
	byName := map[string]*state.CameraSetting{}
	for i := range settings {
		s := &settings[i]
		p := d.find(s.Name)
		var choices []choice
		for _, o := range p.Options {
			choices = append(choices, o.choice)
		}
		s.Description, s.ReadOnly, s.Min, s.Max, s.Options = printable(p.Description), p.ReadOnly == "1", decimal(p.Min), decimal(p.Max), optionsOf(choices)
		byName[s.Name] = s
	}
	for i := range settings {
		s := &settings[i]
		p := d.find(s.Name)
		for _, o := range p.Options {
			if !equal(decimal(o.Value), s.Value) {
				continue
			}
			s.Option = printable(o.Name)
			for _, name := range o.Excludes {
				if other := byName[strings.TrimSpace(name)]; other != nil {
					other.ExcludedBy = s.Name
				}
			}
			for _, r := range o.Ranges {
				// A range with a condition is left to the camera to enforce.
				if other := byName[r.Parameter]; other != nil && r.Condition == "" {
					other.Options = optionsOf(r.Options)
				}
			}
		}
	}
}

// differs reports whether a setting that can be written is not at its default.
func (d *definition) differs(s state.CameraSetting) bool {
	p := d.find(s.Name)
	return decimal(p.Default) != nil && p.ReadOnly != "1" && !equal(decimal(p.Default), s.Value)
}
