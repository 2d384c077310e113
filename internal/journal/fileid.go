package journal

import (
	"cmp"
	"path/filepath"
	"time"
)

const (
	extension  = ".jsonl"
	compressed = ".gz"
)

// fileID names a file of the journal.
type fileID struct {
	Stream Stream `json:"stream,omitempty"`
	Day    string `json:"day,omitempty"`
}

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func (p fileID) name() string { return string(p.Stream) + "/" + p.Day + extension }

func (p fileID) path(dir string) string { return filepath.Join(dir, p.name()) }

// span is the time that the file's lines fall in.
func (p fileID) span() (from, to time.Time) {
	from, _ = time.Parse(time.DateOnly, p.Day) // a day that does not parse overlaps no time of ours
	return from, from.AddDate(0, 0, 1)
}

func (p fileID) overlaps(from, to time.Time) bool {
	start, end := p.span()
	return start.Before(to) && end.After(from)
}

func compareFiles(a, b fileID) int {
	return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Stream, b.Stream))
}
