package source

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"freshet/crawl/extract"
)

// everything returns a Config in which each option has been set through its row.
func everything(t *testing.T) (c Config) {
	for _, o := range Options {
		if err := o.Set(&c, "1"); err != nil {
			t.Fatalf("%s: %v", o.Name, err)
		}
	}
	return c
}

func TestEachFieldHasARowOfTheSameName(t *testing.T) {
	c := reflect.ValueOf(everything(t))
	for _, field := range reflect.VisibleFields(c.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous || slices.Contains([]string{"url", "edit", "sign_in", "had_credentials"}, name) {
			continue
		}
		i := slices.IndexFunc(Options, func(o Option) bool { return o.Name == name })
		if i < 0 {
			t.Fatalf("%s has no row", field.Name)
		}
		var alone Config
		Options[i].copy(&alone, new(everything(t)))
		if reflect.ValueOf(alone).FieldByName(field.Name).IsZero() {
			t.Errorf("the row %s does not set %s", name, field.Name)
		}
	}
}

func TestMergeChangesOnlyWhatIsGiven(t *testing.T) {
	old := Config{URL: "https://a.test/", Trusted: true, Relay: true, Exclude: []string{"/a", "/b"}, Options: extract.Options{Omit: ".ad"}}
	for _, c := range []struct {
		update          Config
		want            string
		changed, reread bool
	}{
		{Config{}, `trusted, relay, exclude /a /b, omit ".ad"`, false, false},
		{Config{Budget: 5, Exclude: []string{"/c"}}, `trusted, relay, exclude /c, omit ".ad", budget 5`, true, true},
		{Config{Edit: Edit{Given: []string{"relay"}}}, `trusted, exclude /a /b, omit ".ad"`, true, false},
		{Config{Own: true, Edit: Edit{Reset: true}}, `own`, true, true},
	} {
		merged := old.Merge(c.update)
		changed, reread := merged.Compare(old)
		if got := strings.Join(merged.Flags(), ", "); got != c.want || changed != c.changed || reread != c.reread || merged.URL != old.URL {
			t.Errorf("%+v gives %s, changed %t, reread %t", c.update, got, changed, reread)
		}
	}
}

func TestTheNarrowestSiteCounts(t *testing.T) {
	sites := Sites{"https://a.test/": {URL: "wide"}, "https://a.test/docs/": {URL: "narrow"}}
	for url, want := range map[string]string{
		"https://a.test/docs/v1/x?p=/y": "narrow", "https://a.test/docs": "wide", "https://b.test/docs/": "",
	} {
		if got := sites.For(url).URL; got != want {
			t.Errorf("%s belongs to %q, want %q", url, got, want)
		}
	}
}

func TestSettingsThatCannotBeUsedAreRefused(t *testing.T) {
	for want, c := range map[string]Config{
		"an empty pattern":   {Include: []string{"/a", " "}},
		"longer than":        {Exclude: []string{strings.Repeat("*", 4<<20)}},
		"not a CSS selector": {Options: extract.Options{Omit: "p["}},
		"the budget is -1":   {Budget: -1},
	} {
		if err := c.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
