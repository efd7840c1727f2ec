// Package missions tests missions that the server owns, through whole flights on the simulator.
package missions
