package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// Table holds records of one type, in the order of their keys. Reading a damaged record fails with ErrDamaged.
type Table[T any] struct{ bucket[T] }

// bucket is what Table and LenientTable share. Each value ends in a checksum, because bbolt does not notice a changed byte.
type bucket[T any] struct {
	name   []byte
	encode func(key string, record T) ([]byte, error)
	decode func(key string, data []byte) (T, error)
	// fill is how full a page is left when it splits, or 0 for bbolt's half.
	fill float64
}

// NewTable declares a table whose records are JSON. Its bucket is created by the first Put.
func NewTable[T any](name string) Table[T] {
	return Table[T]{bucket[T]{
		name:   []byte(name),
		encode: func(_ string, record T) ([]byte, error) { return json.Marshal(record) },
		decode: func(_ string, data []byte) (record T, err error) {
			err = json.Unmarshal(data, &record)
			return record, err
		},
	}}
}

// denseFill leaves pages about two thirds full, whether keys come in order or at random.
const denseFill = 0.7

// NewPackedTable declares a table that may hold a record for every URL, and so encodes them itself, with package fields.
func NewPackedTable[T any](name string, encode func(key string, record T) ([]byte, error), decode func(key string, data []byte) (T, error)) Table[T] {
	return Table[T]{bucket[T]{[]byte(name), encode, decode, denseFill}}
}

// Set is a table of keys alone.
type Set struct{ bucket[struct{}] }

// NewSet declares a Set.
func NewSet(name string) Set {
	return Set{NewPackedTable(name,
		func(string, struct{}) ([]byte, error) { return nil, nil },
		func(string, []byte) (struct{}, error) { return struct{}{}, nil }).bucket}
}

// Set puts a key in the set, or takes it out.
func (s Set) Set(tx *Tx, key string, member bool) error {
	if member {
		return s.Put(tx, key, struct{}{})
	}
	return s.Delete(tx, key)
}

func newBlobTable(name string) Table[[]byte] {
	clone := func(_ string, data []byte) ([]byte, error) { return slices.Clone(data), nil }
	return Table[[]byte]{bucket[[]byte]{name: []byte(name), encode: clone, decode: clone}}
}

// bucket returns nil for a table that has had no Put. In a transaction that only reads, bbolt would look the name up each time.
func (tx *Tx) bucket(name []byte) *bolt.Bucket {
	for _, open := range tx.buckets {
		if bytes.Equal(open.name, name) {
			return open.Bucket
		}
	}
	b := tx.bolt.Bucket(name)
	tx.buckets = append(tx.buckets, namedBucket{name, b})
	return b
}

type namedBucket struct {
	name []byte
	*bolt.Bucket
}

// Get returns the record at key, if there is one.
func (t Table[T]) Get(tx *Tx, key string) (record T, ok bool, err error) {
	b := tx.bucket(t.name)
	if b == nil {
		return record, false, nil
	}
	value := b.Get([]byte(key))
	if value == nil {
		return record, false, nil
	}
	record, err = t.read(key, value)
	return record, err == nil, err
}

// Load is Get in a transaction of its own. A record that is not there is the zero value.
func (t Table[T]) Load(s *Store, key string) (record T, err error) {
	err = s.View(func(tx *Tx) (err error) {
		record, _, err = t.Get(tx, key)
		return err
	})
	return record, err
}

// Has reports whether there is an undamaged record at key, without decoding it.
func (t bucket[T]) Has(tx *Tx, key string) bool {
	b := tx.bucket(t.name)
	if b == nil {
		return false
	}
	_, ok := verified([]byte(key), b.Get([]byte(key)))
	return ok
}

// Put writes the record at key.
func (t bucket[T]) Put(tx *Tx, key string, record T) (err error) {
	b := tx.bucket(t.name)
	if b == nil {
		if b, err = tx.bolt.CreateBucket(t.name); err != nil {
			return err
		}
		tx.buckets = slices.Insert(tx.buckets, 0, namedBucket{t.name, b}) // before the note that it is missing
	}
	tx.store.touched.add(t.name, key)
	b.FillPercent = cmp.Or(t.fill, b.FillPercent)
	data, err := t.encode(key, record)
	if err == nil {
		err = b.Put([]byte(key), binary.BigEndian.AppendUint32(data, checksum([]byte(key), data)))
	}
	if err != nil {
		return fmt.Errorf("store %q in %s: %w", key, t.name, err)
	}
	return nil
}

// PutAll writes records by their keys.
func (t bucket[T]) PutAll(tx *Tx, records map[string]T) error {
	for key, record := range records {
		if err := t.Put(tx, key, record); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes the record at key, if there is one.
func (t bucket[T]) Delete(tx *Tx, key string) error {
	if b := tx.bucket(t.name); b != nil {
		tx.store.touched.add(t.name, key)
		return b.Delete([]byte(key))
	}
	return nil
}

// Scan visits the records whose keys begin with prefix, until visit returns false. Visit must not write to this table.
func (t Table[T]) Scan(tx *Tx, prefix string, visit func(key string, record T) bool) error {
	return t.ScanFrom(tx, prefix, prefix, visit)
}

// ScanFrom is Scan from the first key that is at least from.
func (t Table[T]) ScanFrom(tx *Tx, prefix, from string, visit func(key string, record T) bool) error {
	for key, value := range t.raw(tx, prefix, from) {
		record, err := t.read(key, value)
		if err != nil || !visit(key, record) {
			return err
		}
	}
	return nil
}

// Keys yields the keys that begin with prefix and are at least from, without reading their records.
func (t bucket[T]) Keys(tx *Tx, prefix, from string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range t.raw(tx, prefix, from) {
			if !yield(key) {
				return
			}
		}
	}
}

// DeleteAll removes the records whose keys begin with prefix.
func (t bucket[T]) DeleteAll(tx *Tx, prefix string) error {
	for _, key := range slices.Collect(t.Keys(tx, prefix, "")) {
		if err := t.Delete(tx, key); err != nil {
			return err
		}
	}
	return nil
}

func (t bucket[T]) raw(tx *Tx, prefix, from string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		b := tx.bucket(t.name)
		if b == nil {
			return
		}
		c := b.Cursor()
		for k, value := c.Seek([]byte(max(prefix, from))); k != nil && bytes.HasPrefix(k, []byte(prefix)); k, value = c.Next() {
			if !yield(string(k), value) {
				return
			}
		}
	}
}

// All returns the records whose keys begin with prefix.
func (t Table[T]) All(tx *Tx, prefix string) (records []T, err error) {
	err = t.Scan(tx, prefix, func(_ string, record T) bool {
		records = append(records, record)
		return true
	})
	return records, err
}

func (t bucket[T]) read(key string, value []byte) (record T, err error) {
	data, ok := verified([]byte(key), value)
	if !ok {
		return record, fmt.Errorf("%w: the record %q in %s fails its checksum", ErrDamaged, key, t.name)
	}
	return t.decode(key, data)
}

func checksum(key, data []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, data)
}

func verified(key, value []byte) (data []byte, ok bool) {
	end := len(value) - crc32.Size
	if end < 0 {
		return nil, false
	}
	return value[:end], binary.BigEndian.Uint32(value[end:]) == checksum(key, value[:end])
}
