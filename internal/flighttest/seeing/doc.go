// Package seeing flies whole flights with a camera.
package seeing
