package transparency

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"freshet/internal/atomicfile"
	"freshet/internal/formatversion"
)

// ErrNotFrozen means that the archive has no such month or revision.
var ErrNotFrozen = errors.New("no such report has been frozen; a month is frozen when it is over")

// Name is a report's name in addresses and files: "2026-03", or "2026-03-r2" for one revision.
type Name struct {
	Month    Month
	Revision int
}

// ParseName reads what Name.String writes.
func ParseName(text string) (Name, error) {
	monthText, revisionText, _ := strings.Cut(text, "-r")
	month, err := parseMonth(monthText)
	revision, _ := strconv.Atoi(revisionText)
	name := Name{month, revision}
	if err == nil && name.String() != text {
		err = fmt.Errorf("%q is not a revision; write it such as %s-r1", text, month)
	}
	return name, err
}

func (n Name) String() string {
	if n.Revision <= 0 {
		return string(n.Month)
	}
	return fmt.Sprintf("%s-r%d", n.Month, n.Revision)
}

// Name names the report's own revision.
func (r Report) Name() Name { return Name{r.Month, r.Revision} }

// archive is the folder of frozen reports. Each revision is a JSON file that is never written again.
type archive struct{ dir string }

func newArchive(dataDir string) archive { return archive{filepath.Join(dataDir, "reports", "monthly")} }

func (a archive) path(n Name) string { return filepath.Join(a.dir, n.String()+".json") }

// names lists every revision, oldest first.
func (a archive) names() ([]Name, error) {
	entries, err := os.ReadDir(a.dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("list the frozen reports: %w", err)
	}
	var names []Name
	for _, entry := range entries {
		stem, isJSON := strings.CutSuffix(entry.Name(), ".json")
		if n, err := ParseName(stem); isJSON && err == nil && n.Revision > 0 {
			names = append(names, n)
		}
	}
	slices.SortFunc(names, func(a, b Name) int { return cmp.Or(cmp.Compare(a.Month, b.Month), a.Revision-b.Revision) })
	return names, nil
}

// latest gives the last revision of each frozen month.
func (a archive) latest() (map[Month]int, error) {
	names, err := a.names()
	revisions := map[Month]int{}
	for _, n := range names {
		revisions[n.Month] = n.Revision
	}
	return revisions, err
}

// load takes revision 0 for the latest.
func (a archive) load(n Name) (Report, error) {
	if n.Revision == 0 {
		revisions, err := a.latest()
		if err != nil {
			return Report{}, err
		}
		n.Revision = revisions[n.Month]
	}
	var report Report
	err := atomicfile.ReadJSON(a.path(n), &report)
	if n.Revision == 0 || errors.Is(err, os.ErrNotExist) {
		return Report{}, fmt.Errorf("%s: %w", n, ErrNotFrozen)
	}
	switch {
	case report.Format > Format:
		return Report{}, formatversion.TooNew(a.path(n), report.Format, Format)
	case err != nil || report.Name() != n:
		return Report{}, fmt.Errorf("%s is damaged; restore it from a backup, or make a new revision with `freshet report %s --revise --note TEXT`", a.path(n), n.Month)
	}
	return report, nil
}

func (a archive) save(report Report) error {
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return fmt.Errorf("freeze the report: %w", err)
	}
	if err := atomicfile.Sweep(a.dir); err != nil {
		return fmt.Errorf("freeze the report: %w", err)
	}
	return atomicfile.WriteJSON(a.path(report.Name()), report)
}
