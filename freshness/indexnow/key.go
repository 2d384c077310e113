package indexnow

import (
	"bytes"
	"context"
	"io"
	"maps"
	"strings"
	"time"

	"freshet/internal/weburl"
)

type verdict int

const (
	unknown verdict = iota
	valid
	wrong
)

// How long a verdict stands. An owner who has just mended a key file should not have to wait.
var lifetimes = map[verdict]time.Duration{valid: 24 * time.Hour, wrong: 5 * time.Second, unknown: time.Minute}

// remembered is how long a key that was valid may be checked again although strangers have spent its site's allowance.
const remembered = 30 * 24 * time.Hour

// check is one fetch of a key file. The fields after done are set before it is closed.
type check struct {
	claim
	wasValid bool

	done    chan struct{}
	found   verdict
	why     string
	expires time.Time
}

func (c *check) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *check) verdict() verdict {
	if !c.ended() {
		return unknown
	}
	return c.found
}

func (c *check) stale() bool { return c.ended() && time.Now().After(c.expires) }

func (c *check) reputable() bool {
	return c.verdict() == valid || (c.verdict() == unknown && c.wasValid)
}

// checkOf returns the check of a claim that stands or is under way, or else starts one. It is nil if none may start now.
// The visitor is empty when nobody is asking.
func (e *Endpoint) checkOf(of claim, visitor string) *check {
	e.mu.Lock()
	defer e.mu.Unlock()
	last := e.checks[of]
	if last != nil && !last.stale() {
		return last
	}
	c := &check{claim: of, wasValid: last != nil && last.reputable(), done: make(chan struct{})}
	if !c.wasValid && !e.keyFetches.Take(weburl.Host(of.File)) && (visitor == "" || !e.ownFetches.Take(visitor)) {
		return nil
	}
	select {
	case e.queue <- c:
		e.checks[of] = c
		return c
	default:
		return nil
	}
}

func (e *Endpoint) complete(ctx context.Context, c *check) {
	c.found, c.why = e.examine(ctx, c.claim, false)
	c.expires = time.Now().Add(lifetimes[c.found])
	close(c.done)
}

// examine fetches a key file. It must hold the key and nothing else, since an error page may echo its own address.
func (e *Endpoint) examine(ctx context.Context, of claim, approved bool) (v verdict, why string) {
	exhibit, err := e.crawler.Client.OwnershipProof(ctx, of.File, approved)
	if err != nil {
		return unknown, err.Error()
	}
	if exhibit.Missing != "" {
		return wrong, exhibit.Missing
	}
	if text, err := io.ReadAll(withoutBOM(bytes.NewReader(exhibit.Body))); err != nil || strings.TrimSpace(string(text)) != of.Key {
		return wrong, "it must hold the key and nothing else"
	}
	return valid, ""
}

func (e *Endpoint) forgetChecks() {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.checks, func(_ claim, c *check) bool {
		return c.stale() && (!c.reputable() || time.Since(c.expires) > remembered)
	})
}
