package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

const (
	maxTilesURL    = 1000
	maxTilesCredit = 200
)

// ConsoleOptions are the flags for the operator's page.
type ConsoleOptions struct {
	Tiles       *string `toml:"tiles" group:"Console" placeholder:"URL" help:"Map tiles for the console, as a URL with {z}, {x} and {y}. The browser fetches them. Default: none, a metric grid."`
	TilesCredit *string `toml:"tiles_credit" group:"Console" placeholder:"TEXT" help:"The credit that the tiles' licence asks for. Default: their host's name."`
}

// ConsoleSettings is what they come to.
type ConsoleSettings struct {
	// Tiles is a URL template, or empty. TilesOrigin is its scheme and host.
	Tiles, TilesOrigin string
	TilesCredit        string
}

var _ = declare(area{apply: func(src source, s *Settings) (err error) {
	if set(&s.Console.TilesCredit, src.TilesCredit); len(s.Console.TilesCredit) > maxTilesCredit {
		return fmt.Errorf("%s is longer than %d bytes; shorten it", src.name("tiles-credit"), maxTilesCredit)
	}
	if src.Tiles == nil {
		return nil
	}
	// The error does not repeat the URL, which may hold a key.
	if s.Console.TilesOrigin, err = tilesOrigin(*src.Tiles); err != nil {
		return fmt.Errorf("%s %w; give one such as https://tiles.example.org/{z}/{x}/{y}.png", src.name("tiles"), err)
	}
	s.Console.Tiles = *src.Tiles
	return nil
}})

// tilesOrigin is strict about the host, which goes into the page's security policy.
func tilesOrigin(template string) (string, error) {
	filled := strings.NewReplacer("{z}", "0", "{x}", "0", "{y}", "0", "{-y}", "0").Replace(template)
	has := func(part string) bool { return strings.Contains(template, part) }
	u, err := url.Parse(filled)
	switch {
	case len(template) > maxTilesURL:
		return "", fmt.Errorf("is longer than %d bytes", maxTilesURL)
	case strings.ContainsAny(filled, "{}"):
		return "", errors.New("has a placeholder other than {z}, {x}, {y} and {-y}")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || !strings.Contains(template, u.Host) ||
		!hostName.MatchString(strings.ToLower(u.Hostname())):
		return "", errors.New("is not an http or https address with a host's name or an IPv4 address")
	case !has("{z}") || !has("{x}") || !has("{y}") && !has("{-y}"):
		return "", errors.New("lacks {z}, {x} or {y}")
	}
	return u.Scheme + "://" + u.Host, nil
}
