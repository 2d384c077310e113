package archive

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/crawl/archive/internal/warc"
	"freshet/crawl/extract"
	"freshet/crawl/fetch"
	"freshet/crawl/internal/localfile"
	"freshet/crawl/source"
	"freshet/internal/page"
	"freshet/internal/parallel"
	"freshet/internal/quality"
	"freshet/internal/timeutil"
	"freshet/internal/weburl"
)

// originalsBytes bounds each of the two generations of bodies that are kept for revisits to refer to.
const originalsBytes = 16 << 20

// maxRefusalBytes is more than any bot challenge has.
const maxRefusalBytes = 1 << 20

// Reader reads the files of one import. Of an address that archives hold several times, the latest capture counts.
type Reader struct {
	// Agent is the crawler's name, for the rules in a page that address one bot.
	Agent string
	// Sites gives a page the settings of the source in whose scope it lies.
	Sites source.Sites
	// Documents reads each document.
	Documents extract.Reader
	// Ignored counts the captures that gave no page.
	Ignored Ignored

	latest        map[uint64]lastCapture // by the hash of the URL
	recent, older map[string]capture     // by digest
	recentBytes   int
	// details belong to the conversion record that follows.
	details capture
}

// Ignored counts captures by why they gave no page, though nothing is wrong with them.
type Ignored struct {
	// Unreadable ones are images, scripts and the like. Failed ones are errors and temporary redirects.
	Unreadable, Failed int
	// Orphans are revisits whose original is not among the records shortly before.
	Orphans int
	// NotGET are the answers to POST, HEAD and other methods, which are not the page at their address.
	NotGET int
}

type lastCapture struct {
	date   int64
	digest uint64
}

// A capture is what a WARC record says of a page. It has a body, or else one of err, out and ignored (the counter to increment). A
// 401, 403 or 451 has both out and a body.
type capture struct {
	place, url    string
	date          time.Time
	header        http.Header
	body, details []byte

	err     error
	out     page.Reason
	ignored *int
}

// File tells WARC from JSON Lines by a file's content, and reads either on all cores. It contacts nobody.
func (f *Reader) File(ctx context.Context, name string, file io.Reader) iter.Seq[Item] {
	buffered := bufio.NewReaderSize(file, 16<<10)
	if head, _ := buffered.Peek(4); string(head) == "PK\x03\x04" {
		return func(yield func(Item) bool) {
			yield(Item{Place: name, Err: errors.New("this is a ZIP or WACZ file; unzip it, and import the files inside")})
		}
	}
	if !warc.Sniff(buffered) {
		return readLines(name, buffered)
	}
	type result struct {
		Item
		ignored *int
	}
	results := parallel.Map(f.captures(name, buffered), importAhead, func(c capture) result {
		if c.body == nil {
			return result{Item{Place: c.place, URL: c.url, Err: c.err, Out: c.out, Page: page.Packed{Seen: c.date}}, c.ignored}
		}
		in, challenged := c.read(ctx, f)
		if challenged {
			return result{ignored: &f.Ignored.Failed}
		}
		in.Page.Seen = c.date
		if stated := c.header.Get("Content-Type"); in.Err != nil && (stated == "" || strings.Contains(stated, "octet-stream")) {
			return result{ignored: &f.Ignored.Unreadable} // it never claimed to be a page
		}
		return result{Item: in}
	})
	return func(yield func(Item) bool) {
		for r := range results {
			if r.ignored != nil {
				*r.ignored++
			} else if !yield(r.Item) {
				return
			}
		}
	}
}

// read makes an item of a capture. It reports a bot challenge separately, since its text, status and directives are not the page's.
func (c capture) read(ctx context.Context, f *Reader) (in Item, challenged bool) {
	var doc extract.Document
	var err error
	if c.details != nil {
		doc.Content, err = joinRecords(c.url, c.details, c.body)
	} else {
		doc, err = f.extract(ctx, c.url, c.header, c.body)
	}
	switch out := cmp.Or(c.out, reasonToLeaveOut(doc)); {
	case out != "" && err == nil && quality.Check(doc.Content) == quality.BotChallenge:
		return Item{}, true
	case out != "":
		return Item{Place: c.place, URL: c.url, Out: out}, false
	case err != nil:
		return Item{Place: c.place, Err: err}, false
	}
	return pageItem(c.place, c.url, doc.Content), false
}

func (f *Reader) captures(name string, file *bufio.Reader) iter.Seq[capture] {
	if f.latest == nil {
		f.latest, f.recent = map[uint64]lastCapture{}, map[string]capture{}
	}
	return func(yield func(capture) bool) {
		var x methodMatcher
		release := func() bool {
			c, wanted := x.flush(f)
			return !wanted || yield(c)
		}
		for record, err := range warc.Records(file) {
			isAnswer := err == nil && (record.Type == warc.Response || record.Type == warc.Revisit)
			if err == nil && record.Type == warc.Request {
				x.noteRequest(record)
				continue
			}
			// An archiver's notes may stand between an answer and its request.
			if (err != nil || record.Type != warc.Metadata) && !release() {
				return
			}
			if isAnswer {
				x.noteAnswer(f, record)
			}
			c, wanted := capture{err: err}, true
			if err == nil {
				c, wanted = f.capture(record)
			}
			if c.place = fmt.Sprintf("%s, record %d", name, record.Number); record.URL != "" {
				c.place += fmt.Sprintf(" (%.200s)", record.URL)
			}
			if isAnswer {
				x.held.capture, x.held.wanted = c, wanted
			} else if wanted && !yield(c) {
				return
			}
		}
		release()
	}
}

// capture reads a record. Wanted is false if the record is about no web page, or is no later than a capture already read.
func (f *Reader) capture(record warc.Record) (c capture, wanted bool) {
	before := f.details
	f.details = capture{}
	url, err := weburl.NormalizePage(record.URL)
	if err != nil {
		scheme, _, named := strings.Cut(strings.ToLower(record.URL), ":")
		foreign := named && scheme != "http" && scheme != "https" // such as dns: and urn:
		return capture{err: fmt.Errorf("its WARC-Target-URI: %w", err)}, record.Type == warc.Response && !foreign
	}
	if record.Type == warc.Conversion || record.Type == warc.Metadata { // the export of a rendered source has these for each route
		url = weburl.WithRoute(url, record.URL)
	}
	c = capture{url: url, date: timeutil.Earlier(record.Date, time.Now())}
	switch record.Type {
	case warc.Response, warc.Resource, warc.Revisit:
	case warc.Conversion:
		if before.url == url {
			c.details = before.details
		}
	case warc.Metadata:
		if record.ContentType == detailsType {
			c.details, c.err = io.ReadAll(io.LimitReader(record.Block, localfile.MaxBytes))
			f.details = c
		}
		return c, c.err != nil
	default:
		return c, false
	}

	key, now := xxhash.Sum64String(url), lastCapture{c.date.UnixMilli(), xxhash.Sum64String(record.Digest)}
	last, known := f.latest[key]
	switch {
	case known && last.date > now.date:
		return c, false
	case known && last.date == now.date && record.Type == warc.Conversion && c.details == nil: // the page itself says more
		return c, false
	case known && record.Digest != "" && last.digest == now.digest && record.Type == warc.Revisit:
		f.latest[key] = now
		return c, false
	}
	f.interpret(&c, record)
	if c.ignored == nil && c.err == nil {
		f.latest[key] = now
	}
	return c, !known || c.ignored != &f.Ignored.Orphans
}

// interpret treats an answer as a crawl would.
func (f *Reader) interpret(c *capture, record warc.Record) {
	m, err := record.Message()
	answer := fetch.Response{URL: c.url, Status: m.Status, Header: m.Header}
	served := m.Status == http.StatusOK || m.Status == http.StatusNonAuthoritativeInfo
	switch target := answer.Location(); {
	case err != nil:
		c.err = err
	case m.Status == http.StatusGone:
		c.out = page.Gone
	case m.Status == http.StatusNotFound:
		c.out = page.NotFound
	case m.Status == http.StatusUnauthorized || m.Status == http.StatusForbidden || m.Status == http.StatusUnavailableForLegalReasons:
		c.out, c.header = page.Denied, m.Header
		c.body, _ = m.Body(maxRefusalBytes) // only to tell a challenge
	case answer.Permanent() && target != "" && target != c.url:
		c.out = page.Moved
	case !served && (m.Status != http.StatusNotModified || record.Type != warc.Revisit):
		c.ignored = &f.Ignored.Failed
	case !extract.Readable(c.url, m.Header.Get("Content-Type")) || (c.url == weburl.Origin(c.url)+"/robots.txt" && c.details == nil):
		c.ignored = &f.Ignored.Unreadable
	case record.Segmented:
		c.err = errors.New("it is split over several records, which Freshet does not join")
	case record.Type == warc.Revisit:
		f.resolveRevisit(c, record.Digest, m.Header)
	default:
		c.header = m.Header
		if c.body, c.err = m.Body(localfile.MaxBytes); c.err != nil {
			c.body = nil
		} else if len(c.body) == 0 && c.details == nil {
			c.body, c.ignored = nil, &f.Ignored.Unreadable
		} else if record.Digest != "" {
			f.remember(record.Digest, *c)
		}
	}
}

func (f *Reader) remember(digest string, c capture) {
	const overhead = 2 << 10
	if f.recentBytes += len(c.body) + overhead; f.recentBytes > originalsBytes {
		f.older, f.recent, f.recentBytes = f.recent, map[string]capture{}, len(c.body)
	}
	f.recent[digest] = c
}

// resolveRevisit gives a revisit the body of its original. Its own headers, which may forbid indexing, override the original's.
func (f *Reader) resolveRevisit(c *capture, digest string, header http.Header) {
	original, ok := f.recent[digest]
	if !ok {
		original, ok = f.older[digest]
	}
	if !ok {
		c.ignored = &f.Ignored.Orphans
		return
	}
	c.body, c.header = original.body, original.header.Clone()
	maps.Copy(c.header, header)
}

func (f *Reader) extract(ctx context.Context, url string, header http.Header, body []byte) (extract.Document, error) {
	doc, err := f.Documents.Read(ctx, extract.Input{URL: url, Header: header, Body: body, Agent: f.Agent, Options: f.Sites.For(url).Options})
	if doc.Provisional { // an error leaves the stored copy alone
		return extract.Document{}, doc.NameOnly.Err()
	}
	return doc, err
}
