package embedded

import (
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// logLimit keeps a stranger, or a revoked node that tries again and again, from filling the log.
var logLimit = sync.OnceValue(func() *rate.Limiter { return rate.NewLimiter(rate.Every(30*time.Second), 5) })

// logger passes on the server's warnings. A fatal one goes to Start, and never ends the process.
type logger struct {
	log   *slog.Logger
	fatal chan<- string
}

func (logger) Noticef(string, ...any) {}
func (logger) Debugf(string, ...any)  {}
func (logger) Tracef(string, ...any)  {}

func (l logger) Warnf(format string, v ...any) {
	// At each start it warns that clients without TLS will fail, which is what we want.
	if !strings.Contains(format, "TLS Handshake First") && logLimit().Allow() {
		l.log.Warn("NATS", "says", fmt.Sprintf(format, v...))
	}
}

func (l logger) Errorf(format string, v ...any) { l.Warnf(format, v...) }

func (l logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Sprintf(format, v...):
	default:
		l.Warnf(format, v...)
	}
}
