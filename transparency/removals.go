package transparency

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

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

// Ground is a reason for a removal, as the public is told it.
type Ground string

// The grounds. Dropped is not counted among the removals.
const (
	deletedBySite     Ground = "deleted_by_site"
	indexingForbidden Ground = "indexing_forbidden"
	ownerOptOut       Ground = "owner_opt_out"
	legal             Ground = "legal"
	dropped           Ground = "dropped"
)

// byWeight decides where a page is counted that left for two reasons in a month, so that a legal removal is never hidden.
var byWeight = []Ground{deletedBySite, indexingForbidden, ownerOptOut, legal}

// A page that has moved is still in the results, so it has no ground.
var grounds = map[page.Reason]Ground{
	page.Gone: deletedBySite, page.NotFound: deletedBySite, page.Unreadable: deletedBySite, page.Relocated: deletedBySite,
	page.NoIndex: indexingForbidden, page.Disallowed: indexingForbidden, page.Denied: indexingForbidden,
	page.Owner: ownerOptOut, page.Legal: legal, page.Dropped: dropped,
}

// Label gives the ground in words.
func (g Ground) Label() string {
	return map[Ground]string{
		deletedBySite:     "Deleted by the site",
		indexingForbidden: "Indexing forbidden",
		ownerOptOut:       "The owner’s opt-out",
		legal:             "Legal ground",
		dropped:           "Source dropped",
	}[g]
}

func (r *reading) readRemovals() {
	weights := map[uint64]int8{}
	reinstated, quarantined, droppedPages, pageDays := distinct{}, distinct{}, distinct{}, distinct{}
	var removed daily[Count]
	c := examine(r, func(line journal.Removal) {
		ground := grounds[line.Reason]
		switch weight := slices.Index(byWeight, ground); {
		case page.BuiltIn(line.URL):
		case line.Kind == journal.Reinstated:
			reinstated.add(line.URL)
		case line.Kind == journal.Quarantined:
			quarantined.add(line.URL)
		case line.Kind == journal.Removed && ground == dropped:
			droppedPages.add(line.URL)
		case line.Kind == journal.Removed && weight >= 0:
			key, day := xxhash.Sum64String(line.URL), r.day(line.At)
			weights[key] = max(weights[key], int8(weight))
			if pageDays.add(strconv.Itoa(day) + " " + line.URL) {
				removed[day]++
			}
		}
	})
	pages := map[Ground]Count{}
	for _, weight := range weights {
		pages[byWeight[weight]]++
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
	r.eachDay(c, func(d *Day, number int, c coverage) { d.Removed = figure(c, removed[number]) })
}
