package cli

import (
	"context"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/harness"
	"mavgate/internal/llm"
)

const (
	mostServers       = 8
	longestServerName = 20
	// keptErrors is how much of a server's standard error is kept, to explain a start that fails.
	keptErrors = 1 << 10
)

// server is one --mcp. It has an address or a command.
type server struct {
	name, url string
	command   []string
}

func parseServers(flags []string) (servers []server, _ error) {
	if len(flags) > mostServers {
		return nil, fmt.Errorf("--mcp is given %d times; give at most %d", len(flags), mostServers)
	}
	for _, flag := range flags {
		s, err := parseServer(flag)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(servers, func(other server) bool { return other.name == s.name }) {
			return nil, fmt.Errorf("two servers are called %s; give each --mcp a name of its own", s.name)
		}
		servers = append(servers, s)
	}
	return servers, nil
}

func parseServer(flag string) (s server, err error) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	name, where, _ := strings.Cut(flag, "=")
	if where = strings.TrimSpace(where); where == "" || name == "" || len(name) > longestServerName ||
		!strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789_-") != "" {
		return s, fmt.Errorf("write --mcp as NAME=URL or NAME=COMMAND, where NAME is a lower-case word of at most %d letters, such as map=http://127.0.0.1:9000/mcp", longestServerName)
	}
	if strings.HasPrefix(where, "http://") || strings.HasPrefix(where, "https://") {
		_, err = webAddress("--mcp "+name, where)
		return server{name: name, url: where}, err
	}
	// Words, with double quotes round one that has a space. No shell reads them.
	words := csv.NewReader(strings.NewReader(where))
	words.Comma, words.TrimLeadingSpace = ' ', true
	if s.command, err = words.Read(); err != nil {
		return s, fmt.Errorf("the command of --mcp %s cannot be split into words (%w); put double quotes round a whole word that has spaces", name, err)
	}
	return server{name: name, command: s.command}, nil
}

func (c *cockpit) joinServers(ctx context.Context, servers []server) error {
	c.run.Others = map[string]harness.Server{}
	for _, s := range servers {
		client, err := c.joinServer(ctx, s)
		if err != nil {
			return fmt.Errorf("cannot use the MCP server %s: %w; check its --mcp, or leave it out", s.name, err)
		}
		c.run.Others[s.name] = client
		c.closers = append(c.closers, func() error {
			_ = client.Close() // how another's server ends is no fault of the flight's
			return nil
		})
	}
	return nil
}

func (c *cockpit) joinServer(ctx context.Context, s server) (*harness.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if s.url != "" {
		token := strings.TrimSpace(os.Getenv(tokenVariable + "_" + strings.ToUpper(strings.ReplaceAll(s.name, "-", "_"))))
		c.secrets = append(c.secrets, token)
		via := withToken(token)
		return harness.Dial(ctx, func() mcp.Transport { return overHTTP(s.url, via) })
	}
	var said lastWords
	cmd := exec.Command(s.command[0], s.command[1:]...) //nolint:gosec,noctx // the user's own command, which its transport ends
	cmd.Stderr, cmd.Env = &said, slices.DeleteFunc(os.Environ(), isSecret)
	client, err := harness.Connect(ctx, &mcp.CommandTransport{Command: cmd})
	if text := said.String(); err != nil && text != "" {
		err = fmt.Errorf("%w, and it said %q", err, text)
	}
	return client, err
}

// isSecret tells the variables that another's program has no need of.
func isSecret(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	only := func(asked string) string { return map[string]string{name: "set"}[asked] }
	return strings.HasPrefix(name, tokenVariable) || slices.ContainsFunc(llm.Providers(), func(p llm.Info) bool { return p.Key(only) != "" })
}

// lastWords keeps the end of what is written to it.
type lastWords struct {
	mu   sync.Mutex
	text []byte
}

func (w *lastWords) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.text = append(w.text, p...)
	w.text = w.text[max(len(w.text)-keptErrors, 0):]
	return len(p), nil
}

func (w *lastWords) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.TrimSpace(string(w.text))
}
