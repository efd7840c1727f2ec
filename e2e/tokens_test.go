//go:build unix

package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

const listTools = `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`

func TestTheFirstTokenClosesLoopbackForGood(t *testing.T) {
	u := newUser(t)
	daemon, url := u.serve("--sim", "--state-dir", "s")
	anyone, host := u.as(url, ""), u.stdio()
	open := anyone.session()
	u.as(url, "mavgate1_guess").gets(401, "POST /mcp", initialize)
	anyone.gets(401, "POST /mcp", initialize, "Authorization", "Basic eDp5")
	daemon.await("callers +any program")
	u.expect(u.json(0, "token", "list", "--json"), "required", false)

	pilot := u.as(url, u.addToken("pilot", "control"))
	u.contains(anyone.gets(401, "POST /mcp", listTools, "Mcp-Session-Id", open), "mavgate token add")
	pilot.gets(200, "POST /mcp", initialize)
	u.expect(host.tool("get_connection_status"), "endpoint", "sim://ardupilot")
	u.call("get_telemetry")
	u.contains(u.start("token", "list").exits(0).stdout.String(), "pilot", "control")
	u.start("token", "add", "pilot", "--scope", "read").exits(1, "already")

	u.start("token", "revoke", "pilot").exits(0)
	u.start("token", "revoke", "pilot").exits(1, "no token called")
	anyone.gets(401, "POST /mcp", initialize)

	daemon.killNow()
	later := u.addToken("later", "read", "--state-dir", "s")
	_, url = u.serve("--sim", "--state-dir", "s")
	u.as(url, "").gets(401, "POST /mcp", initialize)
	u.as(url, pilot.token).gets(401, "POST /mcp", initialize)
	u.as(url, later).gets(200, "POST /mcp", initialize)
}

func TestATokenOpensOneDoorWithOneScope(t *testing.T) {
	u := newUser(t)
	daemon, url := u.serve("--sim", "--state-dir", "s")
	scout, pilot := u.as(url, u.addToken("scout", "read")), u.as(url, u.addToken("pilot", "control"))
	operator, agent := u.as(url, u.credential("s/operator.token")), u.as(url, u.credential("s/agent.token"))
	operator.gets(401, "POST /mcp", initialize)
	for _, c := range []caller{scout, pilot, agent} {
		c.gets(200, "POST /mcp", initialize)
		c.gets(401, "POST /api/v1/release", "")
	}

	u.awaitReady()
	u.expect(scout.tool("get_telemetry", "{}"), "armed", false)
	u.expect(scout.tool("arm", `{"confirm":true}`), "rule", "caller.scope")
	u.expect(scout.tool("land", "{}"), "rule", "caller.scope")
	u.expect(pilot.tool("arm", `{"confirm":true}`), "armed", true)

	for i := range 50 {
		u.as(url, fmt.Sprint(pilot.token, i)).gets(401, "POST /mcp", initialize)
	}
	u.start("shutdown").exits(0)
	log := u.start("audit", "show", "--state-dir", "s").exits(0).stdout.String()
	u.contains(log, "scout drone arm", "pilot drone arm", "44 more requests")
	if n := strings.Count(log, "turned away"); n != 10 {
		t.Errorf("%d rejections were recorded one by one, want 10:\n%s", n, log)
	}
	if written := log + daemon.String() + u.credential("s/tokens.json"); strings.Contains(written, "mavgate1_") {
		t.Errorf("a secret was written down:\n%s", written)
	}
}

func TestASessionIsItsCallersAndEndsWithTheToken(t *testing.T) {
	u := newUser(t)
	_, url := u.serve("--sim")
	scout, pilot := u.as(url, u.addToken("scout", "read")), u.as(url, u.addToken("pilot", "control"))
	session := []string{"Mcp-Session-Id", pilot.session()}
	scout.gets(403, "POST /mcp", listTools, session...)
	pilot.gets(200, "POST /mcp", listTools, session...)

	pilot.client = &http.Client{Timeout: patience}
	stream := pilot.open("GET /mcp", "", session...)
	defer stream.Body.Close()
	u.start("token", "revoke", "pilot").exits(0)
	pilot.gets(401, "POST /mcp", listTools, session...)
	if _, err := io.ReadAll(stream.Body); err != nil || stream.StatusCode != http.StatusOK {
		t.Errorf("the stream had status %d, and ended with %v", stream.StatusCode, err)
	}
	u.as(url, u.addToken("pilot", "read")).gets(403, "POST /mcp", listTools, session...)
}

func TestADamagedStoreClosesMCPButNotTheOperatorsSide(t *testing.T) {
	u := newUser(t)
	daemon, url := u.serve("--sim", "--state-dir", "s")
	pilot, host := u.as(url, u.addToken("pilot", "control")), u.stdio()
	host.tool("get_capabilities")
	u.write("s/tokens.json", []byte("{"))
	for _, c := range []caller{pilot, u.as(url, "")} {
		u.contains(c.gets(401, "POST /mcp", initialize), "cannot read its tokens")
	}
	u.contains(fmt.Sprint(host.tool("get_capabilities")), "nothing was sent", "cannot read its tokens")
	u.start("call", "get_telemetry").exits(1, "cannot read its tokens")
	u.start("token", "list").exits(1, "tokens.json", "restore it")
	u.start("shutdown").exits(0)
	daemon.exits(0, "admits nobody")
	u.start("serve", "--sim", "--http", "127.0.0.1:0", "--state-dir", "s").exits(1, "tokens.json")
}

// certify writes cert.pem and key.pem, and returns a client that trusts them.
func (u *user) certify() *http.Client {
	u.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	u.must(err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	u.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	u.must(err)
	u.write("key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
	chain, err := os.ReadFile(u.write("cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	u.must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
}

func TestTLSAndAHostName(t *testing.T) {
	u := newUser(t)
	client, token := u.certify(), u.addToken("pilot", "control", "--sim")
	_, url := u.serve("--sim", "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--http-host", "drone.example.net")
	pilot := caller{u, url, token, client}
	u.expect(pilot.tool("get_connection_status", "{}"), "endpoint", "sim://ardupilot")
	pilot.gets(200, "POST /mcp", initialize, "Host", "drone.example.net", "Origin", "https://drone.example.net")
	pilot.gets(403, "POST /mcp", initialize, "Host", "other.example.net")
	pilot.gets(403, "POST /mcp", initialize, "Host", "drone.example.net", "Origin", "https://other.example.net")
	caller{u, url, "", client}.gets(401, "POST /mcp", initialize)
	u.as(strings.Replace(url, "https", "http", 1), "").gets(400, "GET /healthz", "")

	u.contains(u.start("status").exits(0).stdout.String(), url, "holders of a token (1)")
	u.awaitReady()
	u.expect(u.stdio().tool("get_connection_status"), "endpoint", "sim://ardupilot")
	u.start("stop").exits(0)
	u.start("shutdown").exits(0)
}
