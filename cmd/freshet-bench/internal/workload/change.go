package workload

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Change is what happens to some pages between two builds.
type Change struct {
	// Written holds the edited pages and the new ones. Each has its Marker in its text.
	Written []Page
	Removed []string
}

// Changes returns changes that follow each other. Each touches one page in oneIn, evenly spread, and none touches a page twice.
func Changes(pages iter.Seq[Page], changes, oneIn int) []Change {
	all, n := make([]Change, changes), 0
	for p := range pages {
		if n%oneIn < changes {
			all[n%oneIn].touch(p)
		}
		n++
	}
	return all
}

// touch edits three pages of five, removes one, and gives one a new neighbour that is no duplicate of it.
func (c *Change) touch(p Page) {
	switch (len(c.Written) + len(c.Removed)) % 5 {
	case 3:
		c.Removed = append(c.Removed, p.URL)
		return
	case 4:
		p.URL += "-new"
		p.rewrite(func(text string) string { return swap(text, -1) })
	}
	p.Text += "\nThis page was revised under the name " + Marker(p.URL) + "."
	c.Written = append(c.Written, p)
}

// Marker returns a word that only the changed page at a URL has.
func Marker(url string) string {
	return strings.Map(func(digit rune) rune { return 'a' + digit - '0' }, fmt.Sprint(xxhash.Sum64String(url)))
}

// WriteRemovals writes a web archive in which each removed page answers 410, since JSON Lines can only add pages.
func (c *Change) WriteRemovals(w io.Writer, at time.Time) error {
	const response = "HTTP/1.1 410 Gone\r\nContent-Length: 0\r\n\r\n"
	buffered := bufio.NewWriter(w)
	for n, url := range c.Removed {
		_, _ = fmt.Fprintf(buffered, "WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:removal:%d>\r\nWARC-Date: %s\r\nWARC-Target-URI: %s\r\n"+
			"Content-Type: application/http;msgtype=response\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n", // Flush reports an error
			n, at.UTC().Format(time.RFC3339Nano), url, len(response), response)
	}
	return buffered.Flush()
}
