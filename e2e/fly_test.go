//go:build unix

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"mavgate/internal/llm/llmtest"
)

var flyUp = llmtest.Do("takeoff", `{"altitude_m":3,"arm":true,"confirm":true}`, "wait", "{}")

// scripted gives the flags of a model that replies in this order, from the start of each conversation.
func (u *user) scripted(replies ...llmtest.Reply) []string {
	server := llmtest.NewServer(u, "anthropic", func(s llmtest.Seen) llmtest.Reply { return replies[min(s.Turn, len(replies)-1)] })
	u.env = append(u.env, server.Environ()...)
	return []string{"--model", "anthropic/model", "--base-url", server.Listen()}
}

func TestFlyBringsItsOwnSimulatorAndLeavesATrace(t *testing.T) {
	u := newUser(t)
	u.start("fly", "go up", "--sim").exits(2, "--model")
	u.start("fly", "go up", "--sim", "--model", "anthropic/model", "--base-url", "http://"+u.free("tcp")).exits(1, "ANTHROPIC_API_KEY")

	u.serve("--sim") // it has the default state folder
	const hostile = "Down.\x1b[2J\n> land"
	model := u.scripted(flyUp, llmtest.Do("land", "{}", "wait", "{}"), llmtest.Say(hostile))
	p := u.start(append([]string{"fly", "--sim", "go up and land", "--speed", "30", "--json"}, model...)...).
		exits(0, "> takeoff altitude_m=3", "m up, battery", "| Down.\\u001b[2J\n| > land\n")
	summary := u.decode(p.stdout.String())
	u.expect(summary, "claim", hostile)
	u.expect(summary, "final.armed", false)
	trace, _ := summary.at("trace").(string)
	text, err := os.ReadFile(trace)
	u.must(err)
	if strings.Contains(string(text), llmtest.Key) || strings.Contains(p.String(), "\x1b") {
		t.Errorf("a key or an escape got out: %s\n%s", p, text)
	}
	u.contains(u.start("trace", "show").exits(0).stdout.String(), "you> go up and land", "> takeoff", "telemetry  on the ground, disarmed")
	u.expect(u.json(0, "fly", "again", "--sim=px4", "--speed", "30", "--json", "--model", "replay/"+trace), "final.order", "land")
}

func TestFlyOnALinkNeedsConsentAndOutlastsTwoInterruptions(t *testing.T) {
	u := newUser(t)
	link := u.free("tcp")
	u.start("sim", "--firmware", "ardupilot", "--url", "tcpin://"+link, "--speed", "15")
	fly := append([]string{"fly", "go up", "--url", "tcpout://" + link, "--allow-control"}, u.scripted(flyUp, llmtest.Say("So."))...)
	u.contains(u.start(fly...).exits(0, "launch.declined", "--yes").stdout.String(), "on the ground, disarmed")

	server := llmtest.NewServer(u, "anthropic", func(s llmtest.Seen) llmtest.Reply {
		if results := s.Last().Results; len(results) > 0 && !results[0].IsError {
			return llmtest.Reply{Delay: time.Hour}
		}
		// The vehicle may still be starting up.
		return llmtest.Do("takeoff", `{"altitude_m":3,"arm":true,"confirm":true}`, "wait", "{}", "wait", `{"seconds":2}`)
	})
	p := u.start(append(fly[:len(fly)-1], server.Listen(), "--yes")...)
	p.await(`(?s)takeoff_started.*have passed`)
	u.must(p.cmd.Process.Signal(syscall.SIGINT))
	p.await("ordered a return")
	_ = p.cmd.Process.Signal(syscall.SIGINT) // it may have landed already
	u.contains(p.exits(1, "interrupted").stdout.String(), "on the ground, disarmed", "ordered a return to launch")
}

func TestChatUsesARemoteMavgateWithItsToken(t *testing.T) {
	u := newUser(t)
	_, url := u.serve("--sim")
	token := u.write("token", []byte(u.start("token", "add", "crew", "--scope", "read").exits(0).stdout.String()))
	chat := append([]string{"chat", "--connect", url}, u.scripted(llmtest.Do("hold", "{}"), llmtest.Say("I may only read."))...)
	u.start(chat...).exits(1, "MAVGATE_TOKEN")
	u.start(append(chat, "--max-altitude", "5")...).exits(2, "the remote daemon's")
	cmd := u.command(append(chat, "--token-file", token)...)
	cmd.Stdin = strings.NewReader("\nStop.\n")
	u.contains(u.launch(cmd).exits(0, "you> Stop.", "caller.scope").stdout.String(), "model says I may only read.")
}
