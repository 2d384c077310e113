// Package terminal writes messages and progress so that strangers' text cannot drive the terminal.
package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"
)

// Text removes control codes from s, and keeps its lines and tabs.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return -1
		}
		return r
	}, s)
}

// Line is Text on one line.
func Line(s string) string { return strings.Join(strings.Fields(Text(s)), " ") }

// Screen is standard error, with a line of progress below the messages.
type Screen struct {
	file  *os.File
	isTTY bool

	mu       sync.Mutex
	progress string
	shown    time.Time
}

// NewScreen returns a screen on file.
func NewScreen(file *os.File) *Screen {
	return &Screen{file: file, isTTY: term.IsTerminal(int(file.Fd()))}
}

// IsTerminal reports whether somebody is likely to be watching.
func (s *Screen) IsTerminal() bool { return s.isTTY }

const eraseLine = "\r\x1b[K"

// Write prints a message, without its control codes.
func (s *Screen) Write(message []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := Text(string(message))
	if s.isTTY && s.progress != "" {
		text = eraseLine + text + s.progress
	}
	_, err := io.WriteString(s.file, text)
	return len(message), err
}

// Progress replaces the line of progress; "" ends it. Into a file it prints a line every few seconds.
func (s *Screen) Progress(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	line = Line(line)
	switch {
	case line == s.progress:
	case s.isTTY:
		if width, _, err := term.GetSize(int(s.file.Fd())); err == nil && width > 1 {
			line = fmt.Sprintf("%.*s", width-1, line) // a wrapped line could not be erased
		}
		s.progress = line
		fmt.Fprint(s.file, eraseLine, line)
	case line != "" && time.Since(s.shown) >= 5*time.Second:
		s.progress, s.shown = line, time.Now()
		fmt.Fprintln(s.file, line)
	}
}
