package crawl

import (
	"freshet/crawl/frontier"
	"freshet/crawl/internal/crawldb"
	"freshet/internal/store"
)

// lastConverter holds, under one key, the extract.Reader.Converter that the crawler last started with.
var lastConverter = store.NewLenientTable[string]("crawl.converter")

// rereadForConverter has the pages that are found only by name read again when a Tika server is newly named, or its settings change.
func rereadForConverter(db *crawldb.DB, converter string) error {
	const key = "tika"
	changed, err := crawldb.Read(db, func(tx crawldb.Tx) bool {
		last, _ := lastConverter.Get(tx.Tx, key)
		return last != converter
	})
	if err != nil || !changed {
		return err
	}
	err = db.UpdateEach("", func(tx crawldb.Tx, e frontier.Entry) error {
		if converter == "" || !e.NameOnly || e.Retired() {
			return nil
		}
		e.Reread(frontier.Revisits)
		return tx.PutEntry(e)
	})
	if err != nil {
		return err
	}
	return db.Update(func(tx crawldb.Tx) error { return lastConverter.Put(tx.Tx, key, converter) })
}
