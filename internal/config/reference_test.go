package config

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/robfig/cron/v3"
)

func TestTheReferenceListsEverySettingWithItsDefault(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := strings.Cut(string(page), "```toml\n")
	block, _, _ = strings.Cut(block, "```")
	documented, err := Parse([]byte(block))
	if err != nil {
		t.Fatal(err)
	}
	diff := cmp.Diff(Default(), documented, cmpopts.EquateEmpty(), cmp.AllowUnexported(Cron{}, Config{}),
		cmpopts.EquateComparable(Zone{}, cron.SpecSchedule{}))
	if diff != "" {
		t.Errorf("the defaults differ (-code +reference):\n%s", diff)
	}

	unlisted, section := settings(), ""
	for line := range strings.Lines(block) {
		word, _, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.HasPrefix(word, "[") {
			section = strings.Trim(word, "[]") + "."
		}
		delete(unlisted, section+word)
	}
	for key := range unlisted {
		t.Errorf("%s is not in the reference", key)
	}
}
