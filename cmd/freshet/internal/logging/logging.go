// Package logging sets up the daemon's log: structured, quiet while all is well, and telling of a fault once.
package logging

import (
	"errors"
	"io"
	"log"
	"log/slog"
	"strings"

	"freshet/cmd/freshet/internal/terminal"
	"freshet/internal/weburl"
)

// Options are the flags of `freshet run`.
type Options struct {
	Format Format
	Level  Level
}

// Start sends the log to the screen, and returns the function that shows progress. That does nothing unless the log is text on a
// terminal.
func Start(screen *terminal.Screen, opts Options) (progress func(string)) {
	if screen.IsTerminal() && !opts.Format.json {
		slog.SetLogLoggerLevel(opts.Level.or(slog.LevelDebug))
		log.SetOutput(originsOnly{screen})
		return screen.Progress
	}
	slog.SetDefault(slog.New(newHandler(screen, opts)))
	return func(string) {}
}

func newHandler(w io.Writer, opts Options) slog.Handler {
	how := &slog.HandlerOptions{Level: opts.Level.or(slog.LevelInfo), ReplaceAttr: withoutTokens}
	if opts.Format.json {
		return newOnce(slog.NewJSONHandler(w, how))
	}
	return newOnce(slog.NewTextHandler(w, how))
}

// withoutTokens keeps a private feed's token out of a log, which is often shipped elsewhere.
func withoutTokens(_ []string, a slog.Attr) slog.Attr {
	if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
		a.Value = slog.StringValue(weburl.OriginsOnly(a.Value.String()))
	}
	return a
}

// originsOnly does the same for the plain log on a terminal, which is written a line at a time.
type originsOnly struct{ io.Writer }

func (w originsOnly) Write(line []byte) (int, error) {
	_, err := io.WriteString(w.Writer, weburl.OriginsOnly(string(line)))
	return len(line), err
}

// Format is a flag's value: text or json.
type Format struct{ json bool }

// Set implements pflag.Value.
func (f *Format) Set(name string) error {
	if f.json = strings.EqualFold(name, "json"); !f.json && !strings.EqualFold(name, "text") {
		return errors.New("write text or json")
	}
	return nil
}

func (f *Format) String() string {
	if f.json {
		return "json"
	}
	return "text"
}

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// Level is a flag's value: the least level that is written.
type Level struct{ level *slog.Level }

func (l Level) or(usual slog.Level) slog.Level {
	if l.level == nil {
		return usual
	}
	return *l.level
}

// Set implements pflag.Value.
func (l *Level) Set(name string) error {
	l.level = new(slog.Level)
	if l.level.UnmarshalText([]byte(strings.Replace(strings.ToLower(name), "warning", "warn", 1))) != nil {
		return errors.New("write debug, info, warn or error")
	}
	return nil
}

func (l *Level) String() string {
	if l.level == nil {
		return ""
	}
	return strings.ToLower(l.level.String())
}

// Type implements pflag.Value.
func (*Level) Type() string { return "level" }
