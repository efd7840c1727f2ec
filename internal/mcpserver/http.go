package mcpserver

import (
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// MaxMessageBytes bounds one request body or one line of standard input.
	MaxMessageBytes = 1 << 20

	statelessRevision = "2026-07-28"
	// sessionTimeout is long because a chat may lie idle for hours, and many hosts do not open a
	// new session by themselves. maxSessions is what bounds memory.
	sessionTimeout = 24 * time.Hour
	maxSessions    = 512
)

// Handler serves server over streamable HTTP, to session clients and stateless ones on one URL.
// The caller checks Host and Origin, and names who is calling with [As].
func Handler(server *mcp.Server) http.Handler {
	get := func(*http.Request) *mcp.Server { return server }
	sessions := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{
		SessionTimeout: sessionTimeout, MaxRequestBodyBytes: MaxMessageBytes, DisableLocalhostProtection: true,
	})
	stateless := mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: MaxMessageBytes, DisableLocalhostProtection: true,
	})
	return identified(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			w = &lastWord{ResponseWriter: w}
		}
		// Revisions are dates, which sort as text.
		if r.Header.Get("Mcp-Protocol-Version") >= statelessRevision {
			stateless.ServeHTTP(w, r)
			return
		}
		sessions.ServeHTTP(w, r)
		if r.Header.Get("Mcp-Session-Id") == "" {
			closeOldest(server)
		}
	})
}

// closeOldest keeps to maxSessions. Refusing the newest would let a client that never ends its
// sessions lock out one that wants to land the aircraft.
func closeOldest(server *mcp.Server) {
	var open []*mcp.ServerSession
	for session := range server.Sessions() {
		if session.ID() != "" {
			open = append(open, session)
		}
	}
	for _, session := range open[:max(0, len(open)-maxSessions)] {
		go session.Close() // it waits for the session's calls, and nobody waits for it
	}
}
