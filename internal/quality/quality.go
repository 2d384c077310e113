// Package quality tells pages that are worth finding from error pages, walls, garble and spam.
// A false alarm hides a good page, so each check wants strong evidence. Being short is no fault.
package quality

import (
	"slices"
	"strings"
	"unicode"

	"freshet/internal/i18n"
	"freshet/internal/page"
)

// Fault is why a page is held back. The empty fault means that nothing is wrong.
type Fault string

// The faults that Check finds. Their values are stored and shown.
const (
	Empty        Fault = "empty"
	SoftNotFound Fault = "soft_404"
	LoginWall    Fault = "login_wall"
	BotChallenge Fault = "bot_challenge"
	Parked       Fault = "parked"
	Garbled      Fault = "garbled"
	Stuffed      Fault = "stuffed"
)

// Explain gives the fault in plain words.
func (f Fault) Explain() i18n.Message {
	switch f {
	case Empty:
		return i18n.New("fault.empty")
	case SoftNotFound:
		return i18n.New("fault.soft_not_found")
	case LoginWall:
		return i18n.New("fault.login_wall")
	case BotChallenge:
		return i18n.New("fault.bot_challenge")
	case Parked:
		return i18n.New("fault.parked")
	case Garbled:
		return i18n.New("fault.garbled")
	case Stuffed:
		return i18n.New("fault.stuffed")
	}
	return i18n.Plain(string(f))
}

// The checks that count words read this much of a page, so that a long one costs no more.
const sampleBytes = 8 << 10

// Check returns the page's fault, if it has one.
func Check(c page.Content) Fault {
	if !c.NameOnly.IsZero() {
		return ""
	}
	// No server sends its notices as an Office file, and a spreadsheet repeats its words with good reason.
	ofWeb := slices.Contains([]page.Type{"", page.HTML, page.PDF, page.Text}, c.Type)
	if fault := checkNotices(c); fault != "" && ofWeb {
		return fault
	}
	sample := c.Text[:min(len(c.Text), sampleBytes)]
	switch {
	case c.AsksCaptcha:
		return BotChallenge
	case isGarbled(sample):
		return Garbled
	case c.NeedsJavaScript || !strings.ContainsFunc(c.Text, isWordRune):
		return Empty
	case ofWeb && isStuffed(sample):
		return Stuffed
	}
	return ""
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

// isUnspaced reports the scripts that put no spaces between words.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}
