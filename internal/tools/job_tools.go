package tools

import (
	"context"
	"time"

	"mavgate/internal/fault"
	"mavgate/internal/gate"
	"mavgate/internal/geo"
)

const jobCancelled = "job.cancelled"

var _ = toolset("jobs", getJob, cancelJob)

type jobReport struct {
	ID      string   `json:"job_id,omitempty"`
	Tool    string   `json:"tool,omitempty"`
	Vehicle string   `json:"vehicle,omitempty"`
	Status  string   `json:"status,omitempty" jsonschema:"running, done, failed or cancelled"`
	Percent *float64 `json:"percent,omitempty"`
	Detail  string   `json:"detail,omitempty"`
	Next    string   `json:"next,omitempty"`
}

func (j *startedJob) report() jobReport {
	r := jobReport{ID: j.id, Tool: j.tool, Vehicle: j.vehicle}
	switch {
	case !j.over():
		done, total, detail := j.standing()
		r.Status, r.Detail, r.Next = "running", detail, "NOT finished: call get_job with this job_id (through call_tool, if it is not in your list); cancel_job stops it"
		if total > 0 {
			r.Percent = new(geo.Round(100*min(done/total, 1), 1))
		}
	case j.err == nil:
		r.Status = "done"
	case fault.Is(j.err, jobCancelled):
		r.Status, r.Detail = "cancelled", j.err.Error()
	default:
		r.Status, r.Detail = "failed", j.err.Error()
	}
	return r
}

type jobAnswer struct {
	jobReport
	Result any         `json:"result,omitempty" jsonschema:"what the tool gives, once it is done"`
	Jobs   []jobReport `json:"jobs,omitzero"`
}

func (j *startedJob) answer() jobAnswer {
	a := jobAnswer{jobReport: j.report()}
	if a.Status == "done" {
		a.Result = j.result
	}
	return a
}

type getJobArgs struct {
	ID      string   `json:"job_id,omitempty" jsonschema:"leave it out to list your jobs"`
	Timeout *float64 `json:"timeout_s,omitempty" jsonschema:"return after this long; at most 30"`
}

var getJob = query(spec{Name: "get_job", AllVehicles: true, Keywords: "progress running download upload calibration status list jobs",
	Description: "Wait up to 30 s for a job (a download, an upload, a calibration ...) that gave status running. status done comes with the tool's result; " +
		"on running, read detail and call again. A job that failed or was cancelled gives its failure. With no job_id, lists your jobs."},
	func(ctx context.Context, c *invocation, a getJobArgs) (jobAnswer, error) {
		if a.ID == "" {
			list := []jobReport{}
			for _, j := range kept[jobs](c.catalog).where(func(j *startedJob) bool { return j.caller == c.Caller }) {
				list = append(list, j.report())
			}
			return jobAnswer{Jobs: list}, nil
		}
		limit, err := waitArgs{Timeout: a.Timeout}.limit()
		if err != nil {
			return jobAnswer{}, err
		}
		j, err := c.ownJob(a.ID)
		if err != nil {
			return jobAnswer{}, err
		}
		if j.view != (gate.View{}) && !c.ReadScope {
			j.view.Attended()
			defer j.view.Attended()
		}
		if j.await(ctx, min(limit, jobWait), c.Progress) && j.err != nil {
			return jobAnswer{}, j.err
		}
		return j.answer(), nil
	})

type cancelJobArgs struct {
	ID string `json:"job_id"`
}

// A caller who may only read must be able to end its own download, so this is no command.
var cancelJob = query(spec{Name: "cancel_job", AllVehicles: true, Idempotent: true, Keywords: "stop abort download upload calibration",
	Description: "Stop a job of yours. What it has already changed stays changed, and detail says what that is. It does not stop a flight: call hold for that."},
	func(ctx context.Context, c *invocation, a cancelJobArgs) (jobAnswer, error) {
		const windUp = 15 * time.Second
		j, err := c.ownJob(a.ID)
		if err != nil {
			return jobAnswer{}, err
		}
		j.cancel(fault.New(jobCancelled, "start it again if it is still wanted", "%s was cancelled", j.tool))
		select {
		case <-j.ended:
		case <-time.After(windUp):
		case <-ctx.Done():
		}
		return j.answer(), nil
	})

func (c *invocation) ownJob(id string) (*startedJob, error) {
	if found := kept[jobs](c.catalog).where(func(j *startedJob) bool { return j.id == id && j.caller == c.Caller }); len(found) > 0 {
		return found[0], nil
	}
	return nil, fault.New("job.unknown", "call get_job with no job_id to list your jobs",
		"you have no job %.40q; the last %d that ended are remembered, and none from before a restart", id, maxEndedJobs)
}
