package config

import "freshet/internal/page"

// Search sets what a request finds unless it says otherwise.
type Search struct {
	// DefaultCollections are searched, beside the pages of no collection, by a request that names none. Empty is all.
	DefaultCollections []Collection `toml:"default_collections"`
}

// Collection is the name of one, in normal form.
type Collection struct{ Name string }

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Collection) UnmarshalText(text []byte) (err error) {
	c.Name, err = page.CollectionName(string(text))
	return err
}

// Defaults returns the names of DefaultCollections.
func (s Search) Defaults() (names []string) {
	for _, c := range s.DefaultCollections {
		names = append(names, c.Name)
	}
	return names
}
