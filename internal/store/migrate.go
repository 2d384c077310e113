package store

import (
	"fmt"

	"freshet/internal/formatversion"
)

// Format is the number of the store as a whole. It goes up with each release that changes any table,
// so that an older program refuses the file.
const Format = 2

// formats holds the number of the whole store, and that of each part that has migrations.
var formats = NewTable[int]("format")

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
