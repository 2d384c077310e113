package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"freshet/internal/formatversion"
	"freshet/internal/store/fields"
	"freshet/internal/weburl"
)

// Format is the number of the store as a whole. It goes up with each release that changes any table,
// so that an older program refuses the file.
const Format = 2

// formats holds the number of the whole store, and that of each part that has migrations.
var formats = NewTable[int]("format")

// upgrade brings the store's own tables up to date.
func (s *Store) upgrade() error {
	if err := s.checkFormat(); err != nil {
		return err
	}
	return s.Migrate("listings", s.packListings)
}

func (s *Store) checkFormat() error {
	format, err := formats.Load(s, "store")
	switch {
	case err != nil || format == Format:
		return err
	case format > Format:
		return formatversion.TooNew("the store", format, Format)
	}
	return s.Update(func(tx *Tx) error { return formats.Put(tx, "store", Format) })
}

// Migrate brings the tables of one part of the program up to date. The first step leads from its format 1 to 2, and so on. An
// interrupted step runs again from its start, so each must be idempotent.
func (s *Store) Migrate(part string, steps ...func() error) error {
	format, err := formats.Load(s, part)
	if err != nil {
		return err
	}
	if format > len(steps)+1 {
		return formatversion.TooNew("the store's "+part+" tables", format, len(steps)+1)
	}
	for format = max(format, 1); format <= len(steps); format++ {
		if err := steps[format-1](); err != nil {
			return fmt.Errorf("bring the store's %s tables to format %d: %w", part, format+1, err)
		}
		if err := s.Update(func(tx *Tx) error { return formats.Put(tx, part, format+1) }); err != nil {
			return err
		}
	}
	return nil
}

// packListings rewrites the listings of format 1, which were JSON, and tallies them.
func (s *Store) packListings() error {
	err := Repack(s, listings, func(tx *Tx, l Listing) error { return tx.noteAilments(l.URL, l) })
	if err != nil {
		return err
	}
	return s.Update(func(tx *Tx) error {
		origin := ""
		for url := range listings.Keys(tx, "", "") {
			if weburl.Origin(url) == origin {
				continue
			}
			origin = weburl.Origin(url)
			if err := tx.recount(origin); err != nil {
				return err
			}
		}
		return nil
	})
}

// Repack is a step for Migrate. It rewrites the JSON records that a packed table had in format 1, and calls also for each in the
// same transaction. It leaves damaged records as they are.
func Repack[T any](s *Store, table Table[T], also func(*Tx, T) error) (err error) {
	for from, more := "", true; more && err == nil; {
		err = s.Update(func(tx *Tx) error {
			old, read := map[string]T{}, 0
			more = false
			for key, value := range table.raw(tx, "", from) {
				if read++; read > 16*chunk {
					from, more = key, true
					break
				}
				var record T
				if data, ok := verified([]byte(key), value); ok && !fields.Packed(data) && json.Unmarshal(data, &record) == nil {
					old[key] = record
				}
			}
			for _, key := range slices.Sorted(maps.Keys(old)) {
				// Only a deletion makes bbolt merge the pages that are now nearly empty.
				if err := errors.Join(table.Delete(tx, key), table.Put(tx, key, old[key]), also(tx, old[key])); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return err
}

// Clear deletes all of a table's records, in transactions of bounded size.
func (t bucket[T]) Clear(s *Store) (err error) {
	for more := true; more && err == nil; {
		err = s.Update(func(tx *Tx) (err error) {
			var keys []string
			for key := range t.Keys(tx, "", "") {
				if keys = append(keys, key); len(keys) == 64*chunk {
					break
				}
			}
			for i := 0; i < len(keys) && err == nil; i++ {
				err = t.Delete(tx, keys[i])
			}
			more = len(keys) > 0
			return err
		})
	}
	return err
}
