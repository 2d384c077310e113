package journal

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/atomicfile"
)

// A summary is what a reader has counted in one file so far, kept so that its next reading begins where this one ended.
// It is derived from the file, so it is in no backup, and one that is missing, damaged or about other bytes is made again.
const summaryFolder = "summaries"

const (
	// Fewer new bytes than this are quicker read again than saved.
	minSummarized = 32 << 10
	// So many bytes are always held against their summary, which takes under a millisecond.
	alwaysCompared = 1 << 20
)

// Care says how much of a file is read again that has a summary.
type Care int

const (
	// Quick believes that a large file which is unchanged, or has grown, still begins with the summarised bytes.
	Quick Care = iota
	// Careful checks those bytes against their CRC, unless the file is unchanged since that was last done.
	Careful
	// Afresh reads every line, and neither uses nor saves a summary.
	Afresh
)

// A Summarizer counts the events of a stream into an S for each file. S must have exported fields, for package gob.
type Summarizer[E Event, S any] struct {
	// Name is all that the result depends on beside the events. It must change when S or Add does.
	Name string
	Add  func(*S, E)
}

type summary[S any] struct {
	Progress progress
	File     stamp
	// Compared says that the file was as File says when its bytes were last read from the start.
	Compared bool
	Value    S
}

// Read is Examine, but passes take the sum of each file's events, with the start of its day.
func (z Summarizer[E, S]) Read(ctx context.Context, j *Journal, from, to time.Time, care Care, take func(day time.Time, sum *S)) (Evidence, error) {
	return examineFiles[E](ctx, j, from, to, func(at fileID) (Digest, fault) {
		day, end := at.span()
		start := day
		if from.After(start) {
			start = from
		}
		if to.Before(end) {
			end = to
		}
		s, found := z.summarize(ctx, j, at, start, end, care)
		take(day, &s.Value)
		return s.Progress.Digest, found
	})
}

func (z Summarizer[E, S]) summarize(ctx context.Context, j *Journal, at fileID, from, to time.Time, care Care) (s summary[S], found fault) {
	path := fmt.Sprintf("%s%016x", at.summaryPrefix(j.dir), xxhash.Sum64String(fmt.Sprint(z.Name, from.UnixNano(), to.UnixNano())))
	if care != Afresh {
		j.summarizing.Lock()
		defer j.summarizing.Unlock()
		s = loadSummary[S](path)
	}
	f, found := j.openListed(at)
	if found != "" {
		return summary[S]{}, found
	}
	defer f.Close()
	before := s
	if !s.resume(f, care) {
		if f, found = j.openListed(at); found != "" {
			return summary[S]{}, found
		}
		defer f.Close()
		s = summary[S]{File: f.stamp, Compared: true}
	}
	begun := s.Progress.Read.Size
	found = verify(ctx, f, f.want, f.listed, &s.Progress, func(e E) bool {
		used := !e.When().Before(from) && e.When().Before(to)
		if used {
			z.Add(&s.Value, e)
		}
		return used
	})
	discarded := begun < before.Progress.Read.Size
	compared := begun > alwaysCompared && s.Compared && (!before.Compared || s.File != before.File)
	if care != Afresh && ctx.Err() == nil && found != unreadable && (discarded || compared || s.Progress.Read.Size-begun >= minSummarized) {
		_ = s.save(path) // on a full disk, the next reading only takes longer
	}
	return s, found
}

// resume moves f past the summarised bytes, and reports whether they are still the same.
func (s *summary[S]) resume(f listedFile, care Care) bool {
	p := &s.Progress
	unchanged, grown := f.stamp == s.File, f.zipped == nil && f.stamp.Size > s.File.Size
	believed := unchanged && s.Compared || care == Quick && (unchanged || grown)
	// The CRC up to the catalog's checkpoint cannot be taken from the middle of what is skipped.
	skippable := f.want.Size == p.Marked.Size || f.want.Size >= p.Read.Size && p.Marked.Size == p.Read.Size
	s.File = f.stamp
	if p.Read.Size > alwaysCompared && believed && skippable {
		s.Compared = s.Compared && unchanged
		return f.skip(p.Read.Size) == nil
	}
	var read checkpoint
	if _, err := io.CopyN(&read, f, min(f.want.Size, p.Read.Size)); err != nil {
		return false
	}
	s.Compared, p.Marked = true, read
	_, err := io.CopyN(&read, f, p.Read.Size-read.Size)
	return err == nil && read == p.Read
}

func (p fileID) summaryPrefix(dir string) string {
	return filepath.Join(dir, summaryFolder, string(p.Stream)+"-"+p.Day+"-")
}

// A summary's file is a gob behind its CRC-32.
func loadSummary[S any](path string) (s summary[S]) {
	data, _ := os.ReadFile(path)
	if len(data) < crc32.Size || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]) ||
		gob.NewDecoder(bytes.NewReader(data[crc32.Size:])).Decode(&s) != nil {
		return summary[S]{}
	}
	return s
}

func (s *summary[S]) save(path string) error {
	file := bytes.NewBuffer(make([]byte, crc32.Size))
	if err := gob.NewEncoder(file).Encode(s); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := atomicfile.Sweep(filepath.Dir(path)); err != nil {
		return err
	}
	data := file.Bytes()
	binary.BigEndian.PutUint32(data, crc32.ChecksumIEEE(data[crc32.Size:]))
	return atomicfile.WriteBytes(path, data)
}

// summariesOf returns the paths of those of a file.
func (j *Journal) summariesOf(at fileID) (paths []string) {
	dir, prefix := filepath.Split(at.summaryPrefix(j.dir))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// forgetSummaries deletes those of a file.
func (j *Journal) forgetSummaries(at fileID) {
	for _, path := range j.summariesOf(at) {
		_ = os.Remove(path) // one that is left is never read
	}
}
