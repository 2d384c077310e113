package i18n

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestNumbersDatesAndPluralsFollowTheLanguage(t *testing.T) {
	at := time.Date(2026, time.March, 2, 15, 4, 0, 0, time.UTC)
	pages := func(n int) Message { return New("home.pages", "count", n) }
	for m, want := range map[Message]string{
		pages(1):                                "1 page|1 stránka|1 Seite|1 страница",
		pages(3):                                "3 pages|3 stránky|3 Seiten|3 страницы",
		pages(11):                               "11 pages|11 stránek|11 Seiten|11 страниц",
		pages(21):                               "21 pages|21 stránek|21 Seiten|21 страница",
		pages(12342):                            "12,342 pages|12 342 stránek|12.342 Seiten|12 342 страницы",
		Date(at):                                "2 Mar 2026|2. 3. 2026|2. März 2026|2 мар. 2026 г.",
		LongDate(at):                            "2 March 2026|2. března 2026|2. März 2026|2 марта 2026 г.",
		Month(at):                               "March 2026|březen 2026|März 2026|март 2026 г.",
		Relative(at, at.Add(21*time.Hour)):      "21 hours ago|před 21 hodinami|vor 21 Stunden|21 час назад",
		Relative(at, at.Add(-2*time.Minute)):    "in 2 minutes|za 2 minuty|in 2 Minuten|через 2 минуты",
		Duration(4200 * time.Millisecond):       "4.2 s|4,2 s|4,2 s|4,2 с",
		Duration(51 * time.Hour):                "2 days 3 h|2 d 3 h|2 d 3 h|2 сут 3 ч",
		Bytes(1_500_000):                        "1.5 MB|1,5 MB|1,5 MB|1,5 МБ",
		And(Plain("x"), Plain("y"), Plain("z")): "x, y and z|x, y a z|x, y und z|x, y и z",
	} {
		var got []string
		for _, code := range []string{"en", "cs", "de", "ru"} {
			l, _ := Find(code)
			got = append(got, strings.ReplaceAll(l.Say(m), "\u00a0", " "))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q, want %s", got, want)
		}
	}
}

func TestArgumentsStayText(t *testing.T) {
	got := English.Branded("<Otters>").HTML("results.nothing_for", "query", `<b>{brand}{{.}}"`) + English.Branded("<Otters>").HTML("feed.all")
	if want := `Nothing found for <q><bdi>&lt;b&gt;{brand}{{.}}&#34;</bdi></q>&lt;Otters&gt;: all new pages`; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func TestAStoredMessageComesBackTheSame(t *testing.T) {
	nested := New("verdict.failed", "cause", New("fetch.too_large", "limit", 10))
	for m, want := range map[Message]string{
		nested:                   `{"code":"verdict.failed","args":{"cause":{"code":"fetch.too_large","args":{"limit":10}}}}`,
		New("verdict.stored"):    `{"code":"verdict.stored"}`,
		Plain(`{"code":"x"} é`):  `"{\"code\":\"x\"} é"`,
		About("a&b", Plain("c")): `{"code":"list.colon","args":{"first":"a\u0026b","second":"c"}}`,
	} {
		stored, err := json.Marshal(m)
		indented, _ := json.MarshalIndent(m, "", "  ")
		var back Message
		if err := errors.Join(err, json.Unmarshal(indented, &back)); err != nil || string(stored) != want || back != m {
			t.Errorf("%s is stored as %s and comes back as %s (%v)", m, stored, back, err)
		}
	}
	if answer, _ := json.Marshal(Sentence{nested}); string(answer) != `"It could not be fetched: it is larger than 10 MiB. It will be tried again."` {
		t.Errorf("a script is told %s", answer)
	}
}

func TestNoLanguageShowsWhatIsRedacted(t *testing.T) {
	s := Sentence{New("verdict.failed", "cause", New("visit.redirects", "url", "https://a.example/secret"))}
	for pattern, translated := range map[string]bool{"/secret": true, "to https://a.example/secret": false} {
		hidden := s.Redact(func(text string) string { return strings.ReplaceAll(text, pattern, "…") })
		for _, l := range All[1:] {
			if got := l.Say(hidden.Message); strings.Contains(got, "secret") || (got != hidden.String()) != translated {
				t.Errorf("without %q it is %q", pattern, got)
			}
		}
	}
}

func TestAnErrorKeepsItsMessageUnlessWordsAreAdded(t *testing.T) {
	err := NewError("address.invalid")
	if got := FromError(errors.Join(Wrap("x", err))); got != About("x", New("address.invalid")) || !errors.Is(Wrap("x", err), err) {
		t.Errorf("wrapped, it is %#v", got)
	}
	if got := FromError(fmt.Errorf("read: %w", err)); got != Plain("read: not a valid web address") {
		t.Errorf("with more words, it is %#v", got)
	}
}
