package index

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"freshet/index/embed"
	"freshet/index/embed/embedtest"
	"freshet/index/meaning"
	"freshet/internal/page"
)

var tinyMeanings = []string{"delete remove erase unlink", "file document", "car automobile", "otter", "river stream", "bread loaf"}

// withModel is a version whose vectors the test writes when it likes.
type withModel struct {
	*Version
	model    *Model
	embedder embed.Embedder
	vectors  *meaning.Writer
}

func (e testEngine) versionWithModel(t *testing.T, pages ...page.Page) *withModel {
	dir := t.TempDir()
	v := &withModel{model: &Model{embedtest.Spec(t, tinyMeanings...), filepath.Join(t.TempDir(), "vectors")}}
	if e.cluster == nil {
		must(Build(t.Context(), dir, streamOf(pages), WithPassages))
		v.Version = must(Open(dir))
	} else {
		name := e.cluster.IndexName(fmt.Sprint("V", lastVersion.Add(1)))
		must(e.cluster.Build(t.Context(), name, dir, streamOf(pages), WithPassages))
		v.Version = must(e.cluster.Open(t.Context(), name, dir))
	}
	if err := v.UseModel(dir, v.model); err != nil {
		t.Fatal(err)
	}
	v.embedder, v.vectors = must(embed.Open(v.model.Spec)), must(meaning.OpenWriter(v.model.Vectors))
	t.Cleanup(func() { _, _, _ = v.Close(), v.embedder.Close(), v.vectors.Close() })
	return v
}

func (v *withModel) embed(t *testing.T, pages ...page.Page) *withModel {
	for _, p := range pages {
		must(v.vectors.Embed(t.Context(), v.embedder, meaning.Cut(&p)))
	}
	return v
}

// want takes the hits of each query in order, with ? before one that meaning alone has found.
func (v *withModel) want(t *testing.T, r Request, cases map[string]string) {
	t.Helper()
	for r.Query = range cases {
		result := answer(t, v.Version, r)
		names, byMeaning := hitNames(result), 0
		for i, hit := range result.Hits {
			if hit.ByMeaning {
				names[i], byMeaning = "?"+names[i], byMeaning+1
			}
		}
		if got := strings.Join(names, " "); got != cases[r.Query] || result.MeaningTotal != byMeaning || result.Listed() != len(names) {
			t.Errorf("%q finds %q (%d, %d and %d), want %q", r.Query, got, result.Total, result.PartialTotal, result.MeaningTotal, cases[r.Query])
		}
	}
}

func TestMeaningFindsOtherWordsUnderEveryCondition(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const closed = "https://closed.org/"
		pages := []page.Page{
			doc("unlink", "Unlink", "Erase one document for good.", inLang("en"), filedUnder("v1")),
			doc("https://other.org/garage", "Garage", "We mend your automobile.", inLang("en"), filedUnder("v2")),
			doc(closed+"fleet", "Fleet", "An automobile for the river.", inLang("en"), from(closed)),
			doc("bakery", "Bakery", "A loaf a day.", inLang("en")), doc("odd", "Odd", "Nothing but filets."), doc("control", "Fresh", "bodakesimuluv", control),
		}
		v := e.versionWithModel(t, pages...)
		v.want(t, Request{}, map[string]string{"delete file": "", "loaf": "bakery"})
		v.embed(t, pages...).want(t, Request{}, map[string]string{
			"delete file": "?unlink", "delete document": "~unlink", "erase document": "unlink", "car": "?https://other.org/garage ?https://closed.org/fleet",
			"car site:other.org": "?https://other.org/garage", "car -mend": "?https://closed.org/fleet", "car +mend": "~https://other.org/garage",
			`car "for the river"`: "~https://closed.org/fleet", "car lang:de": "", "car collection:v1": "", `"car"`: "", "+car": "", "bread -loaf": "",
			"xqzvt": "", "tovekamiludas": "", "bodakesimuluv": "control",
		})
		v.want(t, Request{Prefix: true}, map[string]string{"automob": "https://other.org/garage https://closed.org/fleet", "file": "odd ?unlink"})
		v.want(t, Request{Hidden: hiding(closed)}, map[string]string{"car": "?https://other.org/garage"})
		v.want(t, Request{Curation: &Curation{DefaultCollections: []string{"v1"}}}, map[string]string{"car": "?https://closed.org/fleet"})
		for _, byWords := range []Request{{Sort: ByNews}, {Sort: ByDate}, {WordsOnly: true}} {
			v.want(t, byWords, map[string]string{"car": ""})
		}

		fresh := doc("taxi", "Taxi", "Hire an automobile.", inLang("en"))
		apply(t, v.Version, withdraw(5, closed+"fleet"), publish(6, fresh), publish(7, doc("https://other.org/garage", "Garage", "Now we sell a loaf.")))
		v.want(t, Request{}, map[string]string{"car": "", "hire": "taxi"})
		v.embed(t, fresh).want(t, Request{}, map[string]string{"car": "?taxi"})
	})
}

func TestAHitByMeaningOpensItsSectionAndExplainsItself(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		text := "Baking\nKnead the loaf until it is smooth, and let it rest.\nDriving\nAn automobile must be serviced once in every year."
		p := doc("guide", "Guide", text)
		second := strings.Index(text, "Driving")
		p.Sections = []page.Section{{Anchor: "baking", TitleEnd: 6, End: second - 1}, {Anchor: "driving", Start: second, TitleEnd: second + 7, End: len(text)}}
		hit := answer(t, e.versionWithModel(t, p).embed(t, p).Version, Request{Query: "car", Explain: true}).Hits[0]
		if hit.Section == nil || hit.Section.Title != "Driving" || !strings.HasPrefix(hit.Snippet, "An automobile") {
			t.Errorf("the hit is %+v", hit)
		}
		if len(hit.Explanation) != 1 || hit.Explanation[0].Name != "meaning" || hit.Explanation[0].Value != hit.Score {
			t.Errorf("a score of %v is explained as %+v", hit.Score, hit.Explanation)
		}
	})
}

func TestWhatMeaningDoesNotPushDown(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		named := doc("named", "The wild otter", "Of bread, a loaf, a car, an automobile, a river and a stream.")
		fresh := doc("fresh", "News of the wild otter", "The wild otter has a loaf of bread, a car and an automobile by the river.")
		near := doc("near", "Sightings", "One wild otter was seen on a long and wet day in the spring of that year.")
		v := e.versionWithModel(t, named, fresh, near)
		v.want(t, Request{}, map[string]string{"the wild otter": "named fresh near"})
		v.embed(t, named, near).want(t, Request{}, map[string]string{"the wild otter": "named fresh near"})
		v.embed(t, fresh).want(t, Request{}, map[string]string{"the wild otter": "named near fresh"})
	})
}

func TestPagingABlendedListNeitherRepeatsNorSkips(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		var pages []page.Page
		for i := range 90 {
			word := []string{"car", "car", "automobile"}[i%3]
			text := fmt.Sprint(word, strings.Repeat(" loaf", i%4), strings.Repeat(" "+word, i%5), strings.Repeat(" filler", i%11), " n", i)
			pages = append(pages, doc(fmt.Sprintf("https://s%d.org/%d", i%4/3, i), fmt.Sprint("Page ", i), text))
		}
		v := e.versionWithModel(t, pages...).embed(t, pages[:80]...)
		for _, r := range []Request{{Query: "car", Explain: true}, {Query: "car", Spread: true}, {Query: "car", NoTotal: true}, {Query: "car river"}} {
			r.Limit, r.NoSnippets = 100, true
			whole := answer(t, v.Version, r)
			var paged []string
			for r.Limit = 7; r.Offset < 100; r.Offset += r.Limit {
				paged = append(paged, hitNames(answer(t, v.Version, r))...)
			}
			if want := hitNames(whole); !slices.Equal(paged, want) || whole.ByWords() != 60 || whole.MeaningTotal == 0 || len(want) != whole.Listed() {
				t.Errorf("%+v: %d by words and %d by meaning, paged as\n%q and not as\n%q", r, whole.ByWords(), whole.MeaningTotal, paged, want)
			}
			for i, hit := range whole.Hits {
				sum := 0.0
				for _, factor := range hit.Explanation {
					sum += factor.Value
				}
				if !r.Spread && i > 0 && hit.Score > whole.Hits[i-1].Score*(1+1e-6) || r.Explain && math.Abs(sum/hit.Score-1) > 1e-3 {
					t.Errorf("%+v: hit %d is %+v", r, i, hit)
				}
			}
		}
	})
}

func TestSearchGoesOnByWordsWithoutItsModel(t *testing.T) {
	p := doc("garage", "Garage", "We mend your automobile.")
	v := testEngine{}.versionWithModel(t, p).embed(t, p)
	if err := os.RemoveAll(v.model.Dir); err != nil {
		t.Fatal(err)
	}
	v.want(t, Request{}, map[string]string{"car": "", "automobile": "garage"})
	if err := v.CheckModel(t.Context()); err == nil || !strings.Contains(err.Error(), "is missing") {
		t.Errorf("the check says %v", err)
	}
}

func TestAModelThatWasDamagedInUseWorksOnceItIsReplaced(t *testing.T) {
	p := doc("garage", "Garage", "We mend your automobile.")
	v := testEngine{}.versionWithModel(t, p).embed(t, p)
	v.want(t, Request{}, map[string]string{"car": "?garage"})
	weights := filepath.Join(v.model.Dir, "model.safetensors")
	sound := must(os.ReadFile(weights))
	if err := os.Truncate(weights, 0); err != nil {
		t.Fatal(err)
	}
	v.want(t, Request{}, map[string]string{"car": ""})
	if err := errors.Join(os.Remove(weights), os.WriteFile(weights, sound, 0o600)); err != nil {
		t.Fatal(err)
	}
	v.meaning.used = v.meaning.used.Add(-modelRest)
	v.want(t, Request{}, map[string]string{"car": "?garage"})
}

func TestOnlyAFullMatchOfACorrectionDisplacesHitsByMeaning(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		pages := []page.Page{doc("garage", "Garage", "We mend your automobile."), doc("pets", "Pets", "A cat sleeps.")}
		e.versionWithModel(t, pages...).embed(t, pages...).want(t, Request{Correct: true}, map[string]string{"car workshop": "?garage", "car sleeps": "pets"})
	})
}

func TestTheModelReadsAQueryWithoutItsOperators(t *testing.T) {
	for typed, want := range map[string]string{
		"how do I delete a file?": "how do I delete a file", "don't use os.path site:a.org here": "don't use os.path here",
		`kill -slow "running query" +now`: "kill running query now", `"only quoted"`: "", "lang:en": "", "删除文件": "删除文件", "C++ (vector OR list)": "C++ vector OR list",
	} {
		if got := plainText(typed); got != want {
			t.Errorf("%q is read as %q, want %q", typed, got, want)
		}
	}
}
