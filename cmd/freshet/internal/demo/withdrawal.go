package demo

import (
	"strconv"
	"time"
)

// The blog takes one note down again, so that the transparency pages have a removal that really happened.
const (
	withdrawnNote = 2
	// withdrawnWith is the post with which it goes.
	withdrawnWith = 5
)

// tombstone tells a feed's readers that an entry was deleted (RFC 6721).
type tombstone struct {
	Ref  string `xml:"ref,attr"`
	When string `xml:"when,attr"`
}

func (b *blog) withdrawn(number int) bool {
	return number == withdrawnNote && len(b.times()) >= withdrawnWith
}

func (b *blog) tombstones() []tombstone {
	if !b.withdrawn(withdrawnNote) {
		return nil
	}
	return []tombstone{{b.noteURL(withdrawnNote), b.times()[withdrawnWith-1].Format(time.RFC3339)}}
}

func (b *blog) noteURL(number int) string { return b.url + "notes/" + strconv.Itoa(number) }
