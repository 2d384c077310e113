package config

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func TestSettingsReadTheSameHoweverTheyWereSaved(t *testing.T) {
	const clean = "timezone = \"Europe/Prague\"\n[crawl]\ndelay = \"2s\"\ndelay_factor = 5\nallow_networks = [\"10.1.2.3/8\", \"::1\"]\n[gates]\nmax_memory = \"1.5 GiB\"\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM": "\ufeff" + clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "UTF-16": wide,
		"CR": strings.ReplaceAll(clean, "\n", "\r"),
	} {
		c, err := Parse([]byte(text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if c.Timezone.String() != "Europe/Prague" || c.Crawl.Delay.Duration != 2*time.Second || c.Crawl.DelayFactor != 5 ||
			c.Crawl.AllowNetworks[0].String() != "10.0.0.0/8" || c.Crawl.AllowNetworks[1].String() != "::1/128" ||
			c.Gates.MaxMemory.Bytes != 3<<29 || c.Gates.MaxLost != 0.10 {
			t.Errorf("%s: read as %+v", name, c)
		}
	}
}

func TestAMistakeIsNamedWithWhatToDo(t *testing.T) {
	for text, want := range map[string][]string{
		"[crawl]\ndealy = \"2s\"":             {"line 2", "did you mean delay under [crawl]?"},
		"contact = \"me@example.org\"":        {"line 1", "contact under [bot]"},
		"[bot]\ntimezone = \"UTC\"":           {"line 2", "above the first [section]"},
		"[crawll]\ndelay = \"2s\"":            {"line 1", "did you mean crawl?"},
		"colour = 3":                          {`"colour"`, "remove it"},
		"[crawl]\ndelay = \"soon\"":           {"line 2", "with a unit"},
		"[crawl]\ndelay = 2":                  {"line 2", "with a unit"},
		"[crawl]\ndelay = 2s":                 {"line 2", "quotes"},
		"[crawl]\ndelay = \"10ms\"":           {"crawl.delay", "--own"},
		"[crawl]\ndelay_factor = \"3\"":       {"line 2", "a number"},
		"[crawl]\nallow_networks = \"x\"":     {"line 2", "a list"},
		"[crawl]\nallow_networks = [\"lan\"]": {"line 2", "10.0.0.0/8"},
		"timezone = \"Prague\"":               {"line 1", "IANA"},
		"timezone = “UTC”":                    {"line 1", "straight quotes"},
		"[indexnow]\nopen = True":             {"line 2", "true or false, in small letters"},
		"[bot]\ncontact = \"me@example.org”":  {"line 2", "curly quotes"},
		"[hub]\nping = [\n‘a’]":               {"line 3", "curly quotes"},
		"[[gates.queries]]\nurls = \"a\"":     {"line 2", "a list in square brackets"},
		"[[gates.queries]]\nurl = \"a\"":      {"line 2", "urls under [gates.queries]"},
		"[crawl]\npage_budget = 1,000":        {"line 2", "a whole number"},
		"[crawl]\ndelay\u00a0= \"2s\"":        {"line 2", "no-break space"},
		"[crawl]\nca_file = \"C:\\Users\"":    {"line 2", "backslash"},
		"; mine":                              {"line 1", "begins with #"},
		"\n# caf\xe9":                         {"line 2", "not UTF-8"},
		"[schedule]\nbuild = \"0 0 * * 8\"":   {"line 2", "weekday"},
		"[schedule]\nbuild = \"1:10\"":        {"line 2", "10 1 * * *"},
		"[schedule]\nbuild = \"0 0 30 2 *\"":  {"line 2", "never comes"},
		"[schedule]\ncrawl = \"@every 0s\"":   {"line 2", "shortest"},
		"[gates]\nmax_lost = 10":              {"gates.max_lost", "between 0 and 1"},
		"[gates]\nmax_memory = \"1,5GB\"":     {"line 2", "1.5GiB"},
		"[bot]\nname = \"Bot2\"":              {"bot.name", "letters"},
		"[bot]\ncontact = \"nobody\"":         {"contact", "e-mail"},
		"public_url = \"example.org\"":        {"public_url", "https://"},
	} {
		_, err := Parse([]byte(text))
		for _, part := range want {
			if err == nil || !strings.Contains(err.Error(), part) {
				t.Errorf("%q: got %v, want a mention of %q", text, err, part)
			}
		}
	}
}

func TestAnErrorQuotesNoMoreOfAURLThanItsHost(t *testing.T) {
	_, err := Parse([]byte("[hub]\nping = https://me:sesame@hub.example.org/sesame?key=sesame\n"))
	if err == nil || strings.Contains(err.Error(), "sesame") || !strings.Contains(err.Error(), "https://hub.example.org/") {
		t.Errorf("got %v", err)
	}
}
