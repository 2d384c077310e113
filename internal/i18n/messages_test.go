package i18n

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	goi18n "github.com/nicksnyder/go-i18n/v2/i18n"
	"github.com/nicksnyder/go-i18n/v2/i18n/template"
)

var (
	placeholder = regexp.MustCompile(`\{\w+\}`)
	tag         = regexp.MustCompile(`<[^>]*>`)
)

// structure is what a translation must keep: the placeholders and the tags. It may do without the count.
func structure(text string) []string {
	found := slices.Concat(placeholder.FindAllString(strings.ToLower(text), -1), tag.FindAllString(text, -1))
	slices.Sort(found)
	return slices.DeleteFunc(found, func(s string) bool { return s == "{count}" })
}

func TestEveryLanguageHasEveryMessage(t *testing.T) {
	english := English.catalog().messages
	for _, l := range All {
		own := l.catalog().messages
		for code := range own {
			if english[code] == nil {
				t.Errorf("%s.toml has %s, which en.toml has not", l.Code(), code)
			}
		}
		for code, original := range english {
			if own[code] == nil {
				t.Errorf("%s.toml lacks %s", l.Code(), code)
				continue
			}
			for form, text := range formsOf(own[code]) {
				if got, want := structure(text), structure(original.Other); !slices.Equal(got, want) {
					t.Errorf("%s.toml: %s (%s) has %q, and the English has %q", l.Code(), code, form, got, want)
				}
			}
		}
	}
}

func TestAMessageWithPluralsHasAllOfItsLanguages(t *testing.T) {
	for _, l := range All {
		for code, m := range l.catalog().messages {
			if len(formsOf(m)) == 1 {
				continue
			}
			for _, count := range []any{0, 1, 2, 3, 5, 11, 21, 100, 1000000, "1.5"} {
				if _, err := l.catalog().plurals.Localize(&goi18n.LocalizeConfig{MessageID: code, PluralCount: count, TemplateParser: template.IdentityParser{}}); err != nil {
					t.Errorf("%s.toml, for %v: %v", l.Code(), count, err)
				}
			}
		}
	}
}

// A code stands in the source whole or, where the program completes it, as a prefix that ends in a dot or an underscore.
func TestTheSourceAndTheMessagesNameTheSameCodes(t *testing.T) {
	english := English.catalog().messages
	call := regexp.MustCompile(`(?:i18n\.New(?:Error)?\(|locale\.(?:Text|HTML)\(|badRequest\(|refuse\(|Limit\(|\bt\(|parts\(|[{(]t )"(\w+\.\w*[a-z0-9])"`)
	literal := regexp.MustCompile("[\"`]([a-z_]+\\.\\w*|month\\w*)[\"$]")
	named := map[string]bool{}
	root := os.DirFS("../..")
	err := fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !slices.Contains([]string{".go", ".html", ".js"}, path.Ext(name)) || strings.Contains(name, "testdata") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(root, name)
		for _, m := range call.FindAllSubmatch(source, -1) {
			if english[string(m[1])] == nil {
				t.Errorf("%s uses the message %s, which en.toml lacks", name, m[1])
			}
		}
		for _, m := range literal.FindAllSubmatch(source, -1) {
			named[string(m[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range slices.Sorted(maps.Keys(english)) {
		section, _, _ := strings.Cut(code, ".")
		if !named[code] && !named[section] && !named[section+"."] && !named[code[:strings.LastIndex(code, "_")+1]] {
			t.Errorf("nothing uses the message %s", code)
		}
	}
}
