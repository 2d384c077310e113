package release

import (
	"fmt"
	"maps"
	"slices"

	"freshet/index"
)

// Difference is what changed from one version to another, as they were built.
type Difference struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Added   []string `json:"added"`
	Changed []string `json:"changed"`
	Removed []Absent `json:"removed"`
}

// Absent is a page that the later version lacks, with the store's reason if it has one now.
type Absent struct {
	URL    string `json:"url"`
	Reason string `json:"reason,omitempty"`
}

// Compare lists the pages by which two versions on the disk differ. It takes the names that Find does.
func (r *Releaser) Compare(from, to string) (Difference, error) {
	versions, err := r.Versions()
	if err != nil {
		return Difference{}, err
	}
	var ids [2]string
	var lists [2]index.PageList
	for i, name := range []string{from, to} {
		v, err := Find(versions, name)
		if err != nil {
			return Difference{}, err
		}
		if v.Bytes == nil {
			return Difference{}, fmt.Errorf("version %s is %s, and only versions on the disk can be compared; index.keep sets how many stay", v.ID, v.Status)
		}
		ids[i] = v.ID
		if _, lists[i], err = r.folder.pageList(v.ID); err != nil {
			return Difference{}, fmt.Errorf("version %s: %w", v.ID, err)
		}
	}
	d := Difference{From: ids[0], To: ids[1], Added: []string{}, Changed: []string{}, Removed: []Absent{}}
	for _, url := range slices.Sorted(maps.Keys(lists[1])) {
		if before, was := lists[0][url]; !was {
			d.Added = append(d.Added, url)
		} else if before != lists[1][url] {
			d.Changed = append(d.Changed, url)
		}
		delete(lists[0], url)
	}
	absent, err := r.explain(slices.Sorted(maps.Keys(lists[0])))
	d.Removed = append(d.Removed, absent...)
	return d, err
}
