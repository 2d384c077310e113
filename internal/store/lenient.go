package store

import "iter"

// LenientTable is a Table for records that can be fetched or computed again. A damaged record reads as missing, so reading never
// fails.
type LenientTable[T any] struct{ bucket[T] }

// NewLenientTable declares a table whose records are JSON.
func NewLenientTable[T any](name string) LenientTable[T] {
	return NewTable[T](name).Lenient()
}

// Lenient returns the table as a LenientTable.
func (t Table[T]) Lenient() LenientTable[T] { return LenientTable[T](t) }

// Get returns the record at key, if there is one.
func (t LenientTable[T]) Get(tx *Tx, key string) (T, bool) {
	record, ok, _ := Table[T](t).Get(tx, key)
	return record, ok
}

// Load is Get in a transaction of its own. A record that is not there is the zero value.
func (t LenientTable[T]) Load(s *Store, key string) (record T, err error) {
	err = s.View(func(tx *Tx) error {
		record, _ = t.Get(tx, key)
		return nil
	})
	return record, err
}

// Records yields the records whose keys begin with prefix and are at least from. The loop must not write to this table.
func (t LenientTable[T]) Records(tx *Tx, prefix, from string) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for key, value := range t.raw(tx, prefix, from) {
			if record, err := t.read(key, value); err == nil && !yield(key, record) {
				return
			}
		}
	}
}
