package transparency

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"freshet/internal/journal"
)

// Verification is the outcome of computing a frozen report again.
type Verification struct {
	Name     Name
	Journals int
	// Differences is empty if the journals give exactly the frozen report.
	Differences []string
	// Superseded is set if a later revision has corrected this one, which is then expected to differ.
	Superseded bool
}

// Verify computes a frozen report again from the journals and compares the two.
func (r *Reporter) Verify(ctx context.Context, name Name) (Verification, error) {
	frozen, err := r.archive.load(name)
	if err != nil {
		return Verification{}, err
	}
	zone, err := r.recomputable(frozen)
	if err != nil {
		return Verification{}, err
	}
	again, err := r.compute(ctx, name.Month, zone, journal.Afresh)
	if err != nil {
		return Verification{}, err
	}
	again.Edition = frozen.Edition
	latest, err := r.archive.latest()
	if err != nil {
		return Verification{}, err
	}
	v := Verification{
		Name: frozen.Name(), Journals: len(frozen.Journals), Superseded: latest[name.Month] > frozen.Revision,
		Differences: append(differences(digestTexts(frozen), digestTexts(again)), differences(figureTexts(frozen), figureTexts(again))...),
	}
	was, err := withoutCodes(frozen)
	if err != nil {
		return Verification{}, err
	}
	is, err := withoutCodes(again)
	if err != nil {
		return Verification{}, err
	}
	if len(v.Differences) == 0 && !reflect.DeepEqual(was, is) {
		v.Differences = []string{"the figures agree, but the report's dates, notes or reasons are not those of the journals"}
	}
	return v, nil
}

// withoutCodes is a report's JSON with its reasons in English alone, which is how the earliest reports were frozen.
func withoutCodes(r Report) (tree any, err error) {
	data, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(data, &tree)
	}
	dropCodes(tree)
	return tree, err
}

func dropCodes(tree any) {
	switch tree := tree.(type) {
	case map[string]any:
		delete(tree, "message")
		for _, value := range tree {
			dropCodes(value)
		}
	case []any:
		for _, value := range tree {
			dropCodes(value)
		}
	}
}

// VerifyAll verifies every report that Frozen lists. One that cannot be verified does not stop the others.
func (r *Reporter) VerifyAll(ctx context.Context, progress func(string)) (done []Verification, err error) {
	names, err := r.Frozen()
	for _, name := range names {
		progress("Computing " + name.Month.Name() + " again")
		if v, failure := r.Verify(ctx, name); failure == nil {
			done = append(done, v)
		} else {
			err = errors.Join(err, failure)
		}
	}
	return done, err
}

// Frozen lists the latest revision of each month whose journals are still there, oldest first.
func (r *Reporter) Frozen() ([]Name, error) {
	latest, err := r.archive.latest()
	if err != nil {
		return nil, err
	}
	var names []Name
	for _, month := range slices.Sorted(maps.Keys(latest)) {
		pruned, failure := r.opts.Journal.Pruned(month.start(r.opts.Zone), month.end(r.opts.Zone))
		if err = errors.Join(err, failure); !pruned {
			names = append(names, Name{month, latest[month]})
		}
	}
	return names, err
}

func digestTexts(r Report) map[string]string {
	texts := map[string]string{}
	for _, d := range r.Journals {
		texts["journal/"+d.File] = fmt.Sprintf("%d bytes with the digest %.12s…", d.Bytes, d.SHA256)
	}
	return texts
}

func figureTexts(r Report) map[string]string {
	texts := map[string]string{}
	for _, c := range r.cells() {
		texts[c.Key] = c.value
	}
	return texts
}

func differences(frozen, now map[string]string) (lines []string) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(frozen)), maps.Keys(now))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if frozen[key] != now[key] {
			lines = append(lines, fmt.Sprintf("%s: frozen as %s, now %s", key, cmp.Or(frozen[key], "absent"), cmp.Or(now[key], "absent")))
		}
	}
	return lines
}
