package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/robfig/cron/v3"
)

func TestEverySettingIsListedWithItsDefault(t *testing.T) {
	documented, err := Parse([]byte(everySetting))
	if err != nil {
		t.Fatal(err)
	}
	diff := cmp.Diff(Default(), documented, cmpopts.EquateEmpty(), cmp.AllowUnexported(Cron{}, Config{}),
		cmpopts.EquateComparable(Zone{}, cron.SpecSchedule{}))
	if diff != "" {
		t.Errorf("the defaults differ (-code +freshet.toml):\n%s", diff)
	}

	unlisted, section := settings(), ""
	for line := range strings.Lines(everySetting) {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(word, "[") {
			section = strings.Trim(word, "[]") + "."
		}
		delete(unlisted, section+word)
	}
	for key := range unlisted {
		if !strings.HasPrefix(key, "gates.queries.") && !strings.HasPrefix(key, "brand.footer_links.") { // the lists' comments name them
			t.Errorf("%s is not in freshet.toml", key)
		}
	}
}

func TestAStarterFileSetsOnlyWhatWasGiven(t *testing.T) {
	text, err := Starter("me@example.org", "https://example.org/such é")
	if err != nil {
		t.Fatal(err)
	}
	c, err := Parse([]byte(text))
	if err != nil || c.Bot.Contact != "me@example.org" || c.PublicURL != "https://example.org/such é" {
		t.Errorf("read as %+v: %v", c, err)
	}
	live := 0
	for line := range strings.Lines(text) {
		if settingLine.MatchString(line) {
			live++
		}
	}
	if live != 2 || !strings.Contains(text, `# delay = "1s"`) {
		t.Errorf("%d settings are not commented out:\n%s", live, text)
	}
	if _, err := Starter("nobody", ""); err == nil {
		t.Error("a contact that reaches nobody was taken")
	}
}
