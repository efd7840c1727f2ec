//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// caller speaks HTTP to a daemon by hand, with one token or none.
type caller struct {
	*user
	url, token string
	client     *http.Client
}

func (u *user) as(url, token string) caller { return caller{u, url, token, http.DefaultClient} }

// credential reads a token that the daemon keeps in its folder.
func (u *user) credential(path string) string {
	u.Helper()
	data, err := os.ReadFile(u.path(path))
	u.must(err)
	return strings.TrimSpace(string(data))
}

func (u *user) addToken(name, scope string, args ...string) string {
	u.Helper()
	printed := u.start(append([]string{"token", "add", name, "--scope", scope}, args...)...).exits(0).stdout.String()
	if len(strings.Fields(printed)) != 1 {
		u.Fatalf("token add printed more than a token: %q", printed)
	}
	return strings.TrimSpace(printed)
}

// open sends "METHOD PATH", with headers as pairs of name and value.
func (c caller) open(request, body string, headers ...string) *http.Response {
	c.Helper()
	method, path, _ := strings.Cut(request, " ")
	req, err := http.NewRequestWithContext(c.Context(), method, c.url+path, strings.NewReader(body))
	c.must(err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	resp, err := c.client.Do(req)
	c.must(err)
	return resp
}

// gets checks the status of the answer, and returns its body.
func (c caller) gets(status int, request, body string, headers ...string) string {
	c.Helper()
	resp := c.open(request, body, headers...)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if c.must(err); resp.StatusCode != status {
		c.Fatalf("%s: got %d %s; want %d", request, resp.StatusCode, answer, status)
	}
	return string(answer)
}

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":` + hello + `}`

// session opens one, and returns its id.
func (c caller) session() string {
	c.Helper()
	resp := c.open("POST /mcp", initialize)
	defer resp.Body.Close()
	id := resp.Header.Get("Mcp-Session-Id")
	c.gets(http.StatusAccepted, "POST /mcp", `{"jsonrpc":"2.0","method":"notifications/initialized"}`, "Mcp-Session-Id", id)
	return id
}

// stateless is the params of a call in revision 2026-07-28, by a client that can ask its user.
// more is further keys, each after a comma.
func stateless(tool, arguments, more string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s%s,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":{"elicitation":{}},"io.modelcontextprotocol/clientInfo":{"name":"e2e","version":"1"}}}`,
		tool, arguments, more)
}

// exchange makes a stateless call, and returns the whole result.
func (c caller) exchange(tool, arguments, more string) object {
	c.Helper()
	answer := c.gets(http.StatusOK, "POST /mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":`+stateless(tool, arguments, more)+`}`,
		"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", tool)
	result, ok := c.decode(strings.TrimPrefix(answer, "event: message\ndata: ")).at("result").(map[string]any)
	if !ok {
		c.Fatalf("no result in %s", answer)
	}
	return result
}

func (c caller) tool(name, arguments string) object {
	c.Helper()
	result, _ := c.exchange(name, arguments, "").at("structuredContent").(map[string]any)
	return result
}
