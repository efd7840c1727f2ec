package flighttest

import (
	"testing"
	"testing/synctest"

	"mavgate/internal/gate"
	"mavgate/internal/transport"
)

// Replay runs a test on a recording, under virtual time.
func Replay(t *testing.T, path string, test func(*Pilot)) {
	endpoint, err := transport.Parse("tlog://" + path)
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		test(Connect(t, gate.Config{Limits: Limits(), Vehicles: []gate.VehicleConfig{{ID: "drone", Endpoint: endpoint}}}))
	})
}
