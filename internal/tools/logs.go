package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/folder"
	"mavgate/internal/gate"
)

var _ = toolset("logs", listLogs, downloadLog, eraseLogs, streamLog)

// listingPageLength is the most logs, files or items in one result.
const listingPageLength = 100

// listingPage gives the page that begins at an offset, and the offset of the next if there is one.
func listingPage[T any](all []T, offset int) (page []T, next *int, err error) {
	if offset < 0 || offset > 0 && offset >= len(all) {
		return nil, nil, fault.New(fault.BadArguments, "leave offset out, or give the last result's next_offset", "offset is %d, and there are %d entries", offset, len(all))
	}
	end := min(offset+listingPageLength, len(all))
	return all[offset:end], when(end < len(all), end), nil
}

// destinationArgs say where in the files folder something is saved.
type destinationArgs struct {
	File      string `json:"file,omitempty" jsonschema:"a name in mavgate's files folder"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

// usable refuses a name before any work is done for it.
func (a destinationArgs) usable(c *invocation) error {
	switch {
	case a.Overwrite && c.ReadScope:
		return fault.New("caller.scope", "choose a name that is free", "replacing a file needs the control scope, and your token only reads")
	case a.File == "":
		return nil
	}
	return c.catalog.files.Vacant(a.File, a.Overwrite)
}

func (a destinationArgs) or(c *invocation, name string) gate.Destination {
	return gate.Destination{Folder: c.catalog.files, Name: cmp.Or(a.File, name), Overwrite: a.Overwrite, Progress: c.Progress}
}

// logName is where a log goes unless the caller says otherwise.
func logName(c *invocation, label string) string {
	s, extension := c.view.Snapshot(), ".bin"
	if s.Identity.Firmware == "px4" {
		extension = ".ulg"
	}
	return "logs/" + folder.Plain(s.ID+"-"+label+extension)
}

const logTimeLayout = "20060102T150405Z"

type logEntry struct {
	ID   int     `json:"log_id"`
	Size int64   `json:"size_bytes"`
	Time *string `json:"time_utc"`
}

func logEntryOf(e gate.LogEntry) logEntry {
	return logEntry{ID: e.ID, Size: e.Size, Time: when(!e.Time.IsZero(), e.Time.Format(time.RFC3339))}
}

type listLogsArgs struct {
	Offset int `json:"offset,omitempty"`
}

type logList struct {
	Count int        `json:"count"`
	Logs  []logEntry `json:"logs"`
	Next  *int       `json:"next_offset,omitempty"`
}

var listLogs = job(spec{Name: "list_logs", Keywords: "flight log files entries ulog dataflash blackbox recorded",
	Description: "List the flight logs stored on the autopilot, newest first, 100 at a time. Needs a disarmed vehicle. " +
		"A log_id changes when older logs are deleted. download_log fetches one."},
	func(ctx context.Context, c *invocation, a listLogsArgs) (logList, error) {
		logs, err := c.view.Logs(ctx)
		if err != nil {
			return logList{}, err
		}
		slices.SortStableFunc(logs, gate.NewestLogFirst)
		page, next, err := listingPage(logs, a.Offset)
		list := logList{Count: len(logs), Logs: []logEntry{}, Next: next}
		for _, e := range page {
			list.Logs = append(list.Logs, logEntryOf(e))
		}
		return list, err
	})

type downloadLogArgs struct {
	ID *int `json:"log_id,omitempty" jsonschema:"from list_logs; the newest if left out"`
	destinationArgs
}

type savedLog struct {
	File string `json:"file"`
	logEntry
	Resumed int64 `json:"resumed_from_bytes"`
}

var downloadLog = job(spec{Name: "download_log", Keywords: "fetch save get last flight ulog dataflash bin resume",
	Description: "Download one flight log from the autopilot into mavgate's files folder. Needs a disarmed vehicle, and stops at arming. " +
		"A megabyte takes about 5 minutes on a telemetry radio, so it may give a job_id for get_job. After a failure or cancel_job, the same call goes on where it stopped."},
	func(ctx context.Context, c *invocation, a downloadLogArgs) (savedLog, error) {
		if err := a.usable(c); err != nil {
			return savedLog{}, err
		}
		log, got, err := c.view.DownloadLog(ctx, a.ID, func(e gate.LogEntry) gate.Destination {
			if e.Time.IsZero() {
				return a.or(c, logName(c, fmt.Sprintf("%d-%d", e.ID, e.Size)))
			}
			return a.or(c, logName(c, fmt.Sprintf("%s-%d", e.Time.Format(logTimeLayout), e.Size)))
		})
		return savedLog{File: got.Name, logEntry: logEntryOf(log), Resumed: got.Resumed}, err
	})

type logsErased struct {
	Count int `json:"logs_erased"`
}

var eraseLogs = job(spec{Name: "erase_logs", Tier: action.Critical, Idempotent: true, Keywords: "delete remove clear all flight log files free space card",
	Description: "Delete EVERY flight log on the autopilot, for good. Needs a disarmed vehicle and the operator's approval. May give a job_id for get_job."},
	func(ctx context.Context, c *invocation, _ none) (logsErased, error) {
		outcome, err := c.do(ctx, action.EraseLogs{})
		count, _ := outcome.Value.(int)
		return logsErased{Count: count}, err
	})

type streamLogArgs struct {
	Seconds float64 `json:"duration_s" jsonschema:"1 to 7200"`
	destinationArgs
}

func (a streamLogArgs) check() error {
	if !(a.Seconds >= 1 && a.Seconds <= 7200) {
		return fault.New(fault.BadArguments, "give duration_s from 1 to 7200", "duration_s is %g", a.Seconds)
	}
	return nil
}

type streamedLog struct {
	File string `json:"file"`
	Size int64  `json:"size_bytes"`
	Lost int    `json:"pieces_lost"`
}

var streamLog = job(spec{Name: "stream_log", Tier: action.Fly, Keywords: "live log streaming start stop record ulog remote logging",
	Description: "Record the autopilot's log into mavgate's files folder as it is written, for duration_s or until cancel_job, which saves it too. " +
		"Start it while disarmed; it gives a job_id, and you can fly meanwhile. Needs Wi-Fi, Ethernet or USB: it stops if telemetry suffers."},
	func(ctx context.Context, c *invocation, a streamLogArgs) (streamedLog, error) {
		to := a.or(c, logName(c, time.Now().UTC().Format(logTimeLayout)+"-stream"))
		if err := a.usable(c); err != nil {
			return streamedLog{}, err
		}
		draft, err := to.Folder.Draft(to.Name, rand.Text(), gate.MaxStreamedLog, to.Overwrite)
		if err != nil {
			return streamedLog{}, err
		}
		outcome, err := c.do(ctx, action.StreamLog{Seconds: a.Seconds, To: draft})
		got, _ := outcome.Value.(gate.StreamedLog)
		saved := streamedLog{File: to.Name, Size: got.Bytes, Lost: got.Lost}
		switch {
		case got.Bytes == 0:
			draft.Discard()
			return saved, cmp.Or[error](err, fault.New(fault.NoEffect, "fly while it streams; ArduCopter needs a reboot after LOG_BACKEND_TYPE is changed",
				"the autopilot sent no log; ArduCopter writes one only while armed, unless LOG_DISARMED is set"))
		case err == nil:
			return saved, draft.Commit()
		}
		// The last seconds before a link was lost are worth keeping, under a name that says what they are.
		extension := path.Ext(to.Name)
		saved.File = strings.TrimSuffix(to.Name, extension) + ".cut-short" + extension
		if draft.CommitAs(saved.File) != nil {
			return saved, err
		}
		return saved, partly(err, saved)
	})
