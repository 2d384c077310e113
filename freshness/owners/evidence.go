package owners

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"freshet/internal/guard"
	"freshet/internal/weburl"
)

const (
	label    = "freshet-verification"
	filePath = "/" + label + ".txt"
	// maxTokens are read from each of the three places.
	maxTokens  = 50
	dnsTimeout = 5 * time.Second
)

// Method is a way to prove control of a site.
type Method string

const (
	byFile Method = "file"
	byTag  Method = "meta tag"
	byDNS  Method = "DNS record"
)

// evidence is every token that a site shows.
type evidence struct {
	at     time.Time
	tokens map[string]Method
	// unsure are the places that could not be read, which is not the same as empty.
	unsure map[Method]bool
	// findings say, for each place, why a token that is not among tokens was not found there.
	findings []string
}

// A token stands alone on its line, so that a page which merely quotes one proves nothing.
var tokenLine = regexp.MustCompile(`^"?(?:` + label + `\s*=\s*)?([0-9a-f]{32})"?$`)

func (e *evidence) add(method Method, place string, lines []string, missing string, err error) {
	count := 0
	for _, line := range lines {
		if match := tokenLine.FindStringSubmatch(strings.ToLower(strings.TrimSpace(line))); match != nil && count < maxTokens {
			e.tokens[match[1]] = method
			count++
		}
	}
	switch {
	case err != nil:
		e.unsure[method], missing = true, "it cannot be checked just now: "+err.Error()
	case count > 0:
		missing = "it holds another token than this one"
	case missing == "":
		missing = "it holds no token"
	}
	e.findings = append(e.findings, place+": "+missing)
}

// gather reads all three places, so that one search serves whoever asks next.
func (r *Registry) gather(ctx context.Context, origin string, typed bool) evidence {
	e := evidence{tokens: map[string]Method{}, unsure: map[Method]bool{}, at: time.Now()}
	file, err := r.opts.Crawler.Client.OwnershipProof(ctx, origin+filePath, typed)
	text, _ := io.ReadAll(transform.NewReader(bytes.NewReader(file.Body), unicode.BOMOverride(transform.Nop))) // what decodes is enough
	lines := strings.FieldsFunc(string(text[:min(len(text), 64<<10)]), func(r rune) bool { return r == '\n' || r == '\r' })
	e.add(byFile, "The file "+origin+filePath, lines, file.Missing, err)

	front, err := r.opts.Crawler.Client.OwnershipProof(ctx, origin+"/", typed)
	e.add(byTag, "The head of "+origin+"/", front.Tags, front.Missing, err)

	if name := recordName(origin); name != "" {
		records, missing, err := r.lookUp(ctx, name)
		e.add(byDNS, "The TXT record at "+name, records, missing, err)
	}
	return e
}

func (r *Registry) lookUp(ctx context.Context, name string) (records []string, missing string, err error) {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	records, err = r.opts.DNS.LookupTXT(ctx, name+".")
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return nil, "there is none", nil
	} else if err != nil {
		return nil, "", errors.New("the name server gave no answer") // the error itself names our resolver
	}
	return records, "", nil
}

// recordName is below the host's own name, which can hold no TXT record if it is a CNAME.
func recordName(origin string) string {
	hostname := weburl.Hostname(origin)
	if _, err := netip.ParseAddr(hostname); err == nil || guard.Local(hostname) {
		return ""
	}
	return "_freshet." + strings.TrimSuffix(hostname, ".")
}

// search is one gathering for visitors. Its evidence is set before done is closed.
type search struct {
	origin string
	done   chan struct{}
	evidence
}

func (r *Registry) complete(ctx context.Context, s *search) {
	s.evidence = r.gather(ctx, s.origin, false)
	close(s.done)
}

// searchFor starts a search of a site, unless one is under way, has just found the token, or the site has had its share.
// Then it returns the latest, so a stranger who spends the share locks no owner out.
func (r *Registry) searchFor(origin, token string) *search {
	r.mu.Lock()
	defer r.mu.Unlock()
	latest := r.latest[origin]
	if latest != nil {
		select {
		case <-latest.done:
			if latest.tokens[token] != "" && time.Since(latest.at) < trustedFor {
				return latest
			}
		default:
			return latest
		}
	}
	if s := (&search{origin: origin, done: make(chan struct{})}); r.searches.Take(origin) {
		select {
		case r.queue <- s:
			r.latest[origin] = s
		default:
		}
	}
	return r.latest[origin]
}
