//go:build unix

// Package e2e builds mavgate and drives it as a user does.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	_ "mavgate/internal/cli" // so that a change to the program voids cached test results
	"mavgate/internal/statedir"
)

// patience bounds every wait. It is reached only by a test that fails.
const patience = 60 * time.Second

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "mavgate-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "mavgate")
	build := exec.Command("go", "build", "-o", binary, "mavgate/cmd/mavgate")
	if out, err := build.CombinedOutput(); err != nil {
		panic(fmt.Sprintf("building mavgate: %v\n%s", err, out))
	}
	m.Run()
}

// user has a home folder of their own, and so their own settings, state and daemons.
type user struct {
	testing.TB
	home string
	env  []string
}

func newUser(tb testing.TB) *user {
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	u := &user{TB: tb, home: tb.TempDir()}
	u.env = []string{"HOME=" + u.home, "XDG_STATE_HOME=" + u.path("state"), "XDG_CONFIG_HOME=" + u.path("config")}
	tb.Cleanup(u.killDetached)
	return u
}

func (u *user) path(name string) string { return filepath.Join(u.home, name) }

func (u *user) write(name string, content []byte) string {
	u.Helper()
	u.must(os.MkdirAll(filepath.Dir(u.path(name)), 0o700))
	u.must(os.WriteFile(u.path(name), content, 0o600))
	return u.path(name)
}

func (u *user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

// killDetached ends the daemons that this user's stdio processes started.
func (u *user) killDetached() {
	_ = filepath.WalkDir(u.home, func(path string, _ os.DirEntry, _ error) error {
		if filepath.Base(path) == "daemon.lock" {
			if d, err := statedir.Dir(filepath.Dir(path)).Daemon(context.Background()); err == nil {
				u.kill(d)
			}
		}
		return nil
	})
}

func (u *user) kill(d statedir.Daemon) {
	u.Helper()
	_ = syscall.Kill(d.PID, syscall.SIGKILL) // it may be ending by itself
	u.must(d.AwaitEnd(context.Background()))
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env, cmd.Dir = u.env, u.home
	return cmd
}

// output collects a stream that is still being written.
type output struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buf.String()
}

type process struct {
	*user
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

func (u *user) launch(cmd *exec.Cmd) *process {
	u.Helper()
	p := &process{user: u, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	u.must(cmd.Start())
	go func() {
		_ = cmd.Wait() // exits reads the code
		close(p.ended)
	}()
	u.Cleanup(p.killNow)
	return p
}

func (u *user) start(args ...string) *process { return u.launch(u.command(args...)) }

func (p *process) killNow() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

func (p *process) String() string {
	return fmt.Sprintf("mavgate %s\nstdout: %s\nstderr: %s", strings.Join(p.cmd.Args[1:], " "), &p.stdout, &p.stderr)
}

// end waits for the exit code.
func (p *process) end() int {
	p.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.Fatalf("still running: %s", p)
	}
	return p.cmd.ProcessState.ExitCode()
}

// exits checks the exit code, and that standard error holds each of says.
func (p *process) exits(code int, says ...string) *process {
	p.Helper()
	if got := p.end(); got != code {
		p.Fatalf("exit code %d, want %d: %s", got, code, p)
	}
	p.contains(p.stderr.String(), says...)
	return p
}

func (u *user) contains(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// await waits for pattern on standard error, and returns its last group.
func (p *process) await(pattern string) string {
	p.Helper()
	var match []string
	re := regexp.MustCompile(pattern)
	p.eventually(pattern, func() bool {
		var ended bool
		select {
		case <-p.ended:
			ended = true
		default:
		}
		if match = re.FindStringSubmatch(p.stderr.String()); match == nil && ended {
			p.Fatalf("ended early: %s", p)
		}
		return match != nil
	})
	return match[len(match)-1]
}

func (u *user) eventually(what string, done func() bool) {
	u.Helper()
	giveUp := time.After(patience)
	for pause := time.Millisecond / 4; !done(); pause = min(pause*5/4, 50*time.Millisecond) {
		select {
		case <-time.After(pause):
		case <-giveUp:
			u.Fatalf("gave up waiting for %s", what)
		}
	}
}

// serve starts a daemon on a free port, and returns it with the URL from its banner.
func (u *user) serve(args ...string) (*process, string) {
	u.Helper()
	p := u.start(append([]string{"serve", "--http", "127.0.0.1:0"}, args...)...)
	return p, p.await(`(https?://[0-9.:]+)/mcp`)
}

// object is decoded JSON.
type object map[string]any

// at follows a dotted path, and gives nil where it leads nowhere.
func (o object) at(path string) any {
	var v any = map[string]any(o)
	for key := range strings.SplitSeq(path, ".") {
		m, _ := v.(map[string]any)
		v = m[key]
	}
	return v
}

func (u *user) decode(text string) object {
	u.Helper()
	var o object
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		u.Fatalf("%v: %s", err, text)
	}
	return o
}

func (u *user) expect(o object, path string, want any) {
	u.Helper()
	if got := o.at(path); got != want {
		u.Fatalf("%s is %v, want %v, in %v", path, got, want, o)
	}
}

// json runs a command that must exit with code, and decodes what it prints.
func (u *user) json(code int, args ...string) object {
	u.Helper()
	return u.decode(u.start(args...).exits(code).stdout.String())
}

func (u *user) call(args ...string) object {
	u.Helper()
	return u.json(0, append([]string{"call"}, args...)...)
}

func (u *user) refused(args ...string) object {
	u.Helper()
	return u.json(1, append([]string{"call"}, args...)...)
}

// awaitResult repeats a call until path is want.
func (u *user) awaitResult(tool, path string, want any) object {
	u.Helper()
	var o object
	u.eventually(fmt.Sprintf("%s to give %s = %v", tool, path, want), func() bool {
		p := u.start("call", tool)
		p.end()
		o = u.decode(p.stdout.String())
		return o.at(path) == want
	})
	return o
}

// takeOff leaves the vehicle holding at 5 m. It repeats the order while the vehicle is starting up.
func (u *user) takeOff() {
	u.Helper()
	u.eventually("a take-off", func() bool {
		p := u.start("call", "takeoff", "altitude_m=5", "arm=true", "confirm=true")
		if p.end() != 0 {
			u.Log(p.stdout.String())
		}
		return p.end() == 0
	})
	u.expect(u.call("wait"), "status", "done")
}

// daemon describes the user's one daemon.
func (u *user) daemon() statedir.Daemon {
	u.Helper()
	var status struct{ Daemon statedir.Daemon }
	u.must(json.Unmarshal([]byte(u.start("status", "--json").exits(0).stdout.String()), &status))
	return status.Daemon
}

// occupy holds a loopback port until release is called or the test ends.
func (u *user) occupy(network string) (address string, release func()) {
	u.Helper()
	if network == "udp" {
		conn, err := net.ListenPacket(network, "127.0.0.1:0")
		u.must(err)
		address, release = conn.LocalAddr().String(), func() { conn.Close() }
	} else {
		listener, err := net.Listen(network, "127.0.0.1:0")
		u.must(err)
		address, release = listener.Addr().String(), func() { listener.Close() }
	}
	u.Cleanup(release)
	return address, release
}

// free finds a loopback port that nothing uses. A child that another test is just forking holds a
// copy of every socket for a moment, so that the port is truly free only once forks have finished.
func (u *user) free(network string) string {
	address, release := u.occupy(network)
	release()
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	return address
}

// silentLink is a link on which no vehicle ever speaks.
func (u *user) silentLink() string {
	address, _ := u.occupy("udp")
	return "udpout://" + address
}
