package dates

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

const (
	// A date in a longer text than this is talked about, unless it is labelled or opens the text.
	maxDateline   = 120
	maxCandidates = 500
	// The longest text of an element that has a date and little else.
	maxLabel = 30
)

// The scores at which a date that the page shows is taken for that of publication.
const (
	possible = 3 // if the page has nothing better
	likely   = 5 // over a vague meta tag
	certain  = 9 // over the URL
)

// The words around a date, in English, German, French, Spanish, Portuguese, Italian, Dutch, Polish, Czech and Russian.
var (
	publishing = regexp.MustCompile(`posted|publish|publié|publicad|publicati|publicaci|gepublicee|publik[ao]|written|submitted|created|ver(?:ö|oe)ffentlich|erstellt|geschrieben|verfasst|gepostet|` +
		`erschienen|eingestellt|eingetragen|publiziert|(?:beitrag|artikel|meldung|mitteilung|nachricht|eintrag|news) vom|posté|écrit|rédigé|mis en ligne|` +
		`escrito|pubblica|scritto|inserito|geplaatst|geschreven|dodan[oe]|napisa|vydáno|vloženo|zveřejněn|napsal|přidáno|` +
		`публик|размещен|добавлен|написа|发布|發布|发表|投稿|公開|입력|등록`)
	otherMeaning = regexp.MustCompile(`更新|수정|(?:^|\PL)(?:updat|modif|revis|edited|generat|generiert|buil[dt]|releas|version|expir|retrieved|accessed|deadline|today|` +
		`aktuali[sz]|(?:ge|ver)?(?:ä|ae)nder|bearbeitet|überarbeitet|abgerufen|heute|termin|beginn|\pL*frist|anmeldeschluss|wann\b|geboren|mise? à jour|màj|consulté|aujourd|` +
		`ac?tualiz|hoy\b|aggiorn|oggi|bijgewerkt|gewijzigd|vandaag|zaktualiz|zmian|z?modyf|dzisiaj|dziś|upraven|změn|dnes|обновл|измен|отредакт|сегодня)|` +
		`(?:©|copyright|\b(?:since|until|seit|bis|ab|zum|depuis|jusqu'au|desde|hasta|dal|sinds|tot))[ :,.]*$`)
	// "Stand: 4.3.2021" and "Datum: 4.3.2021" date a document, but do not say which edition.
	dating   = regexp.MustCompile(`(?:^|\PL)(?:stand|datum|date|fecha|data|дата)(?: vom)?\PL*$`)
	authored = regexp.MustCompile(`(?:^|\PL)(?:by|von|par|por|di|door|przez|autor(?:in)?|author|auteur|автор)\PL|omment|omentar|kategor|categor`)
	replying = regexp.MustCompile(`\b(?:says|said|sagte?|schrieb|meint|dit|dice|zegt|pisze)(?: am| on)?\PL*$`)
	// What follows the first day of an event.
	lasting = regexp.MustCompile(`^\W{0,3}(?:(?:bis|to|until|au|al|tot|до) |(?:ab|von) \d|(?:\d\d?[:.]\d\d|\d\d?) ?(?:uhr )?(?:-|–|bis) ?\d\d?(?:[:.]\d\d| uhr))`)
	// The round hour at which an event begins.
	beginning = regexp.MustCompile(`^\W{0,3}(?:um |à |om |alle |a las )?\d\d?(?:[.:][03]0)? ?(?:uhr|uur|h(?:[03]0)?)\b`)
	// What stands around the date that opens a press release: "Berlin, 4. März 2021 – The council …".
	place     = regexp.MustCompile(`^(?:[\pL ./()-]{2,40}[,(–-] ?(?:den |le |am |dnia |dne )?|[(\[] ?)?$`)
	afterLead = regexp.MustCompile(`^ ?(?:г\.|r\.)? ?[.:)\]|/–—-]`)
)

// shown returns the date in the page's text that is most likely that of publication, and its score.
func (p Page) shown() (best time.Time, most int) {
	r, order := p.readLines(), p.order()
	var all, inFooter []candidate
	days, daysOfKind := map[string]bool{}, map[string]map[string]bool{}
	for _, l := range r.lines {
		for _, c := range l.candidates(order) {
			if l.inFooter {
				inFooter = append(inFooter, c)
				continue
			}
			day, kind := c.Format(time.DateOnly), kindOf(l.node)
			if daysOfKind[kind] == nil {
				daysOfKind[kind] = map[string]bool{}
			}
			all, days[day], daysOfKind[kind][day] = append(all, c), true, true
		}
	}
	if len(all) == 0 && len(inFooter) == 1 && inFooter[0].labelled && !isToday(inFooter[0].Time) {
		return inFooter[0].Time, possible
	}
	inURL := monthInPath.FindStringSubmatch(p.URL + " " + p.Canonical)
	modified := cmp.Or(p.fromMeta([]string{"article:modified_time", "og:updated_time", "datemodified"}), p.fromMeta(vagueTags))
	for _, c := range all {
		near := c.line.nearness(r.headline)
		score := c.score + near
		if ahead := r.opening - c.line.number; ahead == 1 && c.score >= 2 && (r.headline.number == 0 || near > 0) {
			score++ // it stands just over the text, whose title may not have been found
		}
		switch {
		case isToday(c.Time) && c.score < certain-1 && c.line.number <= r.headline.number && !dom.Inside(c.line.node, atom.Article):
			continue // the clock in a site's header
		case len(daysOfKind[kindOf(c.line.node)]) >= 3 && near < 3:
			score -= 5 // an entry of a list
		case len(days) == 1:
			score++
		}
		if inURL != nil && c.Year() == number(inURL[1]) && int(c.Month()) == number(inURL[2]) {
			score += 3
		} else if inURL != nil {
			score -= 2
		}
		if sameDay(c.Time, modified) {
			score++
		}
		if score > most {
			best, most = c.Time, score
		}
	}
	return best, most
}

// kindOf is the same for the dates of a list.
func kindOf(n *html.Node) (kind string) {
	for range 3 {
		if n != nil {
			class, _, _ := strings.Cut(dom.Attr(n, "class"), " ")
			kind, n = kind+n.Data+"."+class+" ", n.Parent
		}
	}
	return kind
}

// nearness scores a line by its place.
func (l line) nearness(headline line) int {
	lines, prose := l.number-headline.number, l.prose-headline.prose
	switch {
	case headline.number == 0:
		return 0
	case lines == 0 && l.mark < dated:
		return -1 // "Minutes of 4 March 2021"
	case lines >= 0 && lines <= 6 && prose <= 800:
		return 4
	case lines < 0 && lines >= -3 && prose == 0:
		return 3
	case lines > 0 && lines <= 16 && prose <= 800:
		return 2
	case lines < -8:
		return -2
	}
	return 0
}

// A candidate is a date with the score of its markup and wording.
type candidate struct {
	time.Time
	line     line
	score    int
	labelled bool
}

func (l line) candidates(o order) (found []candidate) {
	mentions := findAll(l.text, o)
	if !l.stamp.IsZero() {
		if len(mentions) == 0 { // as in "yesterday"
			mentions = []mention{{start: len(l.text), end: len(l.text)}}
		}
		mentions = mentions[:1]
		mentions[0].Time = l.stamp
	}
	from := 0
	for _, m := range mentions {
		before := l.text[from:m.start]
		if from == 0 && len(before) < 16 { // a weekday, or nothing
			before = l.before + " " + before
		}
		score, ok := l.score(m, before)
		if ok && plausible(m.Time) && (m.Year() >= 1990 || score >= likely) {
			found = append(found, candidate{m.Time, l, score, dating.MatchString(before) || publishing.MatchString(before)})
		}
		from = m.end
	}
	return found
}

// score weighs the markup of a date and the words around it. It refuses one that they give another meaning.
func (l line) score(m mention, before string) (score int, ok bool) {
	before, after := before[max(0, len(before)-70):], l.text[m.end:]
	label, other := lastMatch(publishing, before), lastMatch(otherMeaning, before)
	if other > label && (l.mark != published || l.stamp.IsZero()) || replying.MatchString(before) && label < 0 || label < 0 && l.mark != published && lasting.MatchString(after) {
		return 0, false
	}
	if label < 0 && l.mark == unmarked && beginning.MatchString(after) && !authored.MatchString(l.text) {
		return 0, false
	}
	score = [...]int{byline: 2, dated: 3, updated: 0, published: 7}[l.mark]
	if l.linked {
		score -= 4
	}
	// German and Dutch put the verb last: "Dieser Beitrag wurde am 4. März 2021 von Ed veröffentlicht."
	aboutPost := dom.ContainsAny(before, "beitrag", "eintrag", "artikel", "bericht", "entry", "post", "articl", "artícul", "articol", "entrada", "wpis", "článek", "запись", "статья")
	words := countWords(l.text[:m.start]) + countWords(after)
	isSentence := words > 14 || words > 4 && strings.HasSuffix(l.text, ".") && !strings.ContainsAny(l.text, "|·•") && l.mark == unmarked
	switch {
	case label >= 0 && (!isSentence || aboutPost || countWords(l.text[:m.start]) <= 4), aboutPost && m.start < 50 && publishing.MatchString(after):
		return score + 5, true
	case isSentence:
		return score + 1, place.MatchString(l.text[:m.start]) && afterLead.MatchString(after) || l.mark >= dated
	case dating.MatchString(before), authored.MatchString(l.text):
		return score + 3, true
	case words <= 3:
		return score + 2, true
	}
	return score, true
}

// lastMatch returns where the last match in a text begins, or -1.
func lastMatch(pattern *regexp.Regexp, text string) int {
	if all := pattern.FindAllStringIndex(text, -1); len(all) > 0 {
		return all[len(all)-1][0]
	}
	return -1
}

func countWords(text string) int {
	return len(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }))
}
