package ftp

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"mavgate/internal/fault"
	"mavgate/internal/mavlink/mav"
)

// Paths here begin with a slash. Each change is shown by a listing or a checksum afterwards.

// draftSuffix ends the name of an upload until it is whole, so that no firmware runs half a script.
const draftSuffix = ".part"

// Stat finds a path in its directory. A card's FAT ignores case.
func (c *Client) Stat(ctx context.Context, name string) (Entry, error) {
	entries, more, err := c.List(ctx, path.Dir(name))
	if err != nil {
		return Entry{}, err
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		if i := slices.IndexFunc(entries, func(e Entry) bool { return same(e.Name, path.Base(name)) }); i >= 0 {
			return entries[i], nil
		}
	}
	if more {
		return Entry{}, fault.New(TooLarge, "use another directory", "%q has more than %d entries, too many to look through", path.Dir(name), MaxEntries)
	}
	return Entry{}, fault.New(Missing, "call list_vehicle_files to see what is there", "the vehicle has no %q", name)
}

// find is Stat for which absence is no failure.
func (c *Client) find(ctx context.Context, name string) (e Entry, exists bool, err error) {
	if e, err = c.Stat(ctx, name); fault.Is(err, Missing) {
		return e, false, nil
	}
	return e, err == nil, err
}

// change sends a request, and then looks whether a path is there or gone, which also covers for a lost answer.
func (c *Client) change(ctx context.Context, what string, shows string, there bool, opcode uint8, paths ...string) error {
	_, err := c.do(ctx, what, 0, opcode, paths...)
	e, exists, lookErr := c.find(ctx, shows)
	switch refused := err != nil && !fault.Is(err, fault.NoAnswer); {
	case refused && !fault.Is(err, fault.LinkLost) && ctx.Err() == nil:
		return err
	case lookErr != nil:
		return fault.Unknown(fault.From(lookErr).Rule, "%s was asked for, and then %v", what, lookErr)
	case there == (exists && (there || e.Name == path.Base(shows))):
		return nil
	case err != nil:
		return err
	}
	return fault.New(fault.NoEffect, "call list_vehicle_files to see what is there", "the vehicle acknowledged %s, and its listing does not show it", what)
}

// MakeDirectory makes one, whose parent exists, unless it is there already.
func (c *Client) MakeDirectory(ctx context.Context, name string) error {
	e, exists, err := c.find(ctx, name)
	switch {
	case err != nil || exists && e.Directory:
		return err
	case exists:
		return fault.New(Exists, "choose another path", "%q is a file on the vehicle", name)
	}
	return c.change(ctx, fmt.Sprintf("making %q", name), name, true, mav.MAV_FTP_OPCODE_CREATEDIRECTORY, name)
}

// Remove deletes a file, or an empty directory.
func (c *Client) Remove(ctx context.Context, name string) error {
	e, err := c.Stat(ctx, name)
	if err != nil {
		return err
	}
	opcode := uint8(mav.MAV_FTP_OPCODE_REMOVEFILE)
	if e.Directory {
		inside, _, err := c.List(ctx, name)
		if err != nil {
			return err
		} else if len(inside) > 0 {
			return fault.New(Failed, "remove what is in it first", "the directory %q is not empty", name)
		}
		opcode = mav.MAV_FTP_OPCODE_REMOVEDIRECTORY
	}
	return c.change(ctx, fmt.Sprintf("removing %q", name), name, false, opcode, name)
}

// Rename moves a file or a directory. It never replaces, which some file systems would.
func (c *Client) Rename(ctx context.Context, from, to string) error {
	if _, err := c.Stat(ctx, from); err != nil {
		return err
	}
	if _, exists, err := c.find(ctx, to); err != nil {
		return err
	} else if exists {
		return fault.New(Exists, "choose another path, or remove that first", "the vehicle already has %q", to)
	}
	return c.change(ctx, fmt.Sprintf("renaming %q", from), to, true, mav.MAV_FTP_OPCODE_RENAME, from, to)
}

// Verify compares a file with a checksum, and reports false if the component cannot work one out.
func (c *Client) Verify(ctx context.Context, name string, size int64, want Sum) (verified bool, err error) {
	got, err := c.Checksum(ctx, name, size)
	switch {
	case fault.Is(err, fault.Unsupported):
		return false, nil
	case err == nil && got != want:
		return false, fault.New(Damaged, "repeat the call; for a log that is still being written, use download_log",
			"the vehicle's checksum of %q is %08x, and that of the bytes transferred is %08x", name, uint32(got), uint32(want))
	}
	return err == nil, err
}

// Put uploads a file under a draft's name, checks it, and only then puts it in place.
// ArduPilot's @ files are no files: they are written directly, and cannot be checked.
func (c *Client) Put(ctx context.Context, name string, data []byte, overwrite bool, progress func(done int64)) (verified bool, err error) {
	if strings.HasPrefix(name, "/@") {
		return false, c.Write(ctx, name, data, progress)
	}
	draft := name + draftSuffix
	if _, err := about(mav.MAV_FTP_OPCODE_RENAME, draft, name); err != nil {
		return false, err
	}
	old, exists, err := c.find(ctx, name)
	switch {
	case err != nil:
		return false, err
	case exists && (old.Directory || !overwrite):
		return false, fault.New(Exists, "choose another path; overwrite=true replaces a file", "the vehicle already has %q", name)
	}
	var sum Sum
	_, _ = sum.Write(data)
	if err = c.Write(ctx, draft, data, progress); err == nil {
		verified, err = c.Verify(ctx, draft, int64(len(data)), sum)
	}
	switch {
	case fault.Is(err, Missing):
		return false, fault.New(Missing, "call make_vehicle_directory first", "the vehicle has no directory %q", path.Dir(name))
	case err != nil:
		return false, fault.From(err).Adding("%q is as it was, and a part of the upload may be left as %q", name, draft)
	case exists:
		err = c.Remove(ctx, name) // FAT does not rename over a file
	}
	if err == nil {
		err = c.Rename(ctx, draft, name)
	}
	if err != nil {
		return false, fault.From(err).Adding("the whole upload is on the vehicle as %q, and %q may be gone", draft, name)
	}
	return verified, nil
}
