package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

type slowArgs struct {
	Seconds int  `json:"seconds"`
	Panic   bool `json:"panic,omitempty"`
}

// withSlowJob declares a job that counts seconds.
func withSlowJob(t *testing.T, test func(*testing.T, *Catalog)) {
	declared = append(declared, job(spec{Name: "slow"}, func(ctx context.Context, c *invocation, a slowArgs) (slowArgs, error) {
		for i := range a.Seconds {
			c.Progress(float64(i), float64(a.Seconds), "counting")
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
				return a, partly(context.Cause(ctx), slowArgs{Seconds: i})
			}
		}
		if a.Panic {
			panic("boom")
		}
		return a, nil
	}))
	defer func() { declared = declared[:len(declared)-1] }()
	withCatalog(t, false, test)
}

func jobArgument(started map[string]any) string {
	return fmt.Sprintf(`{"job_id": %q}`, started["job_id"])
}

func TestAJobOutlivesItsCall(t *testing.T) {
	withSlowJob(t, func(t *testing.T, c *Catalog) {
		reports := 0
		r := c.Call(t.Context(), Call{Caller: "test", Name: "slow", Arguments: json.RawMessage(`{"seconds": 5}`), Progress: func(_, _ float64, _ string) { reports++ }})
		if string(r.JSON) != `{"seconds":5}` || reports < 4 {
			t.Errorf("a short job gave %s after %d reports", r.JSON, reports)
		}
		_, started := call(t, c, "slow", `{"seconds": 70}`)
		if _, again := call(t, c, "get_job", jobArgument(started)); again["status"] != "running" || again["percent"].(float64) < 80 || !c.Working() {
			t.Errorf("got %v, then %v", started, again)
		}
		if r := c.Call(t.Context(), Call{Caller: "other", Name: "cancel_job", Arguments: json.RawMessage(jobArgument(started))}); !strings.Contains(string(r.JSON), "job.unknown") {
			t.Errorf("another caller got %s", r.JSON)
		}
		if r, _ := call(t, c, "get_job", jobArgument(started)); !strings.Contains(string(r.JSON), `"status":"done","result":{"seconds":70}`) || c.Working() {
			t.Errorf("got %s", r.JSON)
		}
	})
}

func TestACancelledJobSaysWhatItDid(t *testing.T) {
	withSlowJob(t, func(t *testing.T, c *Catalog) {
		_, started := call(t, c, "slow", `{"seconds": 70}`)
		time.Sleep(time.Second / 2)
		if r, object := call(t, c, "cancel_job", jobArgument(started)); object["status"] != "cancelled" {
			t.Errorf("got %s", r.JSON)
		}
		if r, object := call(t, c, "get_job", jobArgument(started)); object["rule"] != jobCancelled || !strings.Contains(string(r.JSON), `"partial":{"seconds":30}`) {
			t.Errorf("got %s", r.JSON)
		}
		if r, object := call(t, c, "slow", `{"seconds": 0, "panic": true}`); object["rule"] != "internal.error" {
			t.Errorf("got %s", r.JSON)
		}
	})
}

// The jobs that are left running must end with the gate, or the test never does.
func TestJobsAreBounded(t *testing.T) {
	withSlowJob(t, func(t *testing.T, c *Catalog) {
		for range 2 * maxEndedJobs {
			call(t, c, "slow", `{"seconds": 0}`)
		}
		if _, object := call(t, c, "get_job", ""); len(object["jobs"].([]any)) != maxEndedJobs {
			t.Errorf("got %v", object)
		}
		for range maxOwnJobs {
			call(t, c, "slow", `{"seconds": 1000000}`)
		}
		if r, object := call(t, c, "slow", `{"seconds": 1}`); object["rule"] != "job.too_many" {
			t.Errorf("got %s", r.JSON)
		}
	})
}
