package analysis

import (
	"html"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"freshet/internal/testset"
)

var (
	markup   = regexp.MustCompile(`<[^>]*>`)
	analyzed = regexp.MustCompile(`^(\S+) .*\bst:(\S+)`)
)

// wordsOf returns the spellings in the pages that a glob names.
func wordsOf(t *testing.T, glob string) map[string]string {
	t.Helper()
	files, _ := filepath.Glob(glob)
	words := map[string]string{} // as written, preferably in lower case
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		text := html.UnescapeString(markup.ReplaceAllString(string(data), " "))
		for token := range Tokens(text) {
			written := text[token.Start:token.End]
			if spelling := Spelling(written); words[spelling] != spelling && !strings.ContainsFunc(written, func(r rune) bool { return !unicode.IsLetter(r) }) {
				words[spelling] = max(words[spelling], written)
			}
		}
	}
	return words
}

// dictionaryForms returns, for each word that one of Hunspell's dictionaries knows, the entries that it is a form of.
func dictionaryForms(t *testing.T, dictionary string, words []string) map[string][]string {
	t.Helper()
	hunspell := exec.CommandContext(t.Context(), "hunspell", "-i", "utf-8", "-d", dictionary, "-m")
	hunspell.Stdin, hunspell.Env = strings.NewReader(strings.Join(words, "\n")), append(os.Environ(), "LC_ALL=C.UTF-8")
	out, err := hunspell.Output()
	if err != nil {
		t.Skipf("this needs Debian's hunspell, hunspell-ru, hunspell-de-de and hunspell-cs: %v", err)
	}
	entries := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		// A compound, which Hunspell puts together from parts, has no entry.
		if found := analyzed.FindStringSubmatch(line); found != nil && !strings.Contains(line, " pa:") {
			if word, entry := Spelling(found[1]), Spelling(found[2]); !slices.Contains(entries[word], entry) {
				entries[word] = append(entries[word], entry)
			}
		}
	}
	return entries
}

// measure searches for each entry among the words. found is the share that it finds of its forms other than itself.
// wrong is the share, among the other words that it finds, of those that share no entry with it.
func measure(entries map[string][]string, l Language, paradigms bool) (pairs int, found, wrong float64) {
	byKey, formsOf := map[string][]string{}, map[string][]string{}
	for word, own := range entries {
		byKey["="+Fold(word)] = append(byKey["="+Fold(word)], word)
		for _, stem := range Stems(word, l.Set()) {
			byKey[stem.Text] = append(byKey[stem.Text], word)
		}
		for _, entry := range own {
			formsOf[entry] = append(formsOf[entry], word)
		}
	}
	var right, joins, unrelated int
	for entry, forms := range formsOf {
		finds := slices.Clone(byKey["="+Fold(entry)])
		for _, stem := range Stems(entry, l.Set()) {
			finds = append(finds, byKey[stem.Text]...)
		}
		if loose := NewLoose(entry, l.Set()); paradigms {
			for form := range loose.Inflections {
				finds = append(finds, byKey["="+string(form)]...)
			}
		}
		slices.Sort(finds)
		for _, word := range forms {
			if word != entry {
				if pairs++; slices.Contains(finds, word) {
					right++
				}
			}
		}
		for _, word := range slices.Compact(finds) {
			if word != entry {
				if joins++; !slices.ContainsFunc(entries[word], func(e string) bool { return e == entry || slices.Contains(entries[entry], e) }) {
					unrelated++
				}
			}
		}
	}
	return pairs, 100 * float64(right) / float64(pairs), 100 * float64(unrelated) / float64(joins)
}

func TestDictionaryFormFindsItsInflections(t *testing.T) {
	for _, dictionary := range []string{"ru_RU", "de_DE", "cs_CZ"} {
		t.Run(dictionary, func(t *testing.T) {
			words := wordsOf(t, testset.Corpus(t, "handbook", strings.ReplaceAll(dictionary, "_", "-"), "*.html"))
			entries, l := dictionaryForms(t, dictionary, slices.Collect(maps.Values(words))), LanguageOf(dictionary)
			pairs, foundBefore, wrongBefore := measure(entries, l, false)
			_, found, wrong := measure(entries, l, true)
			t.Logf("%d forms: stems alone find %.1f%% with %.1f%% wrong joins, and with paradigms %.1f%% with %.1f%%", pairs, foundBefore, wrongBefore, found, wrong)
			if l == LanguageOf("de") { // its dictionary files ungültig under gültig and verkaufen under kaufen, which they must not find
				maps.DeleteFunc(entries, func(word string, own []string) bool {
					return slices.ContainsFunc([]string{"un", "ver"}, func(prefix string) bool {
						return strings.HasPrefix(word, prefix) && slices.ContainsFunc(own, func(entry string) bool { return !strings.HasPrefix(entry, prefix) })
					})
				})
				pairs, foundBefore, wrongBefore = measure(entries, l, false)
				_, found, wrong = measure(entries, l, true)
				t.Logf("%d without un- and ver-: %.1f%% with %.1f%%, and then %.1f%% with %.1f%%", pairs, foundBefore, wrongBefore, found, wrong)
			}
			if pairs < 1000 || found < 95 || wrong > wrongBefore+20 {
				t.Error("want 95% of 1,000 forms or more, for at most 20 points more of wrong joins")
			}
		})
	}
}
