package curation

import (
	"cmp"
	"fmt"
	"slices"

	"freshet/index"
	"freshet/internal/page"
	"freshet/internal/store"
)

// maxPins is the most pages of one query: a first page of results.
const maxPins = 10

// Pin puts a page first for a query.
type Pin struct {
	Query string `json:"query"`
	URL   string `json:"url"`
	// Problem says why the page cannot be shown now. The pin stays, and holds once it can.
	Problem string `json:"problem,omitempty"`
}

type pinnedQuery struct {
	// Query is as it was first typed.
	Query string   `json:"query"`
	URLs  []string `json:"urls"`
}

var pins = store.NewLenientTable[pinnedQuery]("curation.pins") // by index.PinKey

// AddPin pins the page at a URL in normal form, after those that the query has. known says that it was one of them.
func (m *Manager) AddPin(query, url string) (pin Pin, known bool, err error) {
	query = tidy(query)
	key, err := pinKeyOf(query)
	if err != nil {
		return pin, false, err
	}
	if !index.IsPlain(query) {
		return pin, false, fmt.Errorf("%q has quotes or operators; give only its words, and the pin holds under any filter that its page passes", query)
	}
	err = m.change(func(tx *store.Tx) error {
		pinned, _ := pins.Get(tx, key)
		if known = slices.Contains(pinned.URLs, url); !known {
			pinned.Query, pinned.URLs = cmp.Or(pinned.Query, query), append(pinned.URLs, url)
		}
		if len(pinned.URLs) > maxPins {
			return fmt.Errorf("%q has %d pins, which is the most; remove one first", query, maxPins)
		}
		if pin, err = describe(tx, pinned.Query, url); err != nil {
			return err
		}
		return pins.Put(tx, key, pinned)
	})
	return pin, known, err
}

// RemovePins removes a query's pin of a URL, or all its pins if url is empty.
func (m *Manager) RemovePins(query, url string) (removed []Pin, err error) {
	query = tidy(query)
	key, err := pinKeyOf(query)
	if err != nil {
		return nil, err
	}
	err = m.change(func(tx *store.Tx) error {
		pinned, _ := pins.Get(tx, key)
		pinned.URLs = slices.DeleteFunc(pinned.URLs, func(other string) bool {
			goes := url == "" || other == url
			if goes {
				removed = append(removed, Pin{Query: pinned.Query, URL: other})
			}
			return goes
		})
		switch {
		case len(removed) == 0:
			return fmt.Errorf("%q has no such pin; `freshet pins` lists them", query)
		case len(pinned.URLs) == 0:
			return pins.Delete(tx, key)
		}
		return pins.Put(tx, key, pinned)
	})
	return removed, err
}

// Pins lists the pins by query, and those of one query as they are shown.
func (m *Manager) Pins() (all []Pin, err error) {
	err = m.store.View(func(tx *store.Tx) error {
		for _, pinned := range pins.Records(tx, "", "") {
			for _, url := range pinned.URLs {
				pin, err := describe(tx, pinned.Query, url)
				if err != nil {
					return err
				}
				all = append(all, pin)
			}
		}
		return nil
	})
	return all, err
}

func describe(tx *store.Tx, query, url string) (Pin, error) {
	pin := Pin{Query: query, URL: url}
	l, known, err := tx.Listing(url)
	switch {
	case !known:
		pin.Problem = "no page is stored at this address"
	case l.Out() == page.Moved:
		pin.Problem = "the page has moved"
	case l.Out() != "":
		pin.Problem = "the page has been removed"
	case l.Quarantined() && !l.HasKept:
		pin.Problem = "the page is quarantined"
	case l.Released == 0:
		pin.Problem = "the page waits for a build"
	}
	return pin, err
}

func pinKeyOf(query string) (string, error) {
	if _, err := keyOf(query); err != nil {
		return "", err
	}
	return index.PinKey(query), nil
}
