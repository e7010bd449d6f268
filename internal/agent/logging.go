package agent

import (
	"log/slog"
	"os"
)

// Logging says how an agent and its workers write their own log, which goes to the standard error.
type Logging struct {
	Level slog.Level `json:"level"`
	JSON  bool       `json:"json"`
}

func (l Logging) logger() *slog.Logger {
	options := &slog.HandlerOptions{Level: l.Level}
	if l.JSON {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
