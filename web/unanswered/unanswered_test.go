package unanswered

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func ask(c *Counter, query string, visitors ...byte) {
	for _, v := range visitors {
		c.Missed(Search{Query: query}, netip.AddrFrom4([4]byte{192, 0, 2, v}))
	}
}

func want(t *testing.T, c *Counter, lines ...string) {
	t.Helper()
	var got []string
	for _, e := range c.List() {
		got = append(got, fmt.Sprint(e.Query, " ", e.Visitors))
	}
	if !slices.Equal(got, lines) {
		t.Errorf("listed %q, want %q", got, lines)
	}
}

func TestASearchIsShownOnceThreeVisitorsHaveAskedItAndUntilItIsFound(t *testing.T) {
	c := New()
	ask(c, "Dark  mode", 1, 1, 1, 2, 2)
	want(t, c)
	if held := fmt.Sprintf("%+v", *c.hidden[slices.Collect(maps.Keys(c.hidden))[0]]); strings.Contains(held, "mode") {
		t.Errorf("its text is held already: %s", held)
	}
	ask(c, " dark mode ", 3)
	ask(c, "SSO OR saml", 1, 2, 3, 4)
	ask(c, strings.Repeat("long ", 100), 1, 2, 3)
	want(t, c, "sso OR saml 4", "dark mode 3")
	c.Found(Search{Query: "dark mode", Filters: "lang=de"})
	c.Found(Search{Query: "sso OR SAML"})
	want(t, c, "dark mode 3")
}

func TestAFloodIsBoundedAndOldSearchesAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := New()
		ask(c, "dark mode", 1, 2, 3)
		for i := range 2 * maxHidden {
			ask(c, fmt.Sprint("flood ", i), 4)
		}
		if want(t, c, "dark mode 3"); len(c.hidden) > maxHidden {
			t.Errorf("%d searches are held", len(c.hidden))
		}
		ask(c, "rare", 1, 2)
		time.Sleep(MaxAge + time.Second)
		ask(c, "rare", 3)
		want(t, c)
	})
}
