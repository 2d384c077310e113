package turns

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"freshet/crawl/fetch"
	"freshet/crawl/visit"
	"freshet/internal/cluster"
)

// BenchmarkTurn measures the daemon's work for one request, without NATS: a pass, a turn, a report, and their two journal lines.
func BenchmarkTurn(b *testing.B) {
	r := newRig(b, http.NotFound)
	job, answers := r.job("/page"), make(chan []byte, 1)
	handle := func(format string, args ...any) []byte {
		r.Handle(cluster.TrustedWorker, fmt.Appendf(nil, format, args...), func(a []byte) { answers <- a })
		return <-answers
	}
	f := must(r.fetcher())
	_, _ = (&visit.Visitor{Fetcher: f, Now: f.Now}).Visit(b.Context(), job, new(fetch.Lease))
	for n := 0; b.Loop(); n++ {
		pass, end, _ := r.Admit(b.Context(), job)
		var a answer
		must(0, json.Unmarshal(handle(`{"client":"c","number":%d,"worker":"w","pass":%q,"ask":{"url":%q,"address":"127.0.0.1"}}`, n, pass, job.URL), &a))
		handle(`{"client":"c","number":%d,"worker":"w","report":{"permit":%d,"status":200,"bytes":20000}}`, n, a.Permit.ID)
		end()
	}
}
