package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"reflect"
	"time"

	"mavgate/internal/action"
	"mavgate/internal/fault"
	"mavgate/internal/gate"
)

// jobWait is how long a call waits for its job.
const jobWait = 30 * time.Second

// job declares a tool whose work may outlast a call. The call waits for jobWait, and gives the work's result or failure if
// that has come, and otherwise `status: running` with a job_id for get_job and cancel_job.
//
// The work runs on a context of its own, which ends at cancel_job and with the gate. Its cause is then a fault: return it,
// with what was left undone. c.Progress is never nil, and is cheap enough to call for every frame. A new message that
// begins with gate.Prompt ends the wait at once, so that the model can pass it on.
//
// Work that only reads leaves the tier out, and calls methods of c.view:
//
//	job(spec{Name: "download_log"}, func(ctx context.Context, c *invocation, a args) (saved, error) {
//		return c.view.DownloadLog(ctx, a.ID, c.Progress)
//	})
//
// Work that changes the vehicle has its action's tier, and hands that to c.do, which returns when all of it is over.
// The action's sender calls stepAside (gate/long.go), so that the vehicle's queue is free meanwhile:
//
//	job(spec{Name: "upload_file", Tier: action.Configure}, func(ctx context.Context, c *invocation, a args) (uploaded, error) {
//		outcome, err := c.do(ctx, action.Upload{...})
//		...
//	})
//
// A failure that comes after part of the work was done says what with partly(err, report).
func job[A, R any](s spec, work func(context.Context, *invocation, A) (R, error)) *tool {
	s.Tier = cmp.Or(s.Tier, action.Read)
	return &tool{spec: s, args: reflect.TypeFor[A](), result: reflect.TypeFor[R](),
		run: func(ctx context.Context, c *invocation) (any, error) {
			refused := func(err error) error {
				if err != nil && s.Tier != action.Read {
					c.catalog.gate.Refused(c.request(), err)
				}
				return err
			}
			args, err := decode[A](c.Arguments)
			if err != nil {
				return nil, refused(err)
			}
			own := *c
			j, err := kept[jobs](c.catalog).start(&own, func(ctx context.Context) (any, error) {
				result, err := work(ctx, &own, args)
				if !own.gated {
					err = refused(err)
				}
				return result, err
			})
			if err != nil {
				return nil, refused(err)
			}
			if !j.await(ctx, jobWait, c.Progress) {
				c.sent = true // as far as a repeat must assume
				return j.report(), nil
			}
			if c.sent, c.picture = own.sent, own.picture; j.err != nil && s.Tier != action.Read && !own.sent {
				kept[jobs](c.catalog).forget(j) // a refusal was never a job
			}
			return j.result, j.err
		}}
}

// do takes a job's action through the gate, and waits for the end of it. The outcome is good with an error too.
func (c *invocation) do(ctx context.Context, a action.Action) (gate.Outcome, error) {
	request := c.request()
	request.Action = a
	outcome, err := c.catalog.gate.DoLong(ctx, request, c.Progress)
	c.gated, c.sent = true, c.sent || outcome.Sent
	return outcome, err
}

// partialError is a failure with a report of what was done before it, which the caller gets under the key "partial".
type partialError struct {
	error
	report json.RawMessage
}

func (p partialError) Unwrap() error { return p.error }

func partly(err error, report any) error { return partialError{fault.From(err), mustJSON(report)} }
