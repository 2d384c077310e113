package track

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"freshet/crawl"
	"freshet/freshness/internal/allowance"
	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

const (
	// WebSub suggests ten days, forbids endless leases, and sets the secret's length.
	defaultLease = 10 * 24 * time.Hour
	maxLease     = 30 * 24 * time.Hour
	maxSecret    = 199
	maxToken     = 1024
	maxPinged    = 100
)

// The values of hub.mode.
const (
	subscribe   = "subscribe"
	unsubscribe = "unsubscribe"
	publish     = "publish"
	denied      = "denied"
)

// pendingRequest is a request to subscribe or unsubscribe that its callback has yet to confirm. It is stored, so that a 202 outlives a crash.
type pendingRequest struct {
	subscription
	// Nonce tells it from a later request with the same key, which replaces it.
	Nonce string `json:"nonce"`
	Mode  string `json:"mode"`
	// Asked is hub.topic exactly as it was sent. Token is the hub.verify_token of PubSubHubbub 0.3.
	Asked string        `json:"asked"`
	Token string        `json:"token,omitempty"`
	Lease time.Duration `json:"lease_ns"`
}

var pendingRequests = store.NewTable[pendingRequest]("track.intents")

// Request takes the form of a POST to the hub and returns the status to answer with. A bad one gives a *Refusal.
// The visitor's address is held in memory for a minute, to share out the verifications.
func (h *Hub) Request(ctx context.Context, visitor netip.Addr, form url.Values) (status int, err error) {
	switch form.Get("hub.mode") {
	case subscribe, unsubscribe:
		return http.StatusAccepted, h.takeRequest(ctx, visitor, form)
	case publish:
		return http.StatusNoContent, h.takePing(ctx, slices.Concat(form["hub.url"], form["hub.url[]"], form["hub.topic"]))
	}
	return 0, refuse(http.StatusBadRequest, "hub.mode must be subscribe, unsubscribe or publish, in a form sent as application/x-www-form-urlencoded.")
}

func (h *Hub) takeRequest(ctx context.Context, visitor netip.Addr, form url.Values) error {
	in, err := h.parseRequest(ctx, form)
	if err != nil {
		return err
	}
	old, err := h.subs.withKey(in.Key)
	if err == nil && in.Mode == subscribe {
		err = h.subs.checkRoom(in.subscription, h.opts.Config)
	}
	if err != nil {
		return err
	}
	// Only a literal or local host is checked now. Resolving any name here would tell a stranger which names our network has.
	if host := hostname(in.Callback); guard.Local(host) {
		if _, err := h.callbackClient.Guard.Resolve(ctx, host, false); err != nil {
			return refuse(http.StatusForbidden, "hub.callback is a private address. The hub's operator can allow its network with hub.allow_networks.")
		}
	}
	// An existing subscription is counted by itself, so that forged requests for its site cannot stop it renewing.
	account := siteOf(in.Callback)
	if old.ID != "" {
		account = in.Key
	}
	if err := h.limits.admit(in.Nonce, account, allowance.Visitor(visitor)); err != nil {
		return err
	}
	return h.store.Update(func(tx *store.Tx) error {
		tx.OnCommit(h.requestStored.Notify)
		return pendingRequests.Put(tx, in.Key, in)
	})
}

func (h *Hub) parseRequest(ctx context.Context, form url.Values) (in pendingRequest, err error) {
	in = pendingRequest{Nonce: rand.Text(), Mode: form.Get("hub.mode"), Asked: form.Get("hub.topic"), Token: form.Get("hub.verify_token")}
	in.Secret = form.Get("hub.secret")
	if len(in.Secret) > maxSecret || len(in.Token) > maxToken {
		return in, refuse(http.StatusBadRequest, "hub.secret may have %d bytes, and hub.verify_token %d.", maxSecret, maxToken)
	}
	if in.Callback, err = parseCallback(form.Get("hub.callback")); err != nil {
		return in, refuse(http.StatusBadRequest, "hub.callback %s.", err)
	}
	if h.opts.Keys != nil {
		in.KeyID = h.opts.Keys.Presented(ctx)
	}
	ctx, allowed, err := h.asSubscriber(ctx, in.subscription)
	if !allowed {
		return in, cmp.Or(err, refuse(http.StatusForbidden, "A subscriber needs a key from this search engine's operator, sent as Authorization: Bearer KEY."))
	}
	if in.Topic, err = h.parseTopic(ctx, in.Asked); err != nil {
		return in, err
	}
	if in.Lease, err = parseLease(form.Get("hub.lease_seconds")); err != nil && in.Mode == subscribe {
		return in, err
	}
	self := h.root + in.Topic.route(nil)
	if in.Topic.Format == "" {
		self = normal(in.Asked)
	}
	in.Key, in.Self = keyOf(self, in.Callback), in.Asked
	if strings.ContainsFunc(in.Asked, func(r rune) bool { return r <= ' ' || r > '~' || r == '<' || r == '>' }) {
		in.Self = self // it has to stand in a Link header
	}
	return in, nil
}

func keyOf(topic, callback string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(topic+"\n"+normal(callback))))
}

// parseCallback keeps a callback's path and query as they were written, for they are the subscriber's own.
func parseCallback(address string) (string, error) {
	address, _, _ = strings.Cut(strings.TrimSpace(address), "#")
	form, err := weburl.Normalize(address)
	u, unreadable := url.Parse(address)
	switch {
	case errors.Is(err, weburl.ErrTooLong):
		return "", fmt.Errorf("is longer than %d bytes", weburl.MaxLength)
	case err != nil || unreadable != nil || u.Host == "" || strings.Contains(u.RawQuery, " "):
		return "", errors.New("must be a whole http or https URL")
	case u.User != nil:
		return "", errors.New("must hold no user name or password; put a token in its path, or check the signature")
	}
	return weburl.Origin(form) + u.RequestURI(), nil
}

func parseLease(seconds string) (time.Duration, error) {
	n, err := strconv.ParseUint(cmp.Or(strings.TrimSpace(seconds), "0"), 10, 32)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0, refuse(http.StatusBadRequest, "hub.lease_seconds must be a whole number of seconds.")
	}
	return min(cmp.Or(time.Duration(n)*time.Second, defaultLease), maxLease), nil
}

// takePing brings forward one fetch of each followed feed that a publisher names. Anyone may ping, so nothing is believed.
func (h *Hub) takePing(ctx context.Context, addresses []string) error {
	var urls []string
	for _, address := range addresses {
		if form := normal(address); form != "" && !slices.Contains(urls, form) {
			urls = append(urls, form)
		}
		if len(urls) > maxPinged {
			break
		}
	}
	if len(urls) == 0 || len(urls) > maxPinged {
		return refuse(http.StatusBadRequest, "A ping names from 1 to %d feeds, each by its whole URL in hub.url.", maxPinged)
	}
	feeds, err := h.opts.Crawler.Feeds.Find(urls)
	if err != nil {
		return err
	}
	if feeds = slices.DeleteFunc(feeds, h.sight(ctx).Hides); len(feeds) == 0 {
		return refuse(http.StatusNotFound, "That is not a feed that we follow.")
	}
	if feeds = slices.DeleteFunc(feeds, func(feed string) bool { return !h.limits.pings.Take(feed) }); len(feeds) == 0 {
		return &Refusal{http.StatusTooManyRequests, i18n.Plain("That feed has been pinged too often. It is still polled."), pingEvery}
	}
	if _, err = h.opts.Crawler.Priority.Add(feeds, false); errors.Is(err, crawl.ErrBusy) {
		return &Refusal{http.StatusTooManyRequests, i18n.Plain("Too many fetches are waiting. Try again later."), time.Minute}
	}
	return err
}
