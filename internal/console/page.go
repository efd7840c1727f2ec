package console

import (
	_ "embed"
	"net/http"
)

//go:embed page.html
var page []byte

// Page says what this server is. It needs no token, so it tells nothing of the vehicles.
func Page(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	_, _ = w.Write(page) // only a client that has gone makes this fail
}
