package web

import (
	"context"
	"errors"
	"math"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"freshet/freshness/track"
	"freshet/index"
	"freshet/internal/i18n"
)

const (
	followPath = "/follow"
	// maxHubRequest holds the longest query in a topic, escaped twice.
	maxHubRequest = 128 << 10
)

// Trackers serves our feeds and takes the hub's requests.
type Trackers interface {
	Feed(ctx context.Context, query, format string, before uint64) (track.Feed, error)
	RelayFeed(ctx context.Context, feed, format string, before uint64) (track.Feed, error)
	Request(ctx context.Context, visitor netip.Addr, form url.Values) (status int, err error)
}

// feedLink is one form of a tracker. Its media type is in two parts, because a template would write
// the plus between them as an entity, which feed readers that search the page's text do not undo.
type feedLink struct{ Label, Type, Syntax, Route string }

// feedLinks are the feeds of one search.
type feedLinks struct {
	Query string
	Feeds []feedLink
}

// feedLinks folds the filters into the query. "Past week" and its like are left out, since news is always recent.
func (f form) feedLinks() (feedLinks, error) {
	filter, err := f.with("past", "").filter(time.Time{})
	if err != nil {
		return feedLinks{}, err
	}
	query, err := index.Narrow(f.Get("q"), filter)
	return feedLinks{query, []feedLink{
		{"Atom", "application/atom", "xml", track.Route(query, "atom")},
		{"RSS", "application/rss", "xml", track.Route(query, "rss")},
		{"JSON Feed", "application/feed", "json", track.Route(query, "json")},
	}}, err
}

// About is the route of the page that explains how to follow it.
func (f feedLinks) About() string {
	return strings.TrimSuffix(followPath+"?q="+url.QueryEscape(f.Query), "?q=")
}

func (s *server) followPage(w http.ResponseWriter, r *http.Request) error {
	f, err := parameters(r).feedLinks()
	if err != nil {
		return err
	}
	if f.Query != "" {
		w.Header().Set("X-Robots-Tag", "noindex, nofollow")
	}
	return s.render(w, r, view{Template: "follow", Title: i18n.New("page.follow"), Data: f})
}

func (s *server) trackerFeed(w http.ResponseWriter, r *http.Request) error {
	return s.serveFeed(w, r, func(f form) (track.Feed, error) {
		search, err := f.feedLinks()
		if err != nil {
			return track.Feed{}, err
		}
		before, err := f.number("older", 0, 1, math.MaxInt)
		if err != nil {
			return track.Feed{}, err
		}
		return s.Trackers.Feed(r.Context(), search.Query, f.Get("format"), uint64(before))
	})
}

func (s *server) relayFeed(w http.ResponseWriter, r *http.Request) error {
	return s.serveFeed(w, r, func(f form) (track.Feed, error) {
		if err := f.checkRepeats(); err != nil {
			return track.Feed{}, err
		}
		before, err := f.number("older", 0, 1, math.MaxInt)
		if err != nil {
			return track.Feed{}, err
		}
		return s.Trackers.RelayFeed(r.Context(), f.Get("feed"), f.Get("format"), uint64(before))
	})
}

func (s *server) serveFeed(w http.ResponseWriter, r *http.Request, choose func(form) (track.Feed, error)) error {
	s.allowOrigin(w, r)
	if err := s.searches.admit(w, r); err != nil {
		return err
	}
	feed, err := choose(parameters(r))
	if refusal, ok := errors.AsType[*track.Refusal](err); ok {
		return &problem{refusal.Status, i18n.New("problem.no_feed_title"), refusal.Reason}
	} else if err != nil {
		return err
	}
	locale := s.speak(w, r)
	if locale.Code() != i18n.English.Code() {
		feed.ETag = strings.TrimSuffix(feed.ETag, `"`) + "-" + locale.Code() + `"`
	}
	unchanged := isUnchanged(r, feed)
	var body []byte
	if !unchanged {
		if body, err = feed.Body(locale); err != nil {
			return err
		}
	}
	h := w.Header()
	h.Set("ETag", feed.ETag)
	if !feed.Modified.IsZero() {
		h.Set("Last-Modified", feed.Modified.UTC().Format(http.TimeFormat))
	}
	h.Set("Link", feed.Link)
	h.Set("Access-Control-Expose-Headers", "ETag, Link")
	if unchanged {
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	return write(w, http.StatusOK, feed.ContentType, body)
}

// isUnchanged answers a conditional request. http.ServeContent would need the body first, which is the costly part.
func isUnchanged(r *http.Request, feed track.Feed) bool {
	if tags := strings.Join(r.Header.Values("If-None-Match"), ","); tags != "" {
		return tags == "*" || strings.Contains(tags, strings.TrimPrefix(feed.ETag, "W/"))
	}
	since, err := http.ParseTime(r.Header.Get("If-Modified-Since"))
	return err == nil && !feed.Modified.IsZero() && !feed.Modified.Truncate(time.Second).After(since)
}

// hubRequest answers in plain text, as WebSub asks.
func (s *server) hubRequest(w http.ResponseWriter, r *http.Request) error {
	answer := func(status int, text string) error { return write(w, status, plainText, []byte(text+"\n")) }
	if s.hubRequests.admit(w, r) != nil {
		return answer(http.StatusTooManyRequests, "Too many requests have come from your address.")
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxHubRequest)
	if err := r.ParseForm(); err != nil {
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			return answer(http.StatusRequestEntityTooLarge, "The request is larger than 128 KiB.")
		}
		return answer(http.StatusBadRequest, "The form cannot be read. Percent-encode each value.")
	}
	// Any site could otherwise have a visitor's browser subscribe it to an intranet's news.
	if r.Form.Get("hub.mode") == "subscribe" && r.Header.Get("Origin") != "" {
		return answer(http.StatusForbidden, "A subscriber is a server. The hub takes no subscription from a web page.")
	}
	status, err := s.Trackers.Request(r.Context(), s.hubRequests.visitor(r), r.Form)
	switch refusal, refused := errors.AsType[*track.Refusal](err); {
	case refused:
		if refusal.RetryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(refusal.RetryAfter/time.Second)))
		}
		return answer(refusal.Status, refusal.Error())
	case err != nil:
		return answer(errUnavailable.Status, errUnavailable.Error())
	}
	w.WriteHeader(status)
	return nil
}
