// Package storage tests the logs, files and onboard toolsets in whole flights, on bad links and with bad input.
package storage
