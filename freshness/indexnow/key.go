package indexnow

import (
	"bytes"
	"context"
	"io"
	"maps"
	"strings"
	"time"

	"freshet/internal/textfile"
	"freshet/internal/weburl"
)

type verdict int

const (
	unknown verdict = iota
	valid
	wrong
)

// lifetimes say how long a verdict is reused. An owner who has just fixed a key file should not have to wait.
var lifetimes = map[verdict]time.Duration{valid: 24 * time.Hour, wrong: 5 * time.Second, unknown: time.Minute}

// trustedFor is how long a key that was valid may be checked again even if strangers have spent its site's allowance.
const trustedFor = 30 * 24 * time.Hour

// keyCheck is one fetch of a key file. The fields after done are set before it is closed.
type keyCheck struct {
	keyFile
	wasValid bool

	done    chan struct{}
	found   verdict
	why     string
	expires time.Time
}

func (c *keyCheck) ended() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

func (c *keyCheck) verdict() verdict {
	if !c.ended() {
		return unknown
	}
	return c.found
}

func (c *keyCheck) stale() bool { return c.ended() && time.Now().After(c.expires) }

func (c *keyCheck) trusted() bool {
	return c.verdict() == valid || (c.verdict() == unknown && c.wasValid)
}

// startCheck returns the check of a key that is still current or under way, or else starts one. It is nil if none may start now.
// The visitor is empty when nobody is asking.
func (e *Endpoint) startCheck(file keyFile, visitor string) *keyCheck {
	e.mu.Lock()
	defer e.mu.Unlock()
	last := e.checks[file]
	if last != nil && !last.stale() {
		return last
	}
	c := &keyCheck{keyFile: file, wasValid: last != nil && last.trusted(), done: make(chan struct{})}
	if !c.wasValid && !e.keyFetches.Take(weburl.Host(file.File)) && (visitor == "" || !e.visitorFetches.Take(visitor)) {
		return nil
	}
	select {
	case e.queue <- c:
		e.checks[file] = c
		return c
	default:
		return nil
	}
}

func (e *Endpoint) runCheck(ctx context.Context, c *keyCheck) {
	c.found, c.why = e.verifyKey(ctx, c.keyFile, false)
	c.expires = time.Now().Add(lifetimes[c.found])
	close(c.done)
}

// verifyKey fetches a key file. It must hold the key and nothing else, since an error page may echo its own address.
func (e *Endpoint) verifyKey(ctx context.Context, file keyFile, approved bool) (v verdict, why string) {
	proof, err := e.crawler.Client.OwnershipProof(ctx, file.File, approved)
	if err != nil {
		return unknown, err.Error()
	}
	if !proof.Missing.IsZero() {
		return wrong, proof.Missing.String()
	}
	if text, err := io.ReadAll(textfile.NewReader(bytes.NewReader(proof.Body))); err != nil || strings.TrimSpace(string(text)) != file.Key {
		return wrong, "it must hold the key and nothing else"
	}
	return valid, ""
}

func (e *Endpoint) forgetChecks() {
	e.mu.Lock()
	defer e.mu.Unlock()
	maps.DeleteFunc(e.checks, func(_ keyFile, c *keyCheck) bool {
		return c.stale() && (!c.trusted() || time.Since(c.expires) > trustedFor)
	})
}
