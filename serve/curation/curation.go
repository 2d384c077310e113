// Package curation keeps the operator's synonyms and pins in the store, and hands them to searches.
//
// They belong to no version, so a change holds from the next search on, and through builds, rollbacks and restarts.
package curation

import (
	"fmt"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"freshet/index"
	"freshet/internal/store"
	"freshet/internal/textfmt"
)

const (
	// maxEntries bounds the groups of synonyms, and the queries with pins. Each search process holds them all.
	maxEntries = 10_000
	// maxText is the most characters of a term or a pinned query.
	maxText = 200
)

// Manager is safe for concurrent use.
type Manager struct {
	store              *store.Store
	defaultCollections []string

	changing sync.Mutex // held from a change's transaction until current shows it
	current  atomic.Pointer[index.Curation]
}

// Open reads the synonyms and the pins. The default collections are those of the settings.
func Open(s *store.Store, defaultCollections []string) (*Manager, error) {
	m := &Manager{store: s, defaultCollections: defaultCollections}
	err := s.View(func(tx *store.Tx) error {
		m.current.Store(m.read(tx))
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read the synonyms and pins: %w", err)
	}
	return m, nil
}

// Current returns the same pointer until the next change.
func (m *Manager) Current() *index.Curation { return m.current.Load() }

// read leaves out a damaged record, which the doctor reports. One lost pin must not keep the search from starting.
func (m *Manager) read(tx *store.Tx) *index.Curation {
	c := &index.Curation{DefaultCollections: m.defaultCollections, Pins: map[string][]string{}}
	for _, group := range synonyms.Records(tx, "", "") {
		c.Synonyms = append(c.Synonyms, group.Terms)
	}
	for key, pinned := range pins.Records(tx, "", "") {
		c.Pins[key] = pinned.URLs
	}
	return c
}

// change makes a change durable, and then puts it in force.
func (m *Manager) change(write func(*store.Tx) error) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	var next *index.Curation
	err := m.store.Update(func(tx *store.Tx) error {
		if err := write(tx); err != nil {
			return err
		}
		if next = m.read(tx); max(len(next.Synonyms), len(next.Pins)) > maxEntries {
			return fmt.Errorf("there can be at most %s groups of synonyms, and as many queries with pins; remove some first", textfmt.Number(maxEntries))
		}
		return nil
	})
	if err == nil {
		m.current.Store(next)
	}
	return err
}

// keyOf returns the index.WordsKey of a term or a query, or says why it can have none.
func keyOf(text string) (string, error) {
	if utf8.RuneCountInString(text) > maxText {
		return "", fmt.Errorf("%.40q… is longer than %d characters", text, maxText)
	}
	key := index.WordsKey(text)
	if key == "" {
		return "", fmt.Errorf("%q has no word that a search could find", text)
	}
	return key, nil
}
