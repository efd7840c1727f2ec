package mcpserver

import (
	"context"
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mavgate/internal/tools"
)

// fake has tools that echo, panic and block.
type fake struct{ blocked, cancelled chan struct{} }

func newFake() fake { return fake{make(chan struct{}, 1), make(chan struct{}, 1)} }

func (fake) List(toolsets ...string) []tools.Tool {
	object := json.RawMessage(`{"type":"object"}`)
	return slices.DeleteFunc([]tools.Tool{
		{Name: "echo", Toolset: "core", InputSchema: object, OutputSchema: object, Annotations: json.RawMessage(`{"readOnlyHint":true}`)},
		{Name: "panic", Toolset: "extra", InputSchema: object},
		{Name: "block", Toolset: "extra", InputSchema: object},
	}, func(t tools.Tool) bool { return len(toolsets) > 0 && !slices.Contains(toolsets, t.Toolset) })
}

func (f fake) Call(ctx context.Context, call tools.Call) tools.Result {
	switch call.Name {
	case "echo":
		return tools.Result{JSON: call.Arguments}
	case "panic":
		panic("on purpose")
	case "block":
		if call.Progress != nil {
			call.Progress(1, 2, "halfway")
		}
		f.blocked <- struct{}{}
		<-ctx.Done()
		f.cancelled <- struct{}{}
	}
	return tools.Failure("fake", call.Name+" by "+call.Caller, "none")
}

func serve(t *testing.T, server *mcp.Server) *httptest.Server {
	t.Helper()
	handler := Handler(server)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(As(r.Context(), Local)))
	}))
	t.Cleanup(web.Close)
	return web
}

func connect(t *testing.T, url, revision string) *mcp.ClientSession {
	t.Helper()
	session, err := mcp.NewClient(implementation(), nil).Connect(t.Context(),
		&mcp.StreamableClientTransport{Endpoint: url, DisableStandaloneSSE: true}, &mcp.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("agreed on revision %s, want %s", got, revision)
	}
	return session
}

func TestBothRevisionsOnOneURL(t *testing.T) {
	backend := newFake()
	web := serve(t, New(Listing(backend, []string{"core"})))
	for _, revision := range []string{"2025-03-26", "2025-11-25", statelessRevision} {
		session := connect(t, web.URL, revision)
		list, err := session.ListTools(t.Context(), nil)
		if err != nil || len(list.Tools) != 1 || !list.Tools[0].Annotations.ReadOnlyHint || list.Tools[0].OutputSchema == nil {
			t.Fatalf("%s: got %+v, %v; want echo in full", revision, list, err)
		}

		for _, c := range []struct{ tool, says string }{{"panic", "outcome is unknown"}, {"nonesuch", "nonesuch by local"}, {"echo", `{"a":1}`}} {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: c.tool, Arguments: map[string]int{"a": 1}})
			if err != nil {
				t.Fatalf("%s: %s: %v", revision, c.tool, err)
			}
			structured, _ := json.Marshal(result.StructuredContent)
			text := result.Content[0].(*mcp.TextContent).Text
			if !strings.Contains(text, c.says) || !strings.Contains(string(structured), c.says) || result.IsError == (c.tool == "echo") {
				t.Errorf("%s: %s: got %s and %s, isError %v", revision, c.tool, text, structured, result.IsError)
			}
		}

		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-backend.blocked; cancel() }()
		if _, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "block"}); err == nil {
			t.Errorf("%s: a cancelled call succeeded", revision)
		}
		<-backend.cancelled
	}
}

func TestTheClientForwardsProgressAndCancellation(t *testing.T) {
	backend := newFake()
	client, err := Dial(t.Context(), serve(t, New(backend)).URL, http.DefaultClient)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = client.Call(ctx, tools.Call{Name: "block", Progress: func(done, total float64, message string) {
		if done != 1 || total != 2 || message != "halfway" {
			t.Errorf("got progress %v of %v, %q", done, total, message)
		}
		cancel()
	}})
	if <-backend.cancelled; err == nil {
		t.Error("a cancelled call succeeded")
	}

	const exact = `{"z":1.50,"a":9007199254740993}`
	if got, err := client.Call(t.Context(), tools.Call{Name: "echo", Arguments: json.RawMessage(exact)}); err != nil || string(got.JSON) != exact {
		t.Errorf("got %s, %v; want %s", got.JSON, err, exact)
	}
}

func TestTheOldestSessionMakesRoom(t *testing.T) {
	server := New(newFake())
	web := serve(t, server)
	connect(t, web.URL, "2025-11-25")
	oldest := slices.Collect(server.Sessions())[0]
	for range maxSessions {
		connect(t, web.URL, "2025-11-25")
	}
	_ = oldest.Wait()
	if open := slices.Collect(server.Sessions()); len(open) != maxSessions || slices.Contains(open, oldest) {
		t.Errorf("%d sessions are open, want the newest %d", len(open), maxSessions)
	}
}

func TestProgressOnlyRises(t *testing.T) {
	var sent []*mcp.ProgressNotificationParams
	p := &progress{send: func(params *mcp.ProgressNotificationParams) { sent = append(sent, params) }}
	for _, done := range []float64{0, 0, 5, 3, math.NaN(), 10, 10} {
		p.report(done, 10, "")
	}
	p.finish()
	p.report(11, 10, "")
	if len(sent) != 6 {
		t.Fatalf("sent %d reports, want all but NaN and the one after the result", len(sent))
	}
	for i, now := range sent[1:] {
		if now.Progress <= sent[i].Progress || now.Progress > now.Total {
			t.Errorf("%+v follows %+v", now, sent[i])
		}
	}
}
