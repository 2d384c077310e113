package crawldb

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"freshet/crawl/frontier"
	"freshet/crawl/visit"
	"freshet/internal/i18n"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Outage says why the last work on an origin stopped with URLs still due.
type Outage struct {
	Cause     i18n.Message `json:"cause,omitzero"`
	NoContact bool         `json:"no_contact,omitempty"`
	// NoBrowser says that the fault is not the origin's, and that Cause tells what to do.
	NoBrowser bool `json:"no_browser,omitempty"`
	// Until is the end of the host's pause, if it has one.
	Until time.Time `json:"until,omitzero"`
	// Runs counts the runs in a row that have met the outage, the first of them at Since.
	Since time.Time `json:"since"`
	Runs  int       `json:"runs"`
	// Partial says that some visits went through first.
	Partial bool `json:"partial,omitempty"`
}

var (
	outages = store.NewLenientTable[Outage]("crawl.troubles") // by origin
	// listProblems holds what is wrong with the sitemaps and feeds that were discovered on a source's site. Its keys are SOURCE URL.
	listProblems = store.NewLenientTable[i18n.Message]("crawl.faults")
)

// Outage returns an origin's outage, if it has one.
func (tx Tx) Outage(origin string) (Outage, bool) { return outages.Get(tx.Tx, origin) }

// Outages yields every outage by its origin.
func (tx Tx) Outages() iter.Seq2[string, Outage] { return outages.Records(tx.Tx, "", "") }

// NoteOutage starts an origin's outage, or counts one more run of it.
func (tx Tx) NoteOutage(origin string, o Outage) error {
	o.Since, o.Runs = tx.db.Now(), 1
	if before, known := tx.Outage(origin); known && before.Until.IsZero() && !before.NoContact {
		o.Since, o.Runs = before.Since, before.Runs+1
	}
	return outages.Put(tx.Tx, origin, o)
}

// EndOutage forgets an origin's outage. It writes nothing if there is none.
func (db *DB) EndOutage(origin string) error {
	if out, err := Read(db, func(tx Tx) bool { return outages.Has(tx.Tx, origin) }); !out {
		return err
	}
	return db.Update(func(tx Tx) error { return outages.Delete(tx.Tx, origin) })
}

// PruneOutages deletes the outages of origins that have no source. If one still matters, the next run notes it again.
func (tx Tx) PruneOutages() error {
	for _, origin := range slices.Collect(outages.Keys(tx.Tx, "", "")) {
		if len(tx.db.Sources.At(origin)) > 0 {
			continue
		}
		if err := outages.Delete(tx.Tx, origin); err != nil {
			return err
		}
	}
	return nil
}

// SetSourceProblem sets the problem of an entry's source, if the entry is that source's own URL.
func (tx Tx) SetSourceProblem(e frontier.Entry, problem i18n.Message) error {
	if s, _ := tx.db.Sources.Get(e.Source); !e.Start || s.Problem == problem {
		return nil
	}
	return tx.UpdateSource(e.Source, func(s *Source) { s.Problem = problem })
}

// NoteListProblem records or clears the problem of a feed or sitemap that was discovered on a source's site.
func (tx Tx) NoteListProblem(e frontier.Entry) error {
	key := e.Source + " " + e.URL
	switch {
	case e.Start || e.Kind == visit.Page:
		return nil
	case e.Problem.IsZero() || e.Canonical != "":
		return listProblems.Delete(tx.Tx, key)
	}
	code := "source.sitemap"
	if e.Kind == visit.Feed {
		code = "source.feed"
	}
	return listProblems.Put(tx.Tx, key, i18n.New(code, "url", e.URL, "cause", e.Problem))
}

// ListProblem names the first of a source's sitemaps and feeds that has a problem, and counts the others.
func (tx Tx) ListProblem(source string) (text i18n.Message) {
	count := 0
	for key, problem := range listProblems.Records(tx.Tx, source+" ", "") {
		if tx.HasEntry(key[len(source)+1:]) {
			text, count = cmp.Or(text, problem), count+1
		}
	}
	if count > 1 {
		text = i18n.New("source.more_lists", "first", text, "count", count-1)
	}
	return text
}

// OutageOf returns the outage of a source's server, or the zero one. A folder has no server.
func (tx Tx) OutageOf(s Source) (o Outage) {
	if !s.IsFolder() {
		o, _ = tx.Outage(weburl.Origin(s.Location))
	}
	return o
}
