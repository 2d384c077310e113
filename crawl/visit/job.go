// Package visit fetches one URL and parses what it serves. A Job goes in and a Result comes out.
//
// Both are plain data, and a visit knows nothing of the store, so it can run on another machine. It does all the work on a page
// that needs no store.
package visit

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/render"
	"freshet/crawl/signin"
)

// Kind is what a URL serves. A source's kind is unknown until its first visit.
type Kind string

// The kinds of URL.
const (
	Unknown Kind = ""
	Page    Kind = "page"
	Feed    Kind = "feed"
	Sitemap Kind = "sitemap"
)

// Job is all that a visit needs to know.
type Job struct {
	URL  string
	Kind Kind
	// Start marks a source's own URL, which may turn out to be of another Kind.
	Start bool
	// ListExpected says that the URL must be a feed or a sitemap. A login page served in place of a private feed would otherwise be
	// indexed, and publish the feed's secret URL.
	ListExpected bool
	// Last is the body that was last parsed. Without it the request is not conditional, and any body is parsed.
	Last    Fingerprint
	Options extract.Options
	// Rendering is set if Options.Render is.
	Rendering render.Scope
	// Published, unless zero, is the date that a feed gave. It overrules the page's own.
	Published time.Time
	// ListWords asks for Document.Words.
	ListWords bool

	// Access has the origins that may be private, or are the operator's own.
	Access map[string]fetch.Access
	// SignIn, unless nil, names the credentials to use. The visitor has them; no job does.
	SignIn   *signin.Ticket
	Overrule fetch.Overrule
	// Priority orders the jobs that wait for one address, lowest first. Until, unless zero, is when to stop waiting.
	Priority int
	Until    time.Time

	// RedirectsBack says that a page's redirect is expected to lead back to it, so it is followed within the visit.
	RedirectsBack bool
	// Domains, unless empty, limits the redirects of a feed or sitemap to the registered domains of these URLs.
	Domains []string
	// KnownItems are the ids at which to stop paging back through a feed.
	KnownItems []string
}

// Fingerprint identifies a body and the way in which it was read.
type Fingerprint struct {
	// ETag is bytes because it must be echoed exactly, valid UTF-8 or not.
	ETag         []byte `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	// Hash covers the body and the headers that bear on its reading.
	Hash uint64 `json:"hash,omitempty"`
	// Reader is extract.Version, with a hash of the source's options if it has any. The first release did not record it.
	Reader string `json:"reader,omitempty"`
	// Missing has the MissingKey of each thing that a rendered page did not get.
	Missing []uint32 `json:"missing,omitempty"`
}

// ReaderOf returns the Fingerprint.Reader of what is read now with some options.
func ReaderOf(options extract.Options) string {
	if reflect.ValueOf(options).IsZero() {
		return strconv.Itoa(extract.Version)
	}
	encoded, _ := json.Marshal(options) // it holds nothing that JSON refuses
	return fmt.Sprintf("%d %x", extract.Version, xxhash.Sum64(encoded))
}
