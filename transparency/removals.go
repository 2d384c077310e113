package transparency

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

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
var reasonsByPriority = []Reason{deletedBySite, indexingForbidden, ownerOptOut, legal}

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

func (r *computation) readRemovals() {
	weights := map[uint64]int8{}
	reinstated, quarantined, droppedPages, pageDays := distinct{}, distinct{}, distinct{}, distinct{}
	var removed daily[Count]
	c := readStream(r, func(line journal.Removal) {
		reason := publicReasons[line.Reason]
		switch weight := slices.Index(reasonsByPriority, reason); {
		case page.BuiltIn(line.URL):
		case line.Kind == journal.Reinstated:
			reinstated.add(line.URL)
		case line.Kind == journal.Quarantined:
			quarantined.add(line.URL)
		case line.Kind == journal.Removed && reason == dropped:
			droppedPages.add(line.URL)
		case line.Kind == journal.Removed && weight >= 0:
			key, day := xxhash.Sum64String(line.URL), r.day(line.At)
			weights[key] = max(weights[key], int8(weight))
			if pageDays.add(strconv.Itoa(day) + " " + line.URL) {
				removed[day]++
			}
		}
	})
	pages := map[Reason]Count{}
	for _, weight := range weights {
		pages[reasonsByPriority[weight]]++
	}
	r.Removals = Removals{
		Total:             figure(c, Count(len(weights))),
		DeletedBySite:     figure(c, pages[deletedBySite]),
		IndexingForbidden: figure(c, pages[indexingForbidden]),
		Legal:             figure(c, pages[legal]),
		OwnerOptOut:       figure(c, pages[ownerOptOut]),
		Reinstated:        figure(c, reinstated.count()),
		Quarantined:       figure(c, quarantined.count()),
		Dropped:           figure(c, droppedPages.count()),
	}
	r.eachDay(c, func(d *Day, number int, c gaps) { d.Removed = figure(c, removed[number]) })
}
