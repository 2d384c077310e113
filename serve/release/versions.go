package release

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"freshet/index"
	"freshet/internal/config"
	"freshet/internal/journal"
)

// Status is what has become of a version.
type Status string

// Live, Standby, Kept, Unfit and Outdated versions may be on the disk. A Pruned one no longer is, and a build with any other status left no files.
const (
	Live     Status = "live"
	Standby  Status = "standby"
	Kept     Status = "kept"
	Pruned   Status = "pruned"
	Refused  Status = "refused"
	Failed   Status = "failed"
	Unfit    Status = "unfit"
	Outdated Status = "outdated" // its index has an older format
)

// Version is one build of the history.
type Version struct {
	ID     string    `json:"id"`
	Status Status    `json:"state"`
	Built  time.Time `json:"built"`
	Cause  string    `json:"cause,omitempty"`
	Pages  *int      `json:"pages"`
	// Engine and Bytes are known while the version is on the disk, as is the names of its Index in a cluster and of its Model.
	Engine     config.Engine     `json:"engine,omitempty"`
	Index      string            `json:"index,omitempty"`
	Model      string            `json:"model,omitempty"`
	Bytes      *int64            `json:"bytes"`
	Verdicts   []journal.Verdict `json:"verdicts"`
	Forced     bool              `json:"forced"`
	RolledBack bool              `json:"rolled_back"`
	Note       string            `json:"note,omitempty"`
	Error      string            `json:"error,omitempty"`
}

// history returns the lines of the release journal that can be read; `doctor` reports the others.
func (r *Releaser) history() (events []journal.Release) {
	endOfTime := time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)
	for event, err := range journal.Read[journal.Release](r.opts.Journal.Dir(), time.Time{}, endOfTime) {
		if err == nil {
			events = append(events, event)
		}
	}
	return events
}

// Versions returns every build that the journal or the disk knows, newest first.
func (r *Releaser) Versions() ([]Version, error) {
	known := map[string]*Version{}
	version := func(id string) *Version {
		if known[id] == nil {
			built, _ := time.Parse(idLayout, id)
			known[id] = &Version{ID: id, Status: Pruned, Built: built, Verdicts: []journal.Verdict{}}
		}
		return known[id]
	}
	for _, event := range r.history() {
		if event.Kind == journal.RolledBack {
			version(event.Previous).RolledBack = true
		} else if event.Kind != journal.Failover {
			version(event.Version).applyEvent(event)
		}
	}
	onDisk, err := r.folder.list()
	if err != nil {
		return nil, err
	}
	live, standby := r.roles()
	for _, id := range append(onDisk, r.current().versions()...) {
		v := version(id)
		m, err := index.ReadManifest(r.folder.path(id))
		if err == nil {
			v.Pages, v.Bytes, v.Verdicts, v.Forced, v.Note = cmp.Or(v.Pages, &m.Pages), new(m.Bytes()), m.Verdicts, m.Forced, m.Note
			if v.Engine, v.Index = m.Engine, m.Index; m.Model != nil {
				v.Model = m.Model.Name
			}
			r.mu.Lock()
			err = r.unfit[id]
			r.mu.Unlock()
			if err == nil {
				err = m.CheckFormat()
			}
		}
		switch {
		case errors.Is(err, index.ErrOutdated):
			v.Status, v.Error = Outdated, ""
		case err != nil:
			v.Status, v.Error = Unfit, err.Error()
		case id == live:
			v.Status, v.Error = Live, ""
		case id == standby:
			v.Status, v.Error = Standby, ""
		case v.Status == Pruned:
			v.Status = Kept
		}
	}
	all := make([]Version, 0, len(known))
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(known))) {
		all = append(all, *known[id])
	}
	return all, nil
}

func (v *Version) applyEvent(event journal.Release) {
	v.Error = event.Error
	switch event.Kind {
	case journal.Unfit:
		v.Status = Unfit
		return
	case journal.Refused:
		v.Status = Refused
	case journal.BuildFailed:
		v.Status = Failed
	}
	v.Cause, v.Pages, v.Note, v.Forced = event.Cause, event.Pages, event.Note, event.Kind == journal.Forced
	v.Verdicts = append([]journal.Verdict{}, event.Verdicts...)
}

// Find returns the version that name means: an ID, the unambiguous start of one, "live" or "standby".
func Find(versions []Version, name string) (Version, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	matches := slices.DeleteFunc(slices.Clone(versions), func(v Version) bool {
		return !strings.HasPrefix(v.ID, name) && (Status(name) != v.Status || (v.Status != Live && v.Status != Standby))
	})
	switch len(matches) {
	case 0:
		return Version{}, fmt.Errorf("there is no version %q; `freshet versions` lists them", name)
	case 1:
		return matches[0], nil
	}
	return Version{}, fmt.Errorf("%d versions begin with %q; give more of the ID", len(matches), name)
}
