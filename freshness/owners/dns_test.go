package owners

import (
	"context"
	"net"
	"strings"
	"testing"

	"freshet/internal/i18n"

	"golang.org/x/net/dns/dnsmessage"
)

// nameServer starts a DNS server on loopback, and returns Go's resolver with that as its only server.
// A query for the TXT records of blog.test's proof is answered with the code and the records, each a list of strings.
func nameServer(t *testing.T, code dnsmessage.RCode, records ...[]string) *net.Resolver {
	conn := must(net.ListenPacket("udp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = conn.Close() })
	go func() {
		for packet := make([]byte, 1500); ; {
			n, from, err := conn.ReadFrom(packet)
			var query dnsmessage.Message
			if err != nil || query.Unpack(packet[:n]) != nil {
				return
			}
			answer := dnsmessage.Message{
				Header:    dnsmessage.Header{ID: query.ID, Response: true, RecursionAvailable: true, RCode: dnsmessage.RCodeNameError},
				Questions: query.Questions,
			}
			if q := query.Questions[0]; q.Type == dnsmessage.TypeTXT && q.Name.String() == "_freshet.blog.test." {
				answer.RCode = code
				for _, record := range records {
					answer.Answers = append(answer.Answers, dnsmessage.Resource{
						Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class}, Body: &dnsmessage.TXTResource{TXT: record},
					})
				}
			}
			_, _ = conn.WriteTo(must(answer.Pack()), from)
		}
	}()
	return &net.Resolver{PreferGo: true, Dial: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "udp", conn.LocalAddr().String())
	}}
}

func TestProofByARealNameServer(t *testing.T) {
	key, instructions := NewOwner(origin)
	_, strangers := NewOwner(origin)
	line := instructions.Line
	for name, test := range map[string]struct {
		code    dnsmessage.RCode
		records [][]string
		problem string // empty if the proof holds
	}{
		"among other records": {records: [][]string{{"v=spf1 -all"}, {line}}},
		"in two strings":      {records: [][]string{{line[:30], line[30:]}}},
		"another token":       {records: [][]string{{strangers.Line}}, problem: "it holds another token than this one"},
		"no record":           {problem: "there is none"},
		"no such name":        {code: dnsmessage.RCodeNameError, problem: "there is none"},
		"a failing server":    {code: dnsmessage.RCodeServerFailure, problem: "it cannot be checked just now: the name server gave no answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, nameServer(t, test.code, test.records...))
			result := must(w.registry.Handle(t.Context(), Form{Site: origin, Key: key}))
			if holds := test.problem == ""; (result.Method == byDNS) != holds || w.proven() != holds {
				t.Errorf("proven is %t, with %+v", w.proven(), result)
			}
			if problems := strings.Join(i18n.Strings(result.Problems), "\n"); !strings.HasSuffix(problems, test.problem) {
				t.Errorf("the owner is told:\n%s\nwant at the end: %s", problems, test.problem)
			}
		})
	}
}
