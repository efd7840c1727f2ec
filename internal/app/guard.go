package app

import (
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mavgate/internal/config"
	"mavgate/internal/console"
)

// guard keeps web pages out, whatever the method: a page in the operator's browser can reach the
// daemon directly, or under a name of its own that it points there.
func guard(instance string, hosts []string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		foreign := func(origin string) bool { return !ownOrigin(r, origin) }
		switch meant := r.Header.Get(console.InstanceHeader); {
		case !ownHost(r, hosts):
			console.Fail(w, http.StatusForbidden, "the Host header does not name this daemon; use its address, or a name given to it with --http-host")
		case slices.ContainsFunc(r.Header.Values("Origin"), foreign):
			console.Fail(w, http.StatusForbidden, "pages from other origins may not use this daemon; connect from an MCP client")
		case meant != "" && meant != instance:
			console.Fail(w, http.StatusMisdirectedRequest, "another daemon now has this address")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// ownHost holds for loopback, for the address that the request came to, and for the given names.
func ownHost(r *http.Request, hosts []string) bool {
	name := strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
	reached, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return config.IsLoopback(name) || slices.Contains(hosts, name) || ok && reached.IP.Equal(net.ParseIP(name))
}

// ownOrigin holds for a page that this server served, itself or through a proxy that adds TLS.
func ownOrigin(r *http.Request, origin string) bool {
	page, err := url.Parse(origin)
	if err != nil || page.Scheme != "https" && (page.Scheme != "http" || r.TLS != nil) {
		return false
	}
	host := &url.URL{Host: r.Host}
	sameName := strings.EqualFold(page.Hostname(), host.Hostname()) || config.IsLoopback(page.Hostname()) && config.IsLoopback(host.Hostname())
	return sameName && page.Port() == host.Port()
}
