package transparency

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"freshet/internal/journal"
	"freshet/internal/page"
	"freshet/internal/rights"
)

// Two installations differ only in a closed source. It is closed after the month was frozen.
func TestAFrozenReportTellsAStrangerNothingOfAClosedSource(t *testing.T) {
	const wiki = "http://wiki.example/"
	read := func(closedPages int, showTotals bool) (text string) {
		simulate(t, "UTC", func(in *installation) {
			remove := func(url string) {
				in.write(journal.Request{At: time.Now(), Kind: journal.Sent, URL: url},
					journal.Removal{At: time.Now(), Kind: journal.Ordered, URL: url, Reason: page.Legal, ShowURL: true},
					journal.Removal{At: time.Now(), Kind: journal.Removed, URL: url, Reason: page.Legal})
			}
			remove("http://open.example/")
			for i := range closedPages {
				remove(wiki + Count(i).String())
			}
			in.write(journal.Run{At: time.Now(), Kind: journal.Resumed, Note: strings.Repeat(wiki, closedPages)})
			in.publishAt("2000-02-02 00:00")
			in.opts.ShowTotals, in.opts.Sight = showTotals, func(context.Context) Sight {
				return Sight{&rights.Hidden{}, func(url string) bool { return !strings.HasPrefix(url, wiki) }}
			}
			public, ctx := NewPublic(in.Reporter), in.t.Context()
			text = string(must(json.Marshal([]any{must(public.Report(ctx, Name{Month: "2000-01"})), must(public.Index(ctx)), must(public.RemovalLog(ctx))})))
		})
		return text
	}
	if without, with := read(0, false), read(3, false); without != with || !strings.Contains(with, "open.example") {
		t.Errorf("without the source:\n%s\nwith it:\n%s", without, with)
	}
	if totals := read(3, true); !strings.Contains(totals, `"requests":{"value":4}`) || strings.Contains(totals, wiki) {
		t.Errorf("with totals:\n%s", totals)
	}
}
