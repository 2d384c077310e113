package feed

import "strconv"

// maxEnclosures is the most enclosures that are kept for one entry.
const maxEnclosures = 16

// Enclosure is a file that goes with an entry, such as a podcast's audio.
type Enclosure struct {
	URL, Type string
	// Length is in bytes, or 0 if the feed does not say.
	Length int64
}

// enclose adds a file whose URL is in normal form, or empty if it has none.
func (e *Entry) enclose(url, mediaType, length string) {
	if url == "" || len(e.Enclosures) == maxEnclosures {
		return
	}
	bytes, _ := strconv.ParseInt(length, 10, 64) // feeds often have a placeholder here
	e.Enclosures = append(e.Enclosures, Enclosure{url, oneLine(mediaType, maxTitle), max(0, bytes)})
}

func (e *Entry) encloseLinks(ls links) {
	for _, l := range ls {
		if l.is("enclosure") {
			e.enclose(l.url, l.mediaType, l.length)
		}
	}
}
