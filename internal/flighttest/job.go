package flighttest

import "encoding/json"

// mostJobWaits bounds a job at about two hours.
const mostJobWaits = 240

// Ended follows the result of a tool that may have started a job, and gives the tool's own result or failure.
func (p *Pilot) Ended(r Result) Result {
	p.T.Helper()
	id, isJob := r.Get("job_id").(string)
	if !isJob {
		return r
	}
	for i := 0; r.Get("status") == "running" && i < mostJobWaits; i++ {
		r = p.Try("get_job", `{"job_id": %q}`, id)
	}
	if r.IsError {
		return r
	}
	object, done := r.Get("result").(map[string]any)
	if !done {
		p.T.Fatalf("the job did not end: %s", r.Text)
	}
	text, err := json.Marshal(object)
	p.must(err)
	return Result{Text: string(text), object: object}
}

// Finish is Ended for a job that must succeed, as in p.Finish(p.Call(...)) or p.Finish(p.Permitted(...)).
func (p *Pilot) Finish(r Result) Result {
	p.T.Helper()
	if r = p.Ended(r); r.IsError {
		p.T.Fatalf("the job failed: %s", r.Text)
	}
	return r
}
