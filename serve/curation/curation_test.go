package curation

import (
	"fmt"
	"strings"
	"testing"

	"freshet/internal/store/storetest"
)

func newManager(t *testing.T) *Manager {
	s, _ := storetest.Open(t, t.TempDir())
	m, err := Open(s, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func wantRefused(t *testing.T, err error, why string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("the error is %v, want one with %q", err, why)
	}
}

func TestSynonymsAreKnownByTheirWords(t *testing.T) {
	m := newManager(t)
	for terms, why := range map[string]string{
		"Café,cafe!": "at least two", "otter,--": "no word", "otter," + strings.Repeat("a ", 9): "more than 8 words",
		"otter," + strings.Repeat("a", 201): "longer than", "a,b,c,d,e,f,g,h,i,j,k,l,m,n,o,p,q,r,s,t,u": "at most 20",
	} {
		_, _, err := m.AddSynonyms(strings.Split(terms, ","))
		wantRefused(t, err, why)
	}
	for i, terms := range []string{"db,database", "DB,decibel", "Database, db"} {
		if _, known, err := m.AddSynonyms(strings.Split(terms, ",")); err != nil || known != (i == 2) {
			t.Errorf("%q: known is %v, error %v", terms, known, err)
		}
	}
	_, err := m.RemoveSynonyms([]string{"db"})
	wantRefused(t, err, "2 groups")
	_, err = m.RemoveSynonyms([]string{"database", "decibel"})
	wantRefused(t, err, "no group")
	if _, err := m.RemoveSynonyms([]string{"decibel"}); err != nil || fmt.Sprint(m.Synonyms()) != "[Database = db]" {
		t.Errorf("left are %v, error %v", m.Synonyms(), err)
	}
}

func TestPinsKeepTheirOrderAndTheirLimit(t *testing.T) {
	m := newManager(t)
	pin := func(query string, n int) error {
		_, _, err := m.AddPin(query, fmt.Sprint("https://a.test/", n))
		return err
	}
	for query, why := range map[string]string{"?": "no word", "a site:b.test": "operators", `"a b"`: "quotes", "a OR b": "operators", "a*": "operators", "-ab c": "operators"} {
		wantRefused(t, pin(query, 0), why)
	}
	for n := maxPins; n > 0; n-- {
		if err := pin("os.path  Join", n); err != nil {
			t.Fatal(err)
		}
	}
	wantRefused(t, pin("OS path join", 0), "the most")
	if _, err := m.RemovePins("os path join", "https://a.test/10"); err != nil {
		t.Fatal(err)
	}
	if all, err := m.Pins(); err != nil || len(all) != maxPins-1 || all[0] != (Pin{"os.path Join", "https://a.test/9", "no page is stored at this address"}) {
		t.Errorf("the pins are %v, error %v", all, err)
	}
	if removed, err := m.RemovePins("os path join", ""); err != nil || len(removed) != maxPins-1 || len(m.Current().Pins) != 0 {
		t.Errorf("removed %v, error %v", removed, err)
	}
}

func TestACommandCanBePinned(t *testing.T) {
	m := newManager(t)
	if _, _, err := m.AddPin("tar -xzf", "https://a.test/"); err != nil {
		t.Fatal(err)
	}
	if removed, err := m.RemovePins("tar -xzf", ""); err != nil || len(removed) != 1 {
		t.Errorf("removed %v, error %v", removed, err)
	}
}
