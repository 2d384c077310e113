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

	"freshet/internal/guard"
	"freshet/internal/i18n"
	"freshet/internal/textfile"
	"freshet/internal/weburl"
)

const (
	tokenName = "freshet-verification"
	filePath  = "/" + tokenName + ".txt"
	// maxTokens is the most tokens that are read for each Method.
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

// Label names the method for the site's owner.
func (m Method) Label() i18n.Message {
	return i18n.New(map[Method]string{byFile: "owner.by_file", byTag: "owner.by_tag", byDNS: "owner.by_dns"}[m])
}

// evidence is every token that a site shows.
type evidence struct {
	at     time.Time
	tokens map[string]Method
	// unreadable holds the methods whose file, page or record could not be fetched, which is not the same as finding no token.
	unreadable map[Method]bool
	// problems has a line for each method, which explains why a missing token was not found by it.
	problems []i18n.Message
}

// A token stands alone on its line, so that a page which merely quotes one proves nothing.
var tokenLine = regexp.MustCompile(`^"?(?:` + tokenName + `\s*=\s*)?([0-9a-f]{32})"?$`)

func (e *evidence) add(method Method, place i18n.Message, lines []string, missing i18n.Message, err error) {
	count := 0
	for _, line := range lines {
		if match := tokenLine.FindStringSubmatch(strings.ToLower(strings.TrimSpace(line))); match != nil && count < maxTokens {
			e.tokens[match[1]] = method
			count++
		}
	}
	switch {
	case err != nil:
		e.unreadable[method], missing = true, i18n.New("owner.unchecked", "cause", i18n.FromError(err))
	case count > 0:
		missing = i18n.New("owner.other_token")
	case missing.IsZero():
		missing = i18n.New("owner.no_token")
	}
	e.problems = append(e.problems, i18n.Join("list.colon", place, missing))
}

// readEvidence reads the file, the meta tag and the DNS record, so that one check serves whoever asks next.
func (r *Registry) readEvidence(ctx context.Context, origin string, typed bool) evidence {
	e := evidence{tokens: map[string]Method{}, unreadable: map[Method]bool{}, at: time.Now()}
	fileURL := origin + filePath
	file, err := r.opts.Crawler.Client.OwnershipProof(ctx, fileURL, typed)
	text, _ := io.ReadAll(textfile.NewReader(bytes.NewReader(file.Body))) // what decodes is enough
	lines := strings.FieldsFunc(string(text[:min(len(text), 64<<10)]), func(r rune) bool { return r == '\n' || r == '\r' })
	e.add(byFile, i18n.New("owner.file", "url", fileURL), lines, file.Missing, err)

	front, err := r.opts.Crawler.Client.OwnershipProof(ctx, origin+"/", typed)
	e.add(byTag, i18n.New("owner.head", "origin", origin), front.Tags, front.Missing, err)

	if name := recordName(origin); name != "" {
		records, missing, err := r.lookUp(ctx, name)
		e.add(byDNS, i18n.New("owner.record", "name", name), records, missing, err)
	}
	return e
}

func (r *Registry) lookUp(ctx context.Context, name string) (records []string, missing i18n.Message, err error) {
	ctx, cancel := context.WithTimeout(ctx, dnsTimeout)
	defer cancel()
	records, err = r.opts.DNS.LookupTXT(ctx, name+".")
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return nil, i18n.New("owner.no_record"), nil
	} else if err != nil {
		return nil, missing, i18n.NewError("owner.no_dns_answer") // the error itself names our resolver
	}
	return records, missing, nil
}

// recordName returns the name of the TXT record. It is a subdomain, since a host name that is a CNAME can hold no TXT record.
func recordName(origin string) string {
	hostname := weburl.Hostname(origin)
	if _, err := netip.ParseAddr(hostname); err == nil || guard.Local(hostname) {
		return ""
	}
	return "_freshet." + strings.TrimSuffix(hostname, ".")
}

// proofCheck is one reading of a site's evidence for visitors. The evidence is set before done is closed.
type proofCheck struct {
	origin string
	done   chan struct{}
	evidence
}

func (r *Registry) runCheck(ctx context.Context, s *proofCheck) {
	s.evidence = r.readEvidence(ctx, s.origin, false)
	close(s.done)
}

// startCheck starts a check of a site and returns it. If a check is under way, or has just found the token, or the site's allowance
// is spent, it returns the latest check instead. So a stranger who spends the allowance locks no owner out.
func (r *Registry) startCheck(origin, token string) *proofCheck {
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
	if s := (&proofCheck{origin: origin, done: make(chan struct{})}); r.checks.Take(origin) {
		select {
		case r.queue <- s:
			r.latest[origin] = s
		default:
		}
	}
	return r.latest[origin]
}
