package bookindex

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

func TestEntriesBecomeQueries(t *testing.T) {
	written, names, err := Read(strings.NewReader(`<table class=indextable><tr><td><ul>
		<li><a href=a.html#dive>dive() (in module otter)</a><ul><li><a href=b.html#dive>(Vole method)</a></ul>
		<li>holt<ul><li><a href=a.html#1>in winter</a>, <a href=a.html#2>[1]</a></ul>
		<li><a href=a.html#3>+= (operator)</a></ul></table>`))
	holt := Query{"holt in winter", []string{"a.html#1", "a.html#2"}}
	want := [][]Query{
		{{"dive() (Vole method)", []string{"b.html#dive"}}, {"dive() (in module otter)", []string{"a.html#dive"}}, holt},
		{{"dive", []string{"a.html#dive", "b.html#dive"}}, holt},
	}
	if diff := cmp.Diff(want, [][]Query{written, names}); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestAHitCountsInTheSectionThatHoldsTheLabel(t *testing.T) {
	judge := NewJudge(fstest.MapFS{"a.html": {Data: []byte(`<section id=top><h1>Otters</h1><section id=diving><h2>Diving</h2>
		<dl><dt id=dive>dive()<dd><p id=inside>Dives.</dl><p id=after>More.</section></section>`)}})
	for _, c := range []struct {
		label, hits string
		want        Scores
	}{
		{"a.html#top", "a.html", Scores{1, 1}},
		{"a.html#inside", "a.html#dive", Scores{1, 1}},
		{"a.html#after", "a.html#diving", Scores{1, 1}},
		{"a.html#dive", "a.html#diving", Scores{1, 0}},
		{"a.html#top", "a.html#nowhere", Scores{1, 0}},
		{"a.html#dive", "b.html a.html#dive", Scores{0.5, 0}},
		{"a.html#dive", "", Scores{}},
	} {
		if got, err := judge.Score([]Query{{"q", []string{c.label}}}, [][]string{strings.Fields(c.hits)}); got != c.want || err != nil {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}
