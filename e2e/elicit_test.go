//go:build unix

package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const launchJSON = `{"altitude_m":5,"arm":true,"confirm":true}`

func accepting(state any) string {
	return fmt.Sprintf(`,"requestState":%q,"inputResponses":{"approval":{"action":"accept"}}`, state)
}

// person sits at a host that can ask them, and gives the answer that they have been told to.
type person struct {
	*user
	session *mcp.ClientSession
	answers chan string
	asked   output
}

func (u *user) sit(via mcp.Transport, revision string) *person {
	u.Helper()
	p := &person{user: u, answers: make(chan string, 1)}
	client := mcp.NewClient(&mcp.Implementation{Name: "e2e", Version: "1"}, &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Fprintln(&p.asked, req.Params.Message)
			select {
			case answer := <-p.answers:
				return &mcp.ElicitResult{Action: answer}, nil
			default:
				return nil, fmt.Errorf("asked once too often: %s", &p.asked)
			}
		},
	})
	var err error
	p.session, err = client.Connect(u.Context(), via, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	u.must(err)
	u.Cleanup(func() { _ = p.session.Close() })
	return p
}

func (p *person) launch(metres int, answer string) object {
	p.Helper()
	p.answers <- answer
	result, err := p.session.CallTool(p.Context(), &mcp.CallToolParams{
		Name: "takeoff", Arguments: object{"altitude_m": metres, "arm": true, "confirm": true, "request_id": answer},
	})
	p.must(err)
	return result.StructuredContent.(map[string]any)
}

func TestThePersonAtATrustedHostDecides(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		for _, way := range []string{"http", "stdio"} {
			t.Run(revision+" "+way, func(t *testing.T) {
				u := newUser(t)
				_, url := u.serve("--sim", "--approval", "operator", "--trust-elicitation")
				u.asksFor(launch...) // call declares no elicitation
				var via mcp.Transport = &mcp.StreamableClientTransport{Endpoint: url + "/mcp"}
				if way == "stdio" {
					via = &mcp.CommandTransport{Command: u.command("stdio")}
				}
				p := u.sit(via, revision)
				u.expect(p.launch(6, "cancel"), "rule", "approval.required")
				u.expect(p.launch(7, "decline"), "rule", "approval.denied")
				u.expect(u.call("get_telemetry"), "armed", false)
				u.expect(p.launch(8, "accept"), "takeoff_started", true)
				u.contains(p.asked.String(), "6 m", "7 m", "8 m")
				u.contains(u.start("audit", "show").exits(0).stdout.String(), " host ")
			})
		}
	}
}

func TestForgedAndReplayedAcceptsApproveNothing(t *testing.T) {
	u := newUser(t)
	flags := []string{"--sim", "--approval", "operator", "--trust-elicitation"}
	daemon, url := u.serve(flags...)
	id := u.asksFor(launch...)
	pilot, other := u.as(url, u.addToken("pilot", "control")), u.as(url, u.addToken("other", "control"))
	// Each of these is met with a new question.
	ask := func(c caller, arguments, answer string) any {
		t.Helper()
		result := c.exchange("takeoff", arguments, answer)
		u.expect(result, "resultType", "input_required")
		return result.at("requestState")
	}
	ask(pilot, launchJSON, accepting(""))
	ask(pilot, launchJSON, accepting(id))
	ask(other, launchJSON, accepting(ask(pilot, launchJSON, "")))
	used := ask(pilot, launchJSON, "")
	ask(pilot, `{"altitude_m":40,"arm":true,"confirm":true}`, accepting(used))
	stale := ask(pilot, launchJSON, accepting(used))
	u.contains(u.start("audit", "show").exits(0).stdout.String(), "approved nothing")

	daemon.killNow()
	_, pilot.url = u.serve(flags...)
	u.asksFor(launch...)
	fresh := ask(pilot, launchJSON, accepting(stale))
	u.expect(u.call("get_telemetry"), "armed", false)
	u.expect(pilot.exchange("takeoff", launchJSON, accepting(fresh)), "structuredContent.takeoff_started", true)
}

func TestWithoutTheSettingNoHostIsAskedOrBelieved(t *testing.T) {
	u := newUser(t)
	_, url := u.serve("--sim", "--approval", "operator")
	id := u.asksFor(launch...)
	u.expect(u.as(url, "").exchange("takeoff", launchJSON, accepting(id)), "structuredContent.rule", "approval.required")
	p := u.sit(&mcp.CommandTransport{Command: u.command("stdio")}, "2025-11-25")
	if u.expect(p.launch(5, "accept"), "rule", "approval.required"); p.asked.String() != "" {
		t.Errorf("asked: %s", &p.asked)
	}
	trusting := u.stdio("--sim", "--approval", "operator", "--trust-elicitation")
	u.contains(fmt.Sprint(trusting.tool("arm")), "trust-elicitation is false there and true here")
}
