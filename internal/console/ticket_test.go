package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"mavgate/internal/console"
	"mavgate/internal/statedir"
)

func TestALinkOpensOneRunForAWhile(t *testing.T) {
	const token = "mavgate1_ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	d := statedir.Daemon{Dir: statedir.Dir(t.TempDir()), Instance: "run", Address: "127.0.0.1:9", MCP: "https://0.0.0.0:8765/mcp"}
	if err := d.Dir.WriteFile("operator.token", []byte(token)); err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		issue := func(once bool) string {
			link, err := console.Link(d, once)
			ticket, ok := strings.CutPrefix(link, "http://127.0.0.1:9/#ticket=")
			if err != nil || !ok || strings.Contains(link, token) {
				t.Fatalf("got %s, %v", link, err)
			}
			return ticket
		}
		login := &console.Login{Token: token, Session: "this run's", Instance: d.Instance, Tried: func(*http.Request, error) {}}
		want := func(what, ticket string, opens bool) {
			w := httptest.NewRecorder()
			login.ServeHTTP(w, httptest.NewRequest(http.MethodPost, console.LoginPath, strings.NewReader(fmt.Sprintf(`{"ticket": %q}`, ticket))))
			if strings.Contains(w.Body.String(), login.Session) != opens || strings.Contains(w.Body.String(), token) {
				t.Errorf("%s gave %d %s", what, w.Code, w.Body)
			}
		}
		printed, once := issue(false), issue(true)
		want("a printed link", printed, true)
		want("the same again", printed, true)
		want("a browser's link", once, true)
		want("that a second time", once, false)
		want("no ticket", "", false)
		want("a later expiry", "z"+printed[1:], false)

		login.Instance = "another run"
		want("the link of an earlier run", printed, false)
		login.Instance = d.Instance
		time.Sleep(console.LinkLasts + time.Second)
		want("an old link", printed, false)
	})
}
