package journal

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Check reads every file that the catalog names. It returns how many there are, and what is lost or damaged.
func Check(dir string) (files int, problems []error, err error) {
	c, err := readCatalog(dir)
	if err != nil {
		return 0, nil, err
	}
	// A lost catalog cannot be mended, so it is a problem for a month only.
	if exists(dir) && c.beginning.AfterLoss && time.Since(c.beginning.Began) < 31*24*time.Hour {
		problems = append(problems, c.beginning.Loss().Err())
	}
	for _, at := range c.files() {
		if c.checkpoints[at].Pruned {
			continue
		}
		files++
		found := checkFile(at.path(dir), c.checkpoints[at])
		if found == torn { // a writer may have been in the middle of the line
			found = checkFile(at.path(dir), c.checkpoints[at])
		}
		if found != "" {
			problems = append(problems, fmt.Errorf("%s %s", at.path(dir), found))
		}
	}
	return files, problems, nil
}

// CheckSince returns why the journal in dir may lack some of a stream's events since a time, or nil.
func CheckSince[E Event](dir string, since time.Time) error {
	if !Exists(dir) {
		return errors.New("the folder held no journal")
	}
	c, err := readCatalog(dir)
	if err != nil {
		return err
	}
	if c.beginning.Began.After(since) {
		return errors.New("the folder's journal began after the backup")
	}
	var none E
	for _, at := range c.filesOf(dir, none.Stream()) {
		if at.Day < dayOf(since) {
			continue
		}
		if found := checkFile(at.path(dir), c.checkpoints[at]); found != "" {
			return fmt.Errorf("the journal file %s %s", at.name(), found)
		}
	}
	return nil
}

// Continues reports whether the journal in dir is whole, and holds all that the one in earlier does.
func Continues(dir, earlier string) bool {
	later, err1 := readCatalog(dir)
	before, err2 := readCatalog(earlier)
	if err1 != nil || err2 != nil || !later.beginning.Began.Equal(before.beginning.Began) {
		return false
	}
	for at, m := range before.checkpoints {
		if !m.Pruned && !later.checkpoints[at].Pruned && checkFile(at.path(dir), m) != "" {
			return false
		}
	}
	_, problems, err := Check(dir)
	return err == nil && len(problems) == 0
}

func checkFile(path string, want checkpoint) fault {
	f, err := openLines(path)
	if err != nil {
		return faultOf(err)
	}
	defer f.Close()
	return verify(context.Background(), f, want, true, &progress{}, func(anyEvent) bool { return true })
}

// anyEvent is what the lines of all streams have.
type anyEvent struct {
	At time.Time `json:"at"`
}

func (e anyEvent) When() time.Time { return e.At }
