package track

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"freshet/freshness/internal/syndicate"
	"freshet/internal/i18n"
	"freshet/internal/weburl"
)

// Refusal is an error whose words are meant for whoever asked.
type Refusal struct {
	Status int
	Reason i18n.Message
	// RetryAfter is set when asking later may help.
	RetryAfter time.Duration
}

// refuseReader is refuse for the request of a feed, which a person may make.
func refuseReader(status int, why i18n.Message) error {
	return &Refusal{Status: status, Reason: why}
}

func (r *Refusal) Error() string { return r.Reason.String() }

func refuse(status int, format string, args ...any) error {
	return &Refusal{Status: status, Reason: i18n.Plain(fmt.Sprintf(format, args...))}
}

// kind is what a topic's items are.
type kind string

const (
	allPages kind = "all"
	tracker  kind = "tracker"
	relay    kind = "relay"
	document kind = "document"
)

// subject is a topic apart from its format. Name is a tracker's query, a relay's source or a document's route.
type subject struct {
	Kind kind   `json:"kind"`
	Name string `json:"name,omitempty"`
}

func subjectOf(query string) subject {
	if query = strings.Join(strings.Fields(strings.ToValidUTF8(query, "\uFFFD")), " "); query != "" {
		return subject{tracker, query}
	}
	return subject{Kind: allPages}
}

// topic is a feed that can be read or subscribed to.
type topic struct {
	subject
	// Format is empty for a relayed feed under its own URL, which is delivered in the format that it has.
	Format syndicate.Format `json:"format,omitempty"`
	// Alias stands in a relay's address for a source that may hold a token, if the relay was asked for by another name.
	Alias string `json:"alias,omitempty"`
}

func parseFormat(name string) (syndicate.Format, error) {
	format := syndicate.Format(cmp.Or(strings.ToLower(strings.TrimSpace(name)), string(syndicate.Atom)))
	if !slices.Contains(syndicate.Formats, format) {
		return "", refuseReader(http.StatusBadRequest, i18n.New("problem.feed_format"))
	}
	return format, nil
}

// route is a topic's address under the public URL. Each format has its own, as WebSub asks.
func (t topic) route(more url.Values) string {
	path, values := FeedPath, url.Values{}
	switch t.Kind {
	case document:
		return t.Name
	case tracker:
		values.Set("q", t.Name)
	case relay:
		path = RelayPath
		values.Set("feed", cmp.Or(t.Alias, t.Name))
	}
	var parts []string
	if t.Format != syndicate.Atom && t.Format != "" {
		parts = append(parts, "format="+string(t.Format))
	}
	parts = slices.DeleteFunc(slices.Concat([]string{values.Encode()}, parts, []string{more.Encode()}), func(s string) bool { return s == "" })
	return strings.TrimSuffix(path+"?"+strings.Join(parts, "&"), "?")
}

// Route returns the address, under the public URL, of a query's feed in a format. The empty query stands for all new pages.
func Route(query, format string) string {
	return topic{subject: subjectOf(query), Format: syndicate.Format(format)}.route(nil)
}

// relayedBy returns the feed that a route relays.
func relayedBy(route string) (feed string, isRelay bool) {
	query, isRelay := strings.CutPrefix(route, RelayPath+"?")
	values, _ := url.ParseQuery(query)
	return values.Get("feed"), isRelay
}

// relayOf returns the relay of a followed feed.
func (h *Hub) relayOf(ctx context.Context, feed string, format syndicate.Format) (topic, error) {
	normal, err := weburl.Normalize(feed)
	if err != nil {
		return topic{}, refuseReader(http.StatusBadRequest, i18n.New("problem.feed_address"))
	}
	source, ok, err := h.opts.Crawler.Feeds.Relayed(normal)
	if ok = ok && !h.sight(ctx).Hides(source); err == nil && !ok {
		err = refuseReader(http.StatusNotFound, i18n.New("problem.foreign_feed"))
	}
	t := topic{subject: subject{relay, source}, Format: format}
	if ok && normal != source && h.opts.Crawler.Redactor.PrivateFeed(source) {
		t.Alias = normal
	}
	return t, err
}

// parseTopic reads a subscriber's hub.topic.
func (h *Hub) parseTopic(ctx context.Context, address string) (t topic, err error) {
	base, query, _ := strings.Cut(address, "?")
	normal, err := weburl.Normalize(base)
	if err != nil {
		return t, refuse(http.StatusBadRequest, "hub.topic must be a whole http or https URL.")
	}
	ours := func(route string) bool {
		want, _ := weburl.Normalize(h.root + route)
		return normal == want
	}
	for route := range h.opts.Documents {
		if ours(route) {
			return topic{subject: subject{document, route}, Format: syndicate.Atom}, nil
		}
	}
	if !ours(FeedPath) && !ours(RelayPath) {
		return h.relayOf(ctx, address, "")
	}

	// Ignoring a parameter would make the subscription wider than the feed that the subscriber saw.
	values, err := url.ParseQuery(query)
	understood := err == nil
	for name := range values {
		understood = understood && slices.Contains([]string{"q", "feed", "format"}, name)
	}
	if !understood {
		return t, refuse(http.StatusBadRequest, "hub.topic must be the address in the feed's self link.")
	}
	if t.Format, err = parseFormat(values.Get("format")); err != nil {
		return t, err
	}
	if t.subject = subjectOf(values.Get("q")); ours(RelayPath) {
		return h.relayOf(ctx, values.Get("feed"), t.Format)
	}
	return t, h.subs.checkQuery(t.subject)
}

// hubsOf lists a subject's hubs, ours first.
// No outside hub hears of a tracker, whose address holds its query, or of a private or limited feed's relay, whose address holds that feed's.
func (h *Hub) hubsOf(s subject) []string {
	if s.Kind == tracker || (s.Kind == relay && len(h.outsideHubs) > 0 && (h.opts.Crawler.Redactor.PrivateFeed(s.Name) || h.strangersSight().Hides(s.Name))) {
		return []string{h.root + HubPath}
	}
	return append([]string{h.root + HubPath}, h.outsideHubs...)
}
