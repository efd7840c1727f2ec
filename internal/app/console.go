package app

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"

	"mavgate/internal/console"
	"mavgate/internal/flights"
	"mavgate/internal/folder"
	"mavgate/internal/harness"
	"mavgate/internal/layout"
	"mavgate/internal/mcpserver"
	"mavgate/internal/mission/place"
)

// live is the page's part of the API, on this daemon's own gate.
func (d *daemon) live() *console.Live {
	dir := string(d.Dir)
	return console.NewLive(d.stopping, console.Local{Gate: d.gate}, console.Features{
		Tiles: d.tiles(),
		Desk: &console.Desk{Gate: d.gate, Places: place.New(d.Settings.Places), Flights: flights.Open(dir), Eyes: d.Eyes(),
			Files: folder.Folder(cmp.Or(d.Settings.Files, layout.Files.In(dir)))},
		Tasks: &console.Tasks{Gate: d.gate, Model: d.Settings.Model, Connect: func(ctx context.Context) (*harness.Client, error) {
			return d.Connect(ctx, mcpserver.Caller{Name: console.Caller})
		}},
	})
}

func (d *daemon) tiles() console.Tiles {
	c := d.Settings.Console
	origin, _ := url.Parse(c.TilesOrigin) // the settings have checked it
	return console.Tiles{URL: c.Tiles, Credit: cmp.Or(c.TilesCredit, origin.Hostname())}
}

// login records each opening of the console, as it does each request that is turned away.
func (d *daemon) login() http.Handler {
	return &console.Login{Token: d.door.operator, Session: d.door.session(), Instance: d.info.Instance, Tried: func(r *http.Request, err error) {
		if err != nil {
			d.door.notes.add("", "token.rejected", fmt.Sprintf("a link to the console from %s was turned away", r.RemoteAddr))
		} else {
			d.door.notes.write("operator", "console.opened", "from "+r.RemoteAddr)
		}
	}}
}
