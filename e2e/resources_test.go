//go:build unix

package e2e

import (
	"fmt"
	"testing"
)

func TestResourcesOverHTTPAndThroughTheProxy(t *testing.T) {
	u := newUser(t)
	_, url := u.serve("--sim", "--state-dir", "s")
	const root = "mavgate://vehicles/drone/"
	scout := u.as(url, u.addToken("scout", "read"))
	read := `{"jsonrpc":"2.0","id":2,"method":"resources/read","params":{"uri":"` + root + `connection"}}`
	u.contains(scout.gets(200, "POST /mcp", read, "Mcp-Session-Id", scout.session()), "sim://ardupilot")
	u.as(url, "").gets(401, "POST /mcp", read)

	h := u.stdio()
	for _, step := range [][3]string{
		{"resources/list", `{}`, root + "telemetry"},
		{"resources/templates/list", `{}`, root + "streams/{stream}"},
		{"resources/read", `{"uri":"` + root + `streams/pressure"}`, "absolute_hpa"},
		{"resources/read", `{"uri":"` + root + `streams/smell"}`, "Resource not found"},
		{"resources/read", `{"uri":"` + root + `telemetry"}`, "flight_mode"},
	} {
		u.contains(fmt.Sprint(h.message("id", float64(h.request(step[0], step[1])))), step[2])
	}
}
