package quality

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"freshet/internal/page"
)

// A notice is a page that is served in place of the real one: an error, a login form, a bot check or a parked domain. It is short,
// and says what it is in its headline, in a message to the visitor, or in both. An article about such pages is longer, has more in
// its headline, or explains.
const (
	// On a page of up to this many words, a matching headline or message can be enough.
	shortNotice = 45
	// Up to this many words, a page needs two signs, such as both a headline and a message. A longer page is never a notice.
	longNotice = 160
	// A text of more bytes is taken to exceed longNotice words, so they need not be counted.
	maxNoticeBytes = 3000
)

func checkNotices(c page.Content) Fault {
	if len(c.Text) > maxNoticeBytes {
		return ""
	}
	words := countWords(c.Text)
	if words > longNotice {
		return ""
	}
	known := phrases()
	text, headlines := simplify(c.Text), headlinesOf(c)
	signs := func(w wording) (headline, message bool) {
		return slices.ContainsFunc(headlines, w.headline.match), w.message.match(text)
	}
	// Short help pages also say "log in to continue", but under a heading of their own.
	alone := words <= shortNotice && (len(c.Headings) == 0 || words <= shortNotice/2)

	var fault Fault
	if headline, message := signs(known.challenge); headline && (message || words <= shortNotice/4) || message && alone {
		fault = BotChallenge
	} else if headline, message := signs(known.notFound); headline && message || (headline || message) && words <= shortNotice {
		fault = SoftNotFound
	} else if headline, message := signs(known.login); headline && (message || c.AsksPassword) ||
		message && (alone || c.AsksPassword && words <= 2*shortNotice) || c.AsksPassword && words <= shortNotice/3 && len(c.Headings) == 0 {
		fault = LoginWall
	} else if headline, message := signs(known.parked); headline && (message || words <= shortNotice) || message && alone {
		fault = Parked
	}
	if fault == "" || known.explains.match(simplify(c.Title)+" "+text) || quotesMessage(c.Text) {
		return ""
	}
	return fault
}

var quotation = regexp.MustCompile(`["“„«「][^"“”»」\n]{6,120}["“”»」]`)

// quotesMessage reports whether the text has a notice's message in quotation marks, as an article about it would.
func quotesMessage(text string) bool {
	known := phrases()
	return slices.ContainsFunc(quotation.FindAllString(text, -1), func(quoted string) bool {
		quoted = simplify(quoted)
		return known.notFound.message.match(quoted) || known.login.message.match(quoted) ||
			known.challenge.message.match(quoted)
	})
}

var titleSeparator = regexp.MustCompile(` [-–—·•»«‹›/]+ | ?(?:\||::|｜) ?`)

// headlinesOf returns the parts of the title, the first heading and the first line.
func headlinesOf(c page.Content) []string {
	firstLine, _, _ := strings.Cut(c.Text, "\n")
	headlines := append(titleSeparator.Split(c.Title, -1), firstLine)
	if len(c.Headings) > 0 {
		headlines = append(headlines, c.Headings[0])
	}
	for i, headline := range headlines {
		headlines[i] = simplify(headline)
	}
	return headlines
}

// simplify leaves lower-case words with single spaces between them. "Can’t" becomes "cant".
func simplify(text string) string {
	return strings.Join(strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case r == '\'' || r == '’':
			return -1
		case isWordRune(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, text)), " ")
}

// countWords counts two characters as a word where a script has no spaces. It may stop once it is past longNotice.
func countWords(text string) int {
	halves := 0
	for range strings.FieldsSeq(text) {
		if halves += 2; halves/2 > longNotice {
			return halves / 2
		}
	}
	for _, r := range text {
		if isUnspaced(r) {
			halves++
		}
	}
	return halves / 2
}
