package release

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"freshet/index"
	"freshet/internal/page"
)

// OpenLive opens the live version of the data folder dir in this process, verified and with the change log replayed.
// If that fails it opens the standby, as the daemon would. changes returns some or all of the entries after a revision.
func OpenLive(dir string, changes func(after uint64) ([]page.Change, error)) (searcher *index.Searcher, version string, err error) {
	shelf := shelfIn(dir)
	p, err := shelf.readPointer()
	if err != nil {
		return nil, "", err
	}
	var unfit error
	for _, id := range p.versions() {
		searcher, err := shelf.open(p, id, changes)
		if err == nil {
			if unfit != nil {
				slog.Warn("searching the standby", "cause", unfit)
			}
			return searcher, id, nil
		}
		unfit = cmp.Or(unfit, fmt.Errorf("version %s cannot be searched (%w); `freshet build` replaces it", id, err))
	}
	return nil, "", cmp.Or(unfit, index.ErrNoVersion)
}

func (s shelf) open(p pointer, id string, changes func(after uint64) ([]page.Change, error)) (*index.Searcher, error) {
	if slices.Contains(p.Ahead, id) {
		return nil, errAhead
	}
	searcher, m, err := index.OpenVersion(s.path(id))
	if err != nil {
		return nil, err
	}
	if err := replay(m.Change, changes, searcher.Apply); err != nil {
		return nil, errors.Join(err, searcher.Close())
	}
	return searcher, nil
}

// Finding is the health of one version. Err is nil for a whole one.
// A finding about the pointer file or the folder itself has no Version.
type Finding struct {
	Version string
	Err     error
}

// Check verifies the pointer file and every version in the data folder dir, oldest first.
func Check(dir string) (findings []Finding) {
	shelf := shelfIn(dir)
	p, unread := shelf.readPointer()
	ids, unlisted := shelf.list()
	if err := cmp.Or(unlisted, unread); err != nil {
		findings = append(findings, Finding{Err: err})
	} else if p.Live == "" && len(ids) > 0 {
		findings = append(findings, Finding{Err: fmt.Errorf("versions/%s names no live version; run `freshet build`", pointerName)})
	}
	ids = append(ids, p.versions()...)
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		err := shelf.verify(id)
		if slices.Contains(p.Ahead, id) {
			err = cmp.Or(err, errAhead)
		}
		findings = append(findings, Finding{id, err})
	}
	return findings
}
