package index

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"freshet/internal/page"
)

// operate does to the cluster what its operator might, and returns the status and the answer.
func operate(t testing.TB, s ClusterSettings, method, path, body string) (int, []byte) {
	t.Helper()
	req := must(http.NewRequest(method, s.URLs[0]+"/"+path, strings.NewReader(body)))
	req.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer := must(io.ReadAll(response.Body))
	if method != http.MethodGet && response.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: %s", method, path, answer)
	}
	return response.StatusCode, answer
}

func wantError(t *testing.T, what string, err, kind error, words string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("%s: error %v, want %v with %q", what, err, kind, words)
	}
}

func TestOnlyOurOwnIndexesAreTouched(t *testing.T) {
	s := settingsFor(t)
	ours, theirs, ctx := clusterOf(t, s), clusterOf(t, settingsFor(t)), t.Context()
	own, second, lookalike := buildIndex(t, ours), buildIndex(t, theirs), ours.IndexName("stranger")
	operate(t, s, http.MethodPut, lookalike, `{"settings": {"number_of_replicas": 0}}`)
	defer operate(t, s, http.MethodDelete, lookalike, "")

	if names := must(ours.Indexes(ctx)); !slices.Equal(names, []string{own}) {
		t.Errorf("our indexes are %q", names)
	}
	for _, name := range []string{second, lookalike, own + "," + lookalike, ours.IndexName("*"), own + "-write"} {
		_, unopened := ours.Open(ctx, name, folderFor(t, name))
		_, unbuilt := ours.Build(ctx, name, t.TempDir(), streamOf(nil))
		for _, err := range []error{ours.Drop(ctx, name), ours.MoveAlias(ctx, name), unopened, unbuilt} {
			wantError(t, name, err, nil, "is left alone")
		}
	}
	for _, name := range []string{own, second, lookalike} {
		if status, _ := operate(t, s, http.MethodGet, name, ""); status != http.StatusOK {
			t.Errorf("index %s: status %d", name, status)
		}
	}
}

func TestAliasFollowsTheLiveIndex(t *testing.T) {
	s := settingsFor(t)
	c := clusterOf(t, s)
	first, second := buildIndex(t, c, riverPages()...), buildIndex(t, c)
	for _, live := range []string{first, second, second, "", first} {
		if err := c.MoveAlias(t.Context(), live); err != nil {
			t.Fatal(err)
		}
		var holders map[string]json.RawMessage
		if status, answer := operate(t, s, http.MethodGet, "_alias/"+c.IndexName("live"), ""); status == http.StatusOK {
			must(0, json.Unmarshal(answer, &holders))
		}
		if got := strings.Join(slices.Collect(maps.Keys(holders)), " "); got != live {
			t.Errorf("the alias stands for %q, want %q", got, live)
		}
	}
	if u := must(c.Usage(t.Context(), first)); u.Disk == 0 || u.AllCopies < u.Disk || u.HeapUsed == 0 || u.HeapMax < u.HeapUsed || u.DiskFree == 0 {
		t.Errorf("usage %+v", u)
	}
	if err := errors.Join(c.Health(t.Context()), c.Drop(t.Context(), second), c.Drop(t.Context(), second)); err != nil {
		t.Error(err)
	}
}

func TestUsageIsNotStale(t *testing.T) {
	c := clusterOf(t, settingsFor(t))
	name := buildIndex(t, c, riverPages()...)
	before := must(c.Usage(t.Context(), name)).Disk
	apply(t, openIndex(t, c, name), publish(2, doc("new", "", article(200))))
	if after := must(c.Usage(t.Context(), name)).Disk; after <= before {
		t.Errorf("%d bytes, and %d with one more page", before, after)
	}
}

func TestIndexThatLostPagesOrIsGoneIsDamaged(t *testing.T) {
	s := settingsFor(t)
	c, ctx := clusterOf(t, s), t.Context()
	name := buildIndex(t, c, riverPages()...)
	v := openIndex(t, c, name)

	operate(t, s, http.MethodPost, name+"/_delete_by_query?refresh=true", `{"query": {"term": {"type": "pdf"}}}`)
	_, err := c.Open(ctx, name, folderFor(t, name))
	wantError(t, "short", err, ErrDamaged, "3 of 4")

	operate(t, s, http.MethodDelete, name, "")
	_, err = c.Open(ctx, name, folderFor(t, name))
	wantError(t, "open", err, ErrDamaged, "no such index")
	_, err = v.Search(ctx, Request{Query: "otter"})
	wantError(t, "search", err, ErrDamaged, "no such index")
	wantError(t, "apply", v.Apply(ctx, []page.Change{publish(2, doc("a", "", "otter"))}), ErrDamaged, "no such index")
}

func TestRemovalHoldsWhileTheIndexIsReadOnly(t *testing.T) {
	s := settingsFor(t)
	c, ctx := clusterOf(t, s), t.Context()
	gone := doc("https://gone.net/", "River wolverine", "A wolverine.")
	name := buildIndex(t, c, append(riverPages(), gone)...)
	v := openIndex(t, c, name)
	written := []page.Change{withdraw(2, "b"), publish(3, doc("b", "Back", "A river marten."))}
	pending := []page.Change{withdraw(4, gone.URL), publish(5, doc("new", "New", "A stoat."))}
	apply(t, v, written...)

	operate(t, s, http.MethodPut, name+"/_settings", `{"blocks.write": true}`)
	wantError(t, "health", c.Health(ctx), ErrUnavailable, "read-only")
	restarted := openIndex(t, c, name)
	apply(t, restarted, written[0])
	apply(t, restarted, written[1])
	for _, v := range []*Version{v, restarted} {
		wantError(t, "apply", v.Apply(ctx, pending), ErrUnavailable, "read-only")
		if _, held := holds(t, v, gone.URL); held {
			t.Error("the removed page is held")
		}
		wantFound(t, v, map[string]string{"marten": "b", "stoat": "", "wolverine": ""})
	}
	wantNoTrace(t, v)

	operate(t, s, http.MethodPut, name+"/_settings", `{"blocks.write": null, "gc_deletes": "0s"}`)
	apply(t, v, pending...)
	apply(t, restarted, pending...)
	late := openIndex(t, c, name)
	apply(t, late, publish(3, gone))
	for _, v := range []*Version{v, restarted, late} {
		wantFound(t, v, map[string]string{"marten": "b", "stoat": "new", "wolverine": ""})
	}
}

func TestRemovalHoldsWithoutWaitingForTheCluster(t *testing.T) {
	v := testEngine{clusterOf(t, settingsFor(t))}.version(t, riverPages()...)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, "apply", v.Apply(ended, []page.Change{withdraw(2, "b")}), ErrUnavailable, "")
	wantFound(t, v, map[string]string{"dam": ""})
	apply(t, v, publish(3, doc("b", "", "dam")))
	wantFound(t, v, map[string]string{"dam": "b"})
}

func TestBatchesMakeOneIndex(t *testing.T) {
	c := clusterOf(t, settingsFor(t))
	name, newer := c.IndexName("v"), doc("b", "Stoats", "stoat", func(p *page.Page) { p.Revision = 2 })
	pages := []page.Page{doc("a", "Otters", article(200)), newer, doc("b", "", "marten"), doc("c", "Otters", article(200)+"again")}
	b := newBuilder(folderFor(t, name), c.indexer(name), nil)
	b.batchBytes = 1
	if n := must(b.buildFrom(t.Context(), streamOf(pages))); n != 3 {
		t.Errorf("%d pages", n)
	}
	wantFound(t, openIndex(t, c, name), map[string]string{"otter": "a", "again": "c", "stoat": "b", "marten": ""})
}

func TestEnginesGiveTheSameResults(t *testing.T) {
	s := settingsFor(t)
	s.Shards, s.Replicas = 3, 1
	pages := append(riverPages(), numbered(12, "p%d", "An otter of the river bank.")...)
	pages[0].Seen, pages[0].Searchable = time.Unix(1e9, 5), time.Unix(2e9, 7)
	local, remote := testEngine{}.version(t, pages...), testEngine{clusterOf(t, s)}.version(t, pages...)
	for _, q := range []string{"otter", "beavers", "fish OR damm", `"fish" site:example.org`, "lang:en", "salty zebra"} {
		r := Request{Query: q, Counts: true, Spread: true, Limit: 20}
		if diff := cmp.Diff(answer(t, local, r), answer(t, remote, r), cmpopts.EquateApprox(0.02, 0)); diff != "" {
			t.Errorf("%q: %s", q, diff)
		}
	}
	bySample := cmpopts.SortSlices(func(a, b Sample) bool { return a.URL < b.URL })
	if diff := cmp.Diff(must(local.Samples(t.Context(), 99)), must(remote.Samples(t.Context(), 99)), bySample) +
		cmp.Diff(summaryOf(t, local), summaryOf(t, remote)); diff != "" {
		t.Error(diff)
	}
	if err := remote.Warm(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestPrefixRanksPagesByHowOftenTheyHaveItsWords(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		v := e.version(t,
			doc("a", "One", "replica weir dam bank reed pool"),
			doc("bb", "Two", "replay replay replay bank reed pool"),
			doc("ccc", "Three", "réplique réplique réplique réplique réplique réplique"))
		if got := hitNames(answer(t, v, Request{Query: "repl*"})); strings.Trim(fmt.Sprint(got), "[]") != "ccc bb a" {
			t.Errorf("the order is %q", got)
		}
	})
}

func TestControlAndExpiredPagesStayOutOfSight(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		control := func(p *page.Page) { p.Control = true }
		until := func(d time.Duration) func(*page.Page) {
			return func(p *page.Page) { p.UnavailableAfter = time.Now().Add(d) }
		}
		v := e.version(t, doc("nightly", "Otter", "qzxnight", control), doc("past", "", "otter", until(-time.Second)), doc("future", "", "otter", until(time.Hour)))
		apply(t, v, publish(2, doc("fast", "Otter", "qzxfast", control)))
		wantFound(t, v, map[string]string{"qzxnight": "nightly", "qzxfast": "fast", "qzx*": "", "otter": "future", "site:example.org": "future"})
		_, held := holds(t, v, testSite+"fast")
		news := answer(t, v, Request{Query: "qzxfast", Sort: ByNews})
		if _, expired := holds(t, v, testSite+"past"); !held || expired || summaryOf(t, v).Pages != 1 || news.Total > 0 || len(suggested(t, v, "qzx")) > 0 {
			t.Errorf("held %v, summary %+v, news %+v", held, summaryOf(t, v), news)
		}
	})
}

func TestLongestQueriesAreAnswered(t *testing.T) {
	// join fills a query with different words, up to the limit of its length or of its terms.
	join := func(format, between string) string {
		var words []string
		for i, length := 0, 0; i < 1000; i++ {
			word := fmt.Sprintf(format, fmt.Sprintf("%c%c%c", 'k'+i/169, 'n'+i/13%13, 'a'+i%13))
			if length += len(word + between); length > MaxQueryLength-10 {
				break
			}
			words = append(words, word)
		}
		return strings.Join(words, between)
	}
	var chinese strings.Builder
	for i := range 1000 {
		chinese.WriteRune('一' + rune(i))
	}
	onEachEngine(t, func(t *testing.T, e testEngine) {
		pages := []page.Page{doc("all", "", join("%s", " "), inLang("en")), doc("zh", "", chinese.String())}
		for _, lang := range []string{"de", "fr", "es", "it", "nl", "sv"} {
			pages = append(pages, doc(lang, "", "fish", inLang(lang)))
		}
		v := e.version(t, pages...)
		for q, want := range map[string]int{
			join("%s", " "): 1, join("+%s", " "): 1, join("%s", " OR "): 1, join("%s*", " "): 1, join(`"%s"`, " "): 1,
			`"` + join("%s", " ") + `"`: 1, "+(" + join("%s", " ") + ")": 1, chinese.String(): 1, "fish " + join("-%s", " "): 1,
			"inurl:" + strings.Repeat("ab", 1900): 0, "site:example.org/" + strings.Repeat("ab", 900): 0, strings.Repeat("é", 3900) + "*": 0,
		} {
			result, err := v.Search(t.Context(), Request{Query: q})
			if err != nil || min(1, result.Total) != want || want > 0 && result.Hits[0].Missing != nil {
				t.Errorf("%.30q finds %q, error %v", q, hitNames(result), err)
			}
		}
	})
}

func TestOddPagesAreIndexed(t *testing.T) {
	long := strings.Repeat("x", 40_000)
	onEachEngine(t, func(t *testing.T, e testEngine) {
		v := e.version(t,
			doc("long", long, long+" otter"), doc("empty", "", ""), doc("ligature", "", "ﷺ a|b 𝐛𝐨𝐥𝐝"), doc("bytes?q=%ff", "\xff\x00", "\xff otter"),
			doc("often", "", strings.Repeat("stoat ", 100_000)),
			doc("dates", "", "marten", func(p *page.Page) {
				p.Published, p.UnavailableAfter = time.Date(2, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 0, 0, 0, time.FixedZone("", -7200))
			}))
		wantFound(t, v, map[string]string{
			"otter": "long bytes?q=%ff", "xxx*": "long", "ﷺ": "ligature", `"a b"`: "ligature", "stoat": "often", "before:1900": "dates", "inurl:empty": "empty",
		})
		if score := answer(t, v, Request{Query: "stoat"}).Hits[0].Score; math.IsNaN(score) || score <= 0 {
			t.Errorf("score %v", score)
		}
	})
}
