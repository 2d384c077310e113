package transparency

import "testing"

func TestAJournalIsCompressedBeforeItsOldestDaysAreDeleted(t *testing.T) {
	simulate(t, "UTC", func(in *installation) {
		shrink := func(frozen, open int64) {
			t.Helper()
			in.check(in.ShrinkJournal(t.Context(), func() (int64, int64) { return frozen, open }))
		}
		for _, day := range []string{"01-11", "01-12", "02-02", "02-04", "02-05"} {
			in.until("2000-" + day + " 12:00")
			in.request()
		}
		const all = 1 << 30
		shrink(all, 0) // no month is frozen yet
		in.wantFiles("journal/requests/*", "2000-01-11.jsonl.gz", "2000-01-12.jsonl.gz", "2000-02-02.jsonl.gz", "2000-02-04.jsonl.gz", "2000-02-05.jsonl")
		in.want("2000-02", "crawl.requests", "3")

		in.publishAt("2000-02-05 13:00")
		shrink(1, 0)
		in.wantFiles("journal/requests/*", "2000-01-12.jsonl.gz", "2000-02-02.jsonl.gz", "2000-02-04.jsonl.gz", "2000-02-05.jsonl")
		shrink(all, 0)
		in.want("2000-01", "crawl.requests", "2")
		in.want("2000-02", "crawl.requests", "3")

		shrink(all, all)
		in.wantFiles("journal/requests/*", "2000-02-04.jsonl.gz", "2000-02-05.jsonl")
		in.publishAt("2000-03-02 00:00")
		mentions(t, figureTexts(in.report("2000-02"))["crawl.requests"], "no data")
	})
}
