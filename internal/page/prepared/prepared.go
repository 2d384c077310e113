// Package prepared does the costly part of storing a page. It needs no store, so it may run on any core or machine.
package prepared

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/internal/page"
	"freshet/internal/quality"
)

// Content is a page's content, checked, hashed and packed. It does not say which page it is.
type Content struct {
	// Data is as in page.Packed.
	Data []byte `json:"-"`
	// Hash changes with everything but the links.
	Hash      uint64
	Fault     quality.Fault
	Published time.Time

	// unpacked is nil once the content has travelled.
	unpacked *page.Content
}

// New prepares content.
func New(c page.Content) (Content, error) {
	packed, err := page.Pack(page.Page{Content: c})
	if err != nil {
		return Content{}, err
	}
	return FromPacked(c, packed.Data)
}

// FromPacked is New for content that has been packed already.
func FromPacked(c page.Content, data []byte) (Content, error) {
	hash, err := hashOf(c)
	return Content{data, hash, quality.Check(c), c.Published, &c}, err
}

// hashOf leaves out the links, which come from the menus too: a new "latest posts" box changes no page.
func hashOf(c page.Content) (uint64, error) {
	h := xxhash.New()
	_, _ = h.WriteString(c.Text)
	c.Text, c.Links = "", nil
	err := json.NewEncoder(h).Encode(c)
	return h.Sum64(), err
}

// Check refuses content from another process that cannot be read. Once stored, it would fail every build.
func (c Content) Check() error {
	if page.HasLabel(c.Data) {
		return errors.New("the content says which page it is")
	}
	return page.CheckPacked(c.Data)
}

// Unpack returns what was prepared. That is free in the process that prepared it.
func (c Content) Unpack() (page.Content, error) {
	if c.unpacked != nil {
		return *c.unpacked, nil
	}
	p, err := page.Packed{Data: c.Data}.Unpack()
	return p.Content, err
}
