package config

import (
	"errors"
	"io"
	"log/slog"
)

// LogOptions are the flags for the daemon's log.
type LogOptions struct {
	LogFormat *string `toml:"log_format" group:"Server" placeholder:"text|json" help:"Form of the log on standard error; json leaves the banner out. Default: text."`
	LogLevel  *string `toml:"log_level" group:"Server" placeholder:"LEVEL" help:"debug, which adds every call, info, warn or error. Default: info."`
}

// LogSettings is what they come to.
type LogSettings struct {
	JSON  bool
	Level slog.Level
}

var _ = declare(area{apply: func(src source, s *Settings) (err error) {
	if src.LogFormat != nil {
		s.Log.JSON = *src.LogFormat == "json"
		err = checkNames([]string{*src.LogFormat}, []string{"text", "json"}, src.name("log-format"))
	}
	if src.LogLevel != nil {
		_ = s.Log.Level.UnmarshalText([]byte(*src.LogLevel)) // the next line has better words
		err = errors.Join(err, checkNames([]string{*src.LogLevel}, []string{"debug", "info", "warn", "error"}, src.name("log-level")))
	}
	return err
}})

// Logger writes to w.
func (l LogSettings) Logger(w io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: l.Level}
	if l.JSON {
		return slog.New(slog.NewJSONHandler(w, options))
	}
	return slog.New(slog.NewTextHandler(w, options))
}
