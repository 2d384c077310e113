package crawldb

import (
	"slices"
	"testing"

	"freshet/crawl/frontier"
)

func TestADeletedURLIsUnknownAgain(t *testing.T) {
	db := openDB(t)
	const kept, deleted, fresh, unwanted = "https://a.test/kept", "https://a.test/deleted", "https://a.test/new", "https://b.test/"
	var known KnownURLs
	expectAfter := func(change func(Tx) error, want ...string) {
		t.Helper()
		if err := db.Update(change); err != nil {
			t.Fatal(err)
		}
		for range 2 { // the second time from memory
			got, err := known.Unknown(db, []string{kept, deleted, fresh, unwanted}, func(url string) bool { return url != unwanted })
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		}
	}
	expectAfter(func(tx Tx) error { return tx.PutEntry(frontier.Entry{URL: kept}) }, deleted, fresh)
	expectAfter(func(tx Tx) error { return tx.PutEntry(frontier.Entry{URL: deleted}) }, fresh)
	expectAfter(func(tx Tx) error { return tx.DropURL(deleted) }, deleted, fresh)
}
