package journal

import (
	"os"
	"slices"
	"time"
)

// bulky streams grow with the crawl, and are nearly all of a journal.
var bulky = []Stream{Request{}.Stream(), Forbidden{}.Stream(), Step{}.Stream(), Call{}.Stream()}

// PruneOldest deletes the oldest files of the bulky streams until it has freed the given bytes, but none whose day ends after by. It
// returns the day of the last file deleted, or "". It must not overlap with CompressAndPrune.
func (j *Journal) PruneOldest(bytes int64, by time.Time) (lastDay string, err error) {
	var ids []fileID
	err = j.locked(func() error {
		ids = j.catalog.files()
		return nil
	})
	if err != nil {
		return "", err
	}
	for _, at := range ids {
		if _, end := at.span(); bytes <= 0 || end.After(by) {
			break
		}
		size := sizeOf(at.path(j.dir)) + sizeOf(at.path(j.dir)+compressed)
		if size == 0 || !slices.Contains(bulky, at.Stream) {
			continue
		}
		for _, path := range j.summariesOf(at) { // they go with it
			size += sizeOf(path)
		}
		if err := j.prune(at); err != nil {
			return lastDay, err
		}
		bytes, lastDay = bytes-size, at.Day
	}
	return lastDay, nil
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
