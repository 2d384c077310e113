package release

import (
	"fmt"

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
	var lists [2]*index.PageList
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
	var removed []string
	lists[0].Compare(lists[1], func(before, after index.ListedPage) {
		switch {
		case before.URL == "":
			d.Added = append(d.Added, after.URL)
		case after.URL == "":
			removed = append(removed, before.URL)
		case before.Revision != after.Revision:
			d.Changed = append(d.Changed, after.URL)
		}
	})
	absent, err := r.explain(removed)
	d.Removed = append(d.Removed, absent...)
	return d, err
}
