package remote

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"freshet/index/analysis"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/links"
	"freshet/index/internal/opensearch"
	"freshet/index/internal/part"
	"freshet/index/internal/rank"
	"freshet/index/query"
	"freshet/internal/page"
)

// Card is what comes back with each page that a search finds.
type Card struct {
	URL        string            `json:"url"`
	Revision   uint64            `json:"revision"`
	Title      string            `json:"title,omitempty"`
	Untitled   bool              `json:"untitled,omitempty"`
	TitleHash  uint64            `json:"title_hash,omitempty"`
	Type       page.Type         `json:"type,omitempty"`
	Lang       string            `json:"lang,omitempty"`
	Grammar    analysis.Language `json:"grammar,omitempty"`
	Published  time.Time         `json:"published,omitzero"`
	Seen       time.Time         `json:"seen,omitzero"`
	Searchable time.Time         `json:"searchable,omitzero"`
	MaxSnippet int               `json:"max_snippet,omitempty"`
	Rank       float32           `json:"rank,omitempty"`
	Group      int64             `json:"group,omitempty"`
}

// notes is what a later change needs to know of a page.
type notes struct {
	Anchors []links.Anchor  `json:"anchors,omitempty"`
	Print   duplicate.Print `json:"print,omitzero"`
}

// entry is a document as it is read back, with the fields that were asked for.
type entry struct {
	Card
	notes
	record part.Record
}

func readEntry(hit opensearch.Hit) (e entry, err error) {
	for field, into := range map[string]any{cardField: &e.Card, notesField: &e.notes} {
		data, err := hit.Binary(field)
		if data != nil && err == nil {
			err = json.Unmarshal(data, into)
		}
		if err != nil {
			return e, fmt.Errorf("read a page's %s from the cluster: %w", field, err)
		}
	}
	e.Published, e.Seen, e.Searchable = e.Published.UTC(), e.Seen.UTC(), e.Searchable.UTC()
	e.record, err = hit.Binary(recordField)
	return e, err
}

// groupBits is as many bits as the cluster's sums and sorts keep exact.
const groupBits = 53

// ownGroup is the group of a page that is no duplicate.
func ownGroup(url string, revision uint64) int64 {
	return int64(xxhash.Sum64String(fmt.Sprint(url, " ", revision)) >> (64 - groupBits))
}

func titleMark(hash uint64) string { return "t" + strconv.FormatUint(hash, 36) }

// copyMarks lead to the pages with the same text, and nearMarks to those with much of it.
func copyMarks(p *duplicate.Print) []string {
	text := "x" + strconv.FormatUint(p.Text, 36)
	return []string{text, text + titleMark(p.Title)}
}

func nearMarks(p *duplicate.Print) (marks []string) {
	for class, least := range p.Least[:len(p.Least)/2] {
		marks = append(marks, string(rune('A'+class))+strconv.FormatUint(uint64(least), 36))
	}
	return marks
}

// scribe turns pages into documents. It is for one goroutine, and remembers the stems of the words that it has met.
type scribe struct {
	*part.Analyser
	averages part.Averages
	stems    map[spelled][]analysis.Stem
}

type spelled struct {
	language analysis.Language
	spelling string
}

func newScribe(averages part.Averages) *scribe {
	return &scribe{part.NewAnalyser(), averages, map[spelled][]analysis.Stem{}}
}

func (s *scribe) stemsOf(spelling string, l analysis.Language) []analysis.Stem {
	stems, ok := s.stems[spelled{l, spelling}]
	if !ok {
		stems = analysis.Stems(spelling, l.Set())
		s.stems[spelled{l, spelling}] = stems
	}
	return stems
}

func (s *scribe) document(source *part.Source, state string, group int64) (opensearch.Item, error) {
	sheet := s.Sheet(source)
	site, path := query.SplitAddress(sheet.URL)
	fields := object{
		stateField: state, groupField: group, liftField: rank.LinkFactor(sheet.Rank), recordField: []byte(sheet.Record),
		urlField: sheet.URL, lengthField: len(sheet.URL), readableField: query.Readable(sheet.URL),
		siteField: site, hostsField: query.SitesOf(site), pathField: path,
		typeField: sheet.Type, grammarField: sheet.Grammar, searchableField: sheet.Searchable.UnixMicro(),
		wordsField: s.words(sheet), vocabularyField: vocabularyOf(sheet),
	}
	s.addRows(fields, sheet)
	targets := map[string]bool{}
	for target := range sheet.Links {
		targets[digest(target)] = true
	}
	fields[linksField] = slices.Collect(maps.Keys(targets))
	if sheet.Control != "" {
		fields[stateField] = formTerm(sheet.Control)
	} else {
		fields[marksField] = append(append(copyMarks(&sheet.Print), nearMarks(&sheet.Print)...), titleMark(sheet.Print.Title))
	}
	if sheet.Lang != "" {
		fields[langField] = sheet.Lang
	}
	if !sheet.Published.IsZero() {
		fields[publishedField] = sheet.Published.Unix()
	}
	if !sheet.UnavailableAfter.IsZero() {
		fields[untilField] = sheet.UnavailableAfter.UnixMilli()
	}
	return itemOf(fields, Card{
		URL: sheet.URL, Revision: sheet.Revision, Title: sheet.Title, Untitled: sheet.Untitled, TitleHash: sheet.Print.Title,
		Type: sheet.Type, Lang: sheet.Lang, Grammar: sheet.Grammar, MaxSnippet: sheet.MaxSnippet, Rank: sheet.Rank, Group: group,
		Published: source.Published, Seen: source.Seen, Searchable: source.Searchable,
	}, notes{source.Anchors, sheet.Print})
}

// tombstone stands for a removed page. The cluster forgets the revision of a deleted document
// after a minute, and a replayed change would then bring the page back.
func tombstone(change page.Change, before entry) (opensearch.Item, error) {
	return itemOf(object{}, Card{URL: change.URL, Revision: change.Revision, Rank: before.Rank}, notes{Anchors: before.Anchors})
}

func itemOf(fields object, c Card, n notes) (item opensearch.Item, err error) {
	item = opensearch.Item{ID: idOf(c.URL), Revision: c.Revision}
	if fields[cardField], err = json.Marshal(c); err != nil {
		return item, fmt.Errorf("page %s: %w", c.URL, err)
	}
	if fields[notesField], err = json.Marshal(n); err == nil {
		item.Source, err = json.Marshal(fields)
	}
	return item, err
}

// words returns the text of wordsField: each term once, as "term|frequency".
func (s *scribe) words(sheet *part.Sheet) string {
	sums := make(map[string]float32, 2*len(sheet.Words))
	var terms []string
	for i, frequency := range sheet.Frequencies(s.averages) {
		word := &sheet.Words[i]
		terms = append(terms[:0], formTerm(word.Form))
		for _, spelling := range word.Spellings {
			for _, stem := range s.stemsOf(spelling, sheet.Grammar) {
				if term := stemTerm(sheet.Grammar, stem.Text); !slices.Contains(terms, term) {
					terms = append(terms, term)
				}
			}
		}
		for _, term := range terms {
			if sums[term] += frequency; word.Counts[part.Title] > 0 {
				sums[titleTerm(term)] = 1
			}
		}
	}
	for name, count := range sheet.Names {
		sums[nameTerm(name)] = float32(count)
	}
	var text []byte
	for term, sum := range sums {
		// The cluster refuses a field whose frequencies add up to 2³¹, and the score is flat long before this.
		const most = 100
		scaled := max(1, math.Round(float64(min(sum, most)*frequencyScale)))
		text = append(strconv.AppendInt(append(append(text, term...), '|'), int64(scaled), 10), ' ')
	}
	return string(text)
}

func (s *scribe) addRows(fields object, sheet *part.Sheet) {
	type pieces struct{ form, stem string }
	byForm := make(map[string]pieces, len(sheet.Words))
	for _, word := range sheet.Words {
		byForm[word.Form] = pieces{token(word.Form), rowStem(word.Form, s.stemsOf(word.Form, sheet.Grammar), sheet.Grammar)}
	}
	var formRows, stemRows []string
	for _, row := range append([][]string{sheet.TitleRow}, sheet.Rows...) {
		var forms, stems []byte
		for _, form := range row {
			p := byForm[form]
			forms, stems = append(append(forms, p.form...), ' '), append(append(stems, p.stem...), ' ')
		}
		formRows, stemRows = append(formRows, string(forms)), append(stemRows, string(stems))
	}
	fields[formsField], fields[titleFormsField] = formRows, formRows[0]
	fields[stemsField], fields[titleStemsField] = stemRows[1:], stemRows[0]
}

// vocabularyOf lists the words of the title and the text as "form|spelling", without the spelling if the page has
// the form itself. A word of the title comes once more, with a bar after it, and so counts twice.
func vocabularyOf(sheet *part.Sheet) (entries []string) {
	for _, word := range sheet.Words {
		if len(word.Form) > maxToken || strings.Contains(word.Form, " ") {
			continue
		}
		entry := token(word.Form) + "|"
		if !slices.Contains(word.Spellings, word.Form) {
			entry += token(word.Spellings[0])
		}
		if word.Counts[part.Text] > 0 {
			entries = append(entries, entry)
		}
		if word.Counts[part.Title] > 0 {
			entries = append(entries, entry+"|")
		}
	}
	return entries
}
