// Package streams tests that reading a vehicle, and changing its rates, cannot harm the link or slip past the gate.
package streams
