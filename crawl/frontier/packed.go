package frontier

import (
	"time"

	"freshet/crawl/visit"
	"freshet/internal/store"
	"freshet/internal/store/fields"
)

var kinds = []visit.Kind{visit.Page, visit.Feed, visit.Sitemap}

// fields begins with those of a URL that has not been visited, as most have not.
func (e *Entry) fields(c *fields.Codec) {
	c.Flags(&e.Backlog, &e.Parsed, &e.Trusted, &e.Start, &e.Linked, &e.OwnerAsked,
		&e.Lasting, &e.NoIndex, &e.NameOnly, &e.Forbidden, &e.Tombstoned, &e.CookieRedirect)
	fields.Word(c, &e.Kind, kinds)
	fields.Word(c, &e.Route, store.Routes)
	fields.String(c, &e.Source)
	fields.Int(c, &e.Class)
	fields.Int(c, &e.Requeues)
	for _, t := range []*time.Time{&e.Due, &e.Found, &e.Announced, &e.Published} {
		c.Time(t)
	}
	fields.Int(c, &e.Depth)
	fields.Int(c, &e.Repetitive)
	fields.Int(c, &e.Hops)
	fields.String(c, &e.Feed)
	fields.Int(c, &e.PushHash)

	c.Time(&e.Visited)
	fields.Int(c, &e.Status)
	fields.Float(c, &e.History.Days)
	fields.Float(c, &e.History.Changes)
	e.LastBody.fields(c)
	fields.Int(c, &e.ContentHash)
	fields.Int(c, &e.Failures)
	fields.String(c, &e.Rule)
	fields.String(c, &e.Canonical)
	fields.String(c, &e.ServedBy)
	fields.JSON(c, &e.Problem, !e.Problem.IsZero())
	fields.JSON(c, &e.Aliases, len(e.Aliases) > 0)
	fields.JSON(c, &e.Poll, e.Poll != nil)
}

func (b *Body) fields(c *fields.Codec) {
	c.Time(&b.Fetched)
	etag := string(b.ETag)
	if fields.String(c, &etag); etag != "" {
		b.ETag = []byte(etag)
	}
	fields.String(c, &b.LastModified)
	fields.Int(c, &b.Hash)
	fields.String(c, &b.Reader)
	fields.JSON(c, &b.Missing, len(b.Missing) > 0)
	fields.JSON(c, &b.Problem, !b.Problem.IsZero())
}

func encodeEntry(url string, e Entry) ([]byte, error) {
	c := fields.Writer(url)
	e.fields(&c)
	return c.Record()
}

func decodeEntry(url string, data []byte) (e Entry, err error) {
	c := fields.Reader(url, data)
	e.fields(&c)
	e.URL = url
	return e, c.Err()
}

// format1Due was the index of due URLs, with longer keys.
var format1Due = store.NewSet("crawl.due")

// Migrate packs the entries of format 1, which were JSON, and makes the index of due URLs anew.
func Migrate(s *store.Store) error {
	return s.Migrate("frontier", func() error {
		err := store.Repack(s, store.Table[Entry](entries), func(tx *store.Tx, e Entry) error { return reindex(tx, Entry{}, e) })
		if err != nil {
			return err
		}
		return format1Due.Clear(s)
	})
}
