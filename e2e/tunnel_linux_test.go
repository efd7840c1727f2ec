package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"mavgate/internal/sharedtest"
)

// machine is a network namespace that the test has made. Its only neighbour is the other one.
type machine struct {
	*user
	name         string // of the namespace, and of its tunnel interface
	wire, tunnel string // its addresses
	publicKey    string
}

func (u *user) run(program string, args ...string) string {
	u.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		u.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return strings.TrimSpace(string(out))
}

func (u *user) newMachine(wire, tunnel string) *machine {
	u.Helper()
	m := &machine{user: u, name: "mavgate" + rand.Text()[:8], wire: wire, tunnel: tunnel}
	if out, err := exec.Command("ip", "netns", "add", m.name).CombinedOutput(); err != nil {
		sharedtest.Missing(u, "cannot make a network namespace: "+string(out))
	}
	u.Cleanup(func() { u.run("ip", "netns", "delete", m.name) })
	m.ip("link set lo up")
	return m
}

func (m *machine) ip(words string) { m.run("ip", strings.Fields("-n "+m.name+" "+words)...) }

func (m *machine) within(command ...string) []string {
	return append([]string{"netns", "exec", m.name}, command...)
}

func (m *machine) mavgate(args ...string) *process {
	cmd := exec.Command("ip", append(m.within(binary), args...)...)
	cmd.Env, cmd.Dir = m.env, m.home
	return m.launch(cmd)
}

func (m *machine) wg(args ...string) string { return m.run("ip", append(m.within("wg"), args...)...) }

// startWireGuard runs it in user space if the kernel has none.
func (m *machine) startWireGuard() {
	m.Helper()
	if exec.Command("ip", "-n", m.name, "link", "add", m.name, "type", "wireguard").Run() != nil {
		p := m.launch(exec.Command("ip", m.within(sharedtest.Program(m, "wireguard-go"), "--foreground", m.name)...))
		m.Cleanup(func() {
			_ = p.cmd.Process.Signal(syscall.SIGTERM) // so that it removes its socket
			p.end()
		})
		m.eventually("wireguard-go", func() bool { return exec.Command("ip", m.within("wg", "show", m.name)...).Run() == nil })
	}
	m.wg("set", m.name, "listen-port", "51820", "private-key", m.write(m.name+".key", []byte(m.wg("genkey"))))
	m.publicKey = m.wg("show", m.name, "public-key")
	m.ip("address add " + m.tunnel + "/24 dev " + m.name)
	m.ip("link set " + m.name + " up")
}

// do runs work on a thread of the machine, so that the sockets that it opens are the machine's.
// The thread ends with its goroutine, since it is never unlocked.
func (m *machine) do(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		ns, err := os.Open("/var/run/netns/" + m.name)
		if err == nil {
			err = errors.Join(unix.Setns(int(ns.Fd()), unix.CLONE_NEWNET), ns.Close())
		}
		if err == nil {
			err = work()
		}
		done <- err
	}()
	return <-done
}

func (m *machine) client() *http.Client {
	dial := func(_ context.Context, network, address string) (conn net.Conn, err error) {
		failure := m.do(func() error {
			conn, err = net.DialTimeout(network, address, patience)
			return err
		})
		return conn, failure
	}
	return &http.Client{Timeout: patience, Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
}

// scan lists the open TCP ports at other's end of the wire. Only a refusal counts as closed.
func (m *machine) scan(other *machine) (open []int) {
	m.Helper()
	address := netip.MustParseAddr(other.wire).As4()
	m.must(m.do(func() error {
		for port := 1; port <= 65535; port++ {
			fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			if err != nil {
				return err
			}
			for err = unix.EINTR; errors.Is(err, unix.EINTR); {
				err = unix.Connect(fd, &unix.SockaddrInet4{Addr: address, Port: port})
			}
			if _ = unix.Close(fd); err == nil {
				open = append(open, port)
			} else if !errors.Is(err, unix.ECONNREFUSED) {
				return err
			}
		}
		return nil
	}))
	return open
}

func TestAPeerFliesThroughTheTunnelAndNoPortIsOpenOutsideIt(t *testing.T) {
	if os.Geteuid() != 0 {
		sharedtest.Missing(t, "network namespaces need root")
	}
	sharedtest.Program(t, "ip")
	sharedtest.Program(t, "wg")
	u := newUser(t)
	// The wire has addresses set aside for examples, which mavgate takes for public ones.
	aircraft, outside := u.newMachine("192.0.2.1", "10.8.0.1"), u.newMachine("192.0.2.2", "10.8.0.2")
	aircraft.ip("link add wire type veth peer name wire netns " + outside.name)
	for _, m := range []*machine{aircraft, outside} {
		m.ip("address add " + m.wire + "/24 dev wire")
		m.ip("link set wire up")
		m.startWireGuard()
	}
	for m, peer := range map[*machine]*machine{aircraft: outside, outside: aircraft} {
		m.wg("set", m.name, "peer", peer.publicKey, "allowed-ips", peer.tunnel+"/32", "endpoint", peer.wire+":51820")
	}

	serve := []string{"serve", "--sim", "--speed", "10", "--http"}
	aircraft.mavgate(append(serve, aircraft.tunnel+":8765")...).exits(2, "mavgate token add")
	token := u.addToken("pilot", "control", "--sim")
	aircraft.mavgate(append(serve, aircraft.wire+":8765")...).exits(2, "--allow-public")
	url := aircraft.mavgate(append(serve, aircraft.tunnel+":8765")...).await(`(http://[0-9.:]+)/mcp`)

	caller{u, url, "", outside.client()}.gets(401, "POST /mcp", initialize)
	pilot := caller{u, url, token, outside.client()}
	u.eventually("a take-off", func() bool { return pilot.tool("takeoff", launchJSON).at("takeoff_started") == true })
	u.expect(pilot.tool("wait", "{}"), "status", "done")
	u.expect(u.decode(aircraft.mavgate("call", "get_telemetry").exits(0).stdout.String()), "in_air", true)

	// One port is opened on purpose, to show that the scan would find one.
	const control = 4242
	var listener net.Listener
	u.must(aircraft.do(func() (err error) {
		listener, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: net.ParseIP(aircraft.wire), Port: control})
		return err
	}))
	defer listener.Close()
	if open := outside.scan(aircraft); !slices.Equal(open, []int{control}) {
		t.Errorf("ports %v are open outside the tunnel, want only the control, %d", open, control)
	}

	aircraft.mavgate("stop", "--land").exits(0)
	u.expect(pilot.tool("hold", "{}"), "rule", "owner.operator")
	aircraft.mavgate("shutdown").exits(0)

	// Asked for in full, the wildcard is served.
	trusting := u.certify().Transport.(*http.Transport).TLSClientConfig
	trusting.ServerName = "127.0.0.1"
	aircraft.mavgate(append(serve, "0.0.0.0:8765", "--allow-public", "--tls-cert", "cert.pem", "--tls-key", "key.pem")...).await("https://")
	pilot.url, pilot.client.Transport.(*http.Transport).TLSClientConfig = "https://"+aircraft.wire+":8765", trusting
	u.expect(pilot.tool("get_connection_status", "{}"), "endpoint", "sim://ardupilot")
}
