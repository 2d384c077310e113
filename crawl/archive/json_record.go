package archive

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	json "github.com/go-json-experiment/json/v1"

	"freshet/crawl/extract"
	"freshet/crawl/extract/dates"
	"freshet/crawl/extract/dom"
	"freshet/crawl/internal/feed"
	"freshet/internal/page"
	"freshet/internal/textfile"
	"freshet/internal/weburl"
)

// maxImportedTitle is in bytes, and above what any exported title has.
const maxImportedTitle = 4096

// importRecord is a line of an import. The documented fields take the place of
// Content's, to be read with more care. The others are those that an export adds.
type importRecord struct {
	page.Content
	URL        scalar `json:"url"`
	Title      scalar `json:"title"`
	Text       scalar `json:"text"`
	Lang       scalar `json:"lang"`
	Published  scalar `json:"published"`
	Collection scalar `json:"collection"`
	// Other programs' names for Lang and Published.
	Language scalar `json:"language"`
	Date     scalar `json:"date"`

	Unread map[string]jsontext.Value `json:",inline"`
}

// parsedRecord is a record's page, and the keys that were not read.
type parsedRecord struct {
	url        string
	content    page.Content
	collection *string
	unread     []string
}

// A scalar is a string, or a number taken as one. Null counts as absent.
type scalar struct {
	value          string
	given, invalid bool
}

func (s *scalar) UnmarshalJSON(data []byte) error {
	s.given = string(data) != "null"
	switch {
	case data[0] == '"':
		return json.Unmarshal(data, &s.value)
	case data[0] == '-' || '0' <= data[0] && data[0] <= '9':
		s.value = string(data)
	default:
		s.invalid = s.given
	}
	return nil
}

func parseRecord(data []byte) (parsedRecord, error) {
	var r importRecord
	if err := r.decode(data); err != nil {
		return parsedRecord{}, err
	}
	url, err := weburl.NormalizePage(r.URL.value)
	if err != nil {
		return parsedRecord{}, fmt.Errorf(`"url" is %.200q: %w; give it in full, from http:// or https:// on`, r.URL.value, err)
	}
	url = weburl.WithRoute(url, r.URL.value) // the export of a rendered source has a page for each
	c := r.Content
	c.Title, c.Text = dom.Tidy(r.Title.value, maxImportedTitle), r.Text.value
	tag, unread := cmp.Or(r.Lang.value, r.Language.value), slices.Collect(maps.Keys(r.Unread))
	c.Lang = extract.Language(tag, c.Text)
	if tag != "" && extract.Language(tag, "") == "" {
		unread = append(unread, fmt.Sprintf("the language %.30q (no tag such as en)", tag))
	}
	var collection *string
	if name, err := page.CollectionName(r.Collection.value); err == nil {
		collection = &name
	} else if r.Collection.value != "" || r.Collection.invalid {
		unread = append(unread, fmt.Sprintf("the collection %.30q (no name such as v2)", r.Collection.value))
	}
	key, written := "published", r.Published.value
	if written == "" {
		key, written = "date", r.Date.value
	}
	if c.Published, err = parsePublished(strings.TrimSpace(written)); err != nil {
		return parsedRecord{}, fmt.Errorf("%q is %.60q, %w", key, written, err)
	}
	if _, known := extract.ByType(c.Type); !known {
		address, _, _ := strings.Cut(url, "?")
		format, _ := extract.ByEnding(address)
		c.Type = cmp.Or(format.Type, page.HTML)
	}
	c.MaxSnippet = max(c.MaxSnippet, 0)
	c.Links = normalLinks(url, c.Links)
	return parsedRecord{url, c, collection, unread}, checkSpans(c)
}

func (r *importRecord) decode(data []byte) error {
	if !utf8.Valid(data) {
		return textfile.ErrNotUTF8
	}
	if data[0] != '{' {
		return errors.New(`expected a JSON object such as {"url": "...", "title": "...", "text": "..."}`)
	}
	// Another program's "links" or "type" may have any shape, and is then passed over.
	if err := json.Unmarshal(data, r); err != nil {
		if _, foreign := errors.AsType[*json.UnmarshalTypeError](err); !foreign {
			return fmt.Errorf("not valid JSON: %w", err)
		}
	}
	for _, field := range []struct {
		name     string
		value    scalar
		required bool
	}{
		{"url", r.URL, true}, {"title", r.Title, false}, {"text", r.Text, true}, {"lang", r.Lang, false}, {"published", r.Published, false},
		{"language", r.Language, false}, {"date", r.Date, false},
	} {
		if field.value.invalid {
			return fmt.Errorf("%q must be a string", field.name)
		}
		if field.required && !field.value.given {
			return fmt.Errorf("it has no %q", field.name)
		}
	}
	return nil
}

// parsePublished reads a date in any form that can mean only one day, or Unix time in seconds or milliseconds.
func parsePublished(written string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, written); err == nil || written == "" {
		return t, nil
	}
	if t, _ := feed.ParseDate(written); !t.IsZero() {
		return t, nil
	}
	if n, err := strconv.ParseFloat(written, 64); err == nil && 1e8 <= n && n < 1e13 {
		if n < 1e11 {
			n *= 1000
		}
		return time.UnixMilli(int64(n)).UTC(), nil
	}
	if t, ok := dates.Parse(written); ok {
		return t, nil
	}
	return time.Time{}, errors.New("which is no date or could be more than one; write it as 2026-01-31 or 2026-01-31T09:00:00Z")
}

func normalLinks(url string, links []page.Link) (normal []page.Link) {
	base, err := weburl.NewPageBase(url)
	if err != nil {
		return nil
	}
	for _, link := range links {
		if target, err := base.Resolve(link.URL); err == nil && link.URL != "" {
			link.URL = weburl.WithRoute(target, link.URL)
			normal = append(normal, link)
		}
	}
	return normal
}

func checkSpans(c page.Content) error {
	if !page.Fit(c.Unquotable, c.Text) {
		return errors.New(`"unquotable" does not fit "text"; correct it or leave it out`)
	}
	if err := c.Check(c.Text); err != nil {
		return fmt.Errorf("%w; correct it or leave it out", err)
	}
	return nil
}
