package transparency

import (
	"slices"

	"freshet/internal/i18n"
	"freshet/internal/journal"
	"freshet/internal/page"
)

// Removals counts the pages that left the results. Total is the sum of the four reasons.
type Removals struct {
	Total             Figure[Count] `json:"total"`
	DeletedBySite     Figure[Count] `json:"deleted_by_site"`
	IndexingForbidden Figure[Count] `json:"indexing_forbidden"`
	Legal             Figure[Count] `json:"legal"`
	OwnerOptOut       Figure[Count] `json:"owner_opt_out"`

	Reinstated  Figure[Count] `json:"reinstated"`
	Quarantined Figure[Count] `json:"quarantined"`
	Dropped     Figure[Count] `json:"dropped"`
}

// Reason is why a page was removed, as the public is told it.
type Reason string

// The reasons. Dropped is not counted among the removals.
const (
	deletedBySite     Reason = "deleted_by_site"
	indexingForbidden Reason = "indexing_forbidden"
	ownerOptOut       Reason = "owner_opt_out"
	legal             Reason = "legal"
	dropped           Reason = "dropped"
)

// reasonsByPriority decides where a page is counted that left for two reasons in a month, so that a legal removal is never hidden.
var reasonsByPriority = [...]Reason{deletedBySite, indexingForbidden, ownerOptOut, legal}

// A page that has moved is still in the results, so it has no public reason.
var publicReasons = map[page.Reason]Reason{
	page.Gone: deletedBySite, page.NotFound: deletedBySite, page.Unreadable: deletedBySite, page.Relocated: deletedBySite,
	page.NoIndex: indexingForbidden, page.Disallowed: indexingForbidden, page.Denied: indexingForbidden,
	page.Owner: ownerOptOut, page.Legal: legal, page.Dropped: dropped,
}

// Label gives the reason in words.
func (g Reason) Label() i18n.Message {
	return map[Reason]i18n.Message{
		deletedBySite:     i18n.New("figure.deleted_by_site"),
		indexingForbidden: i18n.New("figure.indexing_forbidden"),
		ownerOptOut:       i18n.New("figure.owner_opt_out"),
		legal:             i18n.New("figure.legal"),
		dropped:           i18n.New("figure.source_dropped"),
	}[g]
}

// removalTally holds the URLs of pages. Its fields are exported for package gob.
type removalTally struct {
	// ByReason is in the order of reasonsByPriority.
	ByReason                         [len(reasonsByPriority)]distinct
	ByDay                            daily[distinct]
	Reinstated, Quarantined, Dropped distinct
}

func (t *removalTally) merge(other *removalTally) {
	for i := range t.ByReason {
		t.ByReason[i].merge(other.ByReason[i])
	}
	for day := range t.ByDay {
		t.ByDay[day].merge(other.ByDay[day])
	}
	t.Reinstated.merge(other.Reinstated)
	t.Quarantined.merge(other.Quarantined)
	t.Dropped.merge(other.Dropped)
}

func (r *computation) addRemoval(t *removalTally, line journal.Removal) {
	reason := publicReasons[line.Reason]
	switch priority := slices.Index(reasonsByPriority[:], reason); {
	case page.BuiltIn(line.URL):
	case line.Kind == journal.Reinstated:
		t.Reinstated.add(line.URL)
	case line.Kind == journal.Quarantined:
		t.Quarantined.add(line.URL)
	case line.Kind == journal.Removed && reason == dropped:
		t.Dropped.add(line.URL)
	case line.Kind == journal.Removed && priority >= 0:
		t.ByReason[priority].add(line.URL)
		t.ByDay[r.day(line.At)].add(line.URL)
	}
}

func (r *computation) readRemovals() {
	var t removalTally
	c := readSummaries(r, journal.Summarizer[journal.Removal, removalTally]{Name: "removals 1 " + r.Timezone, Add: r.addRemoval}, t.merge)
	var all distinct
	pages := map[Reason]Count{}
	for i, reason := range slices.Backward(reasonsByPriority[:]) {
		before := all.count()
		all.merge(t.ByReason[i])
		pages[reason] = all.count() - before
	}
	r.Removals = Removals{
		Total:             figure(c, all.count()),
		DeletedBySite:     figure(c, pages[deletedBySite]),
		IndexingForbidden: figure(c, pages[indexingForbidden]),
		Legal:             figure(c, pages[legal]),
		OwnerOptOut:       figure(c, pages[ownerOptOut]),
		Reinstated:        figure(c, t.Reinstated.count()),
		Quarantined:       figure(c, t.Quarantined.count()),
		Dropped:           figure(c, t.Dropped.count()),
	}
	r.eachDay(c, func(d *Day, number int, c gaps) { d.Removed = figure(c, t.ByDay[number].count()) })
}
