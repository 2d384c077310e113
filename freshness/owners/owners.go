// Package owners lets whoever controls a site prove it, and then steer what Freshet does there.
//
// An owner holds a secret key and publishes a token, which is a hash of the key and the site's origin.
// So the proof that anyone can read on the site opens nothing, and no key is ever stored.
package owners

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"time"

	"freshet/crawl"
	"freshet/freshness/internal/allowance"
	"freshet/internal/store"
	"freshet/internal/weburl"
)

// Resolver looks up DNS records, as a *net.Resolver does.
type Resolver interface {
	LookupTXT(ctx context.Context, name string) ([]string, error)
}

// Options are what a Registry needs.
type Options struct {
	Store   *store.Store
	Crawler *crawl.Crawler
	// JournalDir is where our requests are read from.
	JournalDir string
	// Remove gives an order, copies included, and returns how many pages left the results.
	Remove func(context.Context, store.RemovalOrder) (pages int, err error)
	// CatchUp returns once searches show what has been reinstated.
	CatchUp func(context.Context) error
	// DNS is the machine's own if nil.
	DNS Resolver
}

// Registry knows the owners. It is safe for concurrent use.
type Registry struct {
	opts Options
	// Whoever asks, a site is searched for proofs only so often. The other two are spent only by its owners.
	searches, recrawls, wishes allowance.PerSite
	// queue passes visitors' searches to Run.
	queue chan *search
	// reading lets one visitor at a time read the journal.
	reading sync.Mutex
	// recording lets one change of the proofs through at a time.
	recording sync.Mutex

	mu     sync.Mutex
	latest map[string]*search // by origin
}

// New returns a registry. Visitors' proofs are checked only while Run runs.
func New(opts Options) *Registry {
	if opts.DNS == nil {
		opts.DNS = net.DefaultResolver
	}
	return &Registry{
		opts: opts, queue: make(chan *search, 64), latest: map[string]*search{},
		searches: allowance.PerSite{Every: time.Minute, Burst: 6},
		recrawls: allowance.PerSite{Every: time.Hour, Burst: 3},
		wishes:   allowance.PerSite{Every: time.Second, Burst: 120},
	}
}

// Run searches for the proofs that visitors ask about, and checks the known ones again, until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	var searches sync.WaitGroup
	defer searches.Wait()
	searches.Go(func() {
		for ticks := time.Tick(reviewEvery); ctx.Err() == nil; {
			if err := r.review(ctx); err != nil && ctx.Err() == nil {
				slog.Warn("the owners' proofs cannot be checked again", "error", err)
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	for {
		select {
		case <-ctx.Done():
			return
		case s := <-r.queue:
			searches.Go(func() { r.complete(ctx, s) })
		}
	}
}

// Ways are the three ways to publish a token. One is enough.
type Ways struct {
	// Line is what the file at File, or the TXT record at Name, must hold. Name is empty for an IP address.
	Line, File, Name string
	// Tag goes in the head of the front page.
	Tag string
}

// Invite makes a key for an origin, and says how to publish its token.
func Invite(origin string) (key string, ways Ways) {
	key = NewKey()
	return key, waysFor(origin, tokenOf(origin, key))
}

// NewKey makes an owner's key.
func NewKey() string { return rand.Text() }

func tokenOf(origin, key string) string {
	sum := sha256.Sum256([]byte(origin + " " + key))
	return hex.EncodeToString(sum[:16])
}

func waysFor(origin, token string) Ways {
	return Ways{
		Line: label + "=" + token, File: origin + filePath, Name: recordName(origin),
		Tag: fmt.Sprintf(`<meta name="%s" content="%s">`, label, token),
	}
}

// Verification is the result of the operator's own proof.
type Verification struct {
	Origin string
	Ways   Ways
	// Method says how it was proved. If it was not, Findings say what each way showed.
	Method   Method
	Findings []string
}

var secrets = store.NewTable[string]("owners.secrets")

// Verify looks for the operator's token at the origin of a URL in normal form. While it is there, the origin may be added with --own.
func (r *Registry) Verify(ctx context.Context, url string) (Verification, error) {
	var key string
	err := r.opts.Store.Update(func(tx *store.Tx) (err error) {
		if key, _, err = secrets.Get(tx, "operator"); key != "" || err != nil {
			return err
		}
		key = rand.Text()
		return secrets.Put(tx, "operator", key)
	})
	if err != nil {
		return Verification{}, err
	}
	origin := weburl.Origin(url)
	token := tokenOf(origin, key)
	found := r.gather(ctx, origin, true)
	v := Verification{Origin: origin, Ways: waysFor(origin, token), Method: found.tokens[token]}
	if v.Method == "" {
		v.Findings = found.findings
	}
	return v, r.record(origin, found, proof{Token: token, Operator: true})
}
