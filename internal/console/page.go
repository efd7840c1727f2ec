package console

import (
	"embed"
	"io/fs"
	"net/http"
)

// static has the page under app once make has built it, and always one that says how to.
//
//go:embed static
var static embed.FS

// Built reports whether this binary has the page.
func Built() bool {
	_, err := fs.Stat(static, "static/app/index.html")
	return err == nil
}

// Page serves the page and its assets. It needs no token, so it tells nothing of the vehicles.
// tilesOrigin is the one other place that the page may load pictures from, or empty.
func Page(tilesOrigin string) http.Handler {
	const closed = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
	page, policy := "static/unbuilt.html", closed+"style-src 'unsafe-inline'"
	if Built() {
		page, policy = "static/app/index.html", closed+"script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob: data: "+tilesOrigin
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "strict-origin") // tile servers ask for one
		name := page
		if asset := r.PathValue("asset"); asset != "" {
			name = "static/app/assets/" + asset
		}
		if info, err := fs.Stat(static, name); err != nil || info.IsDir() {
			http.NotFound(w, r)
			return
		}
		http.ServeFileFS(w, r, static, name)
	})
}
