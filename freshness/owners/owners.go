// Package owners lets whoever controls a site prove it, and then steer what Freshet does there.
//
// An owner holds a secret key and publishes a token, which is a hash of the key and the site's origin. So reading the token on the
// site grants nothing, and no owner's key is ever stored.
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
	"freshet/internal/i18n"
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
	// Remove takes pages out of the results, copies included, and returns how many left.
	Remove func(context.Context, store.RemovalOrder) (pages int, err error)
	// CatchUp returns once searches show what has been reinstated.
	CatchUp func(context.Context) error
	// DNS is the machine's own if nil.
	DNS Resolver
}

// Registry knows the owners. It is safe for concurrent use.
type Registry struct {
	opts Options
	// checks limits how often a site is checked for proofs, whoever asks. Only its owners spend the other two.
	checks, recrawls, actions allowance.Limiter
	// queue passes visitors' checks to Run.
	queue chan *proofCheck
	// reading lets one visitor at a time read the journal.
	reading sync.Mutex
	// recording lets one change of the proofs through at a time.
	recording sync.Mutex

	mu     sync.Mutex
	latest map[string]*proofCheck // by origin
}

// New returns a registry. Visitors' proofs are checked only while Run runs.
func New(opts Options) *Registry {
	if opts.DNS == nil {
		opts.DNS = net.DefaultResolver
	}
	return &Registry{
		opts: opts, queue: make(chan *proofCheck, 64), latest: map[string]*proofCheck{},
		checks:   allowance.Limiter{Every: time.Minute, Burst: 6},
		recrawls: allowance.Limiter{Every: time.Hour, Burst: 3},
		actions:  allowance.Limiter{Every: time.Second, Burst: 120},
	}
}

// Run checks the proofs that visitors ask about, and the known ones again, until ctx ends.
func (r *Registry) Run(ctx context.Context) {
	var checks sync.WaitGroup
	defer checks.Wait()
	checks.Go(func() {
		for ticks := time.Tick(reviewEvery); ctx.Err() == nil; {
			if err := r.recheck(ctx); err != nil && ctx.Err() == nil {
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
			checks.Go(func() { r.runCheck(ctx, s) })
		}
	}
}

// Instructions are the three ways to publish a token. One is enough.
type Instructions struct {
	// Line is what the file at File, or the TXT record at Name, must hold. Name is empty for an IP address.
	Line, File, Name string
	// Tag goes in the head of the front page.
	Tag string
}

// NewOwner makes a key for an origin, and says how to publish its token.
func NewOwner(origin string) (key string, instructions Instructions) {
	key = NewKey()
	return key, instructionsFor(origin, tokenOf(origin, key))
}

// NewKey makes an owner's key.
func NewKey() string { return rand.Text() }

func tokenOf(origin, key string) string {
	sum := sha256.Sum256([]byte(origin + " " + key))
	return hex.EncodeToString(sum[:16])
}

func instructionsFor(origin, token string) Instructions {
	return Instructions{
		Line: tokenName + "=" + token, File: origin + filePath, Name: recordName(origin),
		Tag: fmt.Sprintf(`<meta name="%s" content="%s">`, tokenName, token),
	}
}

// Verification is the result of the operator's own proof.
type Verification struct {
	Origin       string
	Instructions Instructions
	// Method says how it was proved. If it was not, Problems say what was wrong with each of the three methods.
	Method   Method
	Problems []string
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
	found := r.readEvidence(ctx, origin, true)
	v := Verification{Origin: origin, Instructions: instructionsFor(origin, token), Method: found.tokens[token]}
	if v.Method == "" {
		v.Problems = i18n.Strings(found.problems)
	}
	return v, r.record(origin, found, proof{Token: token, Operator: true})
}
