package opensearch

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"freshet/index/analysis"
	"freshet/index/internal/document"
	"freshet/index/internal/duplicate"
	"freshet/index/internal/links"
	"freshet/index/opensearch/client"
	"freshet/index/query"
	"freshet/index/score"
	"freshet/internal/page"
)

// storedPage is a document as it is read back. It has extras and a body only if their fields were asked for.
type storedPage struct {
	document.Record
	group  int64
	extras extras
	body   document.Body
}

// extras is what later changes need to know of a page.
type extras struct {
	Anchors     []links.Anchor        `json:"anchors,omitempty"`
	Fingerprint duplicate.Fingerprint `json:"fingerprint,omitzero"`
}

// recordField holds the group in eight bytes, and then the record.
func (p *storedPage) item(fields object) (item client.Item, err error) {
	item = client.Item{ID: idOf(p.URL), Revision: p.Revision}
	fields[recordField] = p.Append(binary.LittleEndian.AppendUint64(nil, uint64(p.group)))
	if fields[extrasField], err = json.Marshal(p.extras); err != nil {
		return item, err
	}
	item.Source, err = json.Marshal(fields)
	return item, err
}

func readPage(hit client.Hit) (p storedPage, err error) {
	var record, extras []byte
	for field, into := range map[string]*[]byte{recordField: &record, extrasField: &extras, bodyField: (*[]byte)(&p.body)} {
		if *into, err = hit.Binary(field); err != nil {
			return p, fmt.Errorf("read a page's %s from the cluster: %w", field, err)
		}
	}
	if len(record) < 8 {
		return p, errors.New("a page in the cluster has no record")
	}
	p.group = int64(binary.LittleEndian.Uint64(record))
	if err := p.Decode(string(record[8:])); err != nil || extras == nil {
		return p, err
	}
	return p, json.Unmarshal(extras, &p.extras)
}

// groupBits is the size of a group's number. The cluster handles numbers as doubles, which are exact up to that.
const groupBits = 53

// ownGroup is the group of a page that is no duplicate.
func ownGroup(url string, revision uint64) int64 {
	return int64(xxhash.Sum64String(fmt.Sprint(url, " ", revision)) >> (64 - groupBits))
}

func titleHash(hash uint64) string { return "t" + strconv.FormatUint(hash, 36) }

// copyHashes are shared by pages with the same text, and nearHashes by pages with much of it.
func copyHashes(p *duplicate.Fingerprint) []string {
	text := "x" + strconv.FormatUint(p.Text, 36)
	return []string{text, text + titleHash(p.Title)}
}

func nearHashes(p *duplicate.Fingerprint) (hashes []string) {
	for bin, least := range p.MinHashes[:len(p.MinHashes)/2] {
		hashes = append(hashes, string(rune('A'+bin))+strconv.FormatUint(uint64(least), 36))
	}
	return hashes
}

// encoder turns pages into the cluster's documents. It is for one goroutine, and remembers the stems of the words that it has met.
type encoder struct {
	*document.Analyzer
	averages score.Averages
	stems    map[spelled][]analysis.Stem
}

type spelled struct {
	language analysis.Language
	spelling string
}

func newEncoder(averages score.Averages) *encoder {
	return &encoder{document.NewAnalyzer(), averages, map[spelled][]analysis.Stem{}}
}

func (e *encoder) stemsOf(spelling string, l analysis.Language) []analysis.Stem {
	stems, ok := e.stems[spelled{l, spelling}]
	if !ok {
		stems = analysis.Stems(spelling, l.Set())
		e.stems[spelled{l, spelling}] = stems
	}
	return stems
}

func (e *encoder) document(source *document.Source, state string, group int64) (client.Item, error) {
	doc := e.Analyze(source)
	site, path := query.SplitURL(doc.URL)
	fields := object{
		stateField: state, groupField: group, boostField: score.Boost(&doc.Record), bodyField: []byte(doc.Body),
		urlField: doc.URL, lengthField: len(doc.URL), decodedURLField: query.DecodeURL(doc.URL),
		siteField: site, hostsField: query.SitesOf(site), pathField: path, rightsField: rightsTerms(&doc.Record),
		typeField: doc.Type, analyzedAsField: doc.AnalyzedAs, searchableField: doc.Searchable.UnixMicro(),
		wordsField: e.words(doc, e.Names(source)), vocabularyField: vocabularyOf(doc),
	}
	e.addSequences(fields, doc)
	targets := map[string]bool{}
	for target := range source.LinkTerms() {
		targets[digest(target)] = true
	}
	fields[linksField] = slices.Collect(maps.Keys(targets))
	if doc.Control != "" {
		fields[stateField] = formTerm(doc.Control)
	} else {
		fields[hashesField] = append(append(copyHashes(&doc.Fingerprint), nearHashes(&doc.Fingerprint)...), titleHash(doc.Fingerprint.Title))
	}
	if doc.Lang != "" {
		fields[langField] = doc.Lang
	}
	if doc.Collection != "" {
		fields[collectionField] = doc.Collection
	}
	if !doc.Published.IsZero() {
		fields[publishedField] = doc.Published.Unix()
	}
	if !doc.UnavailableAfter.IsZero() {
		fields[expiresField] = doc.UnavailableAfter.UnixMilli()
	}
	stored := storedPage{Record: doc.Record, group: group, extras: extras{source.Anchors, doc.Fingerprint}}
	return stored.item(fields)
}

// tombstone stands for a removed page. The cluster forgets the revision of a deleted document
// after a minute, and a replayed change would then bring the page back.
func tombstone(change page.Change, before storedPage) (client.Item, error) {
	stored := storedPage{
		Record: document.Record{URL: change.URL, Revision: change.Revision, PageRank: before.PageRank, Source: before.Source},
		extras: extras{Anchors: before.extras.Anchors},
	}
	return stored.item(object{})
}

// maxParts bounds the terms that the parts of a page's words add.
const maxParts = 50_000

// words returns the text of wordsField: each term once, as "term|frequency".
func (e *encoder) words(doc *document.AnalyzedDoc, names map[string]int) string {
	sums := make(map[string]float32, 2*len(doc.Words))
	var terms []string
	parts := 0
	for i := range doc.Words {
		word := &doc.Words[i]
		frequency := e.averages.Frequency(&word.Counts, &doc.Lengths)
		terms = append(terms[:0], formTerm(word.Form))
		for _, spelling := range word.Spellings {
			for _, stem := range e.stemsOf(spelling, doc.AnalyzedAs) {
				if term := stemTerm(doc.AnalyzedAs, stem.Text); !slices.Contains(terms, term) {
					terms = append(terms, term)
				}
			}
		}
		for key := range analysis.PartKeys(word.Form, word.Humps, doc.AnalyzedAs) {
			if parts++; parts > maxParts {
				break
			}
			terms = append(terms, token(key))
		}
		for _, term := range terms {
			if sums[term] += frequency; word.Counts[document.Title] > 0 {
				sums[titleTerm(term)] = 1
			}
		}
	}
	for name, count := range names {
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

func (e *encoder) addSequences(fields object, doc *document.AnalyzedDoc) {
	type pieces struct{ form, stem string }
	byForm := make(map[string]pieces, len(doc.Words))
	for _, word := range doc.Words {
		byForm[word.Form] = pieces{token(word.Form), sequenceStem(word.Form, e.stemsOf(word.Form, doc.AnalyzedAs), doc.AnalyzedAs)}
	}
	var formTexts, stemTexts []string
	for _, sequence := range append([][]string{doc.TitleForms}, doc.TextForms...) {
		var forms, stems []byte
		for _, form := range sequence {
			p := byForm[form]
			forms, stems = append(append(forms, p.form...), ' '), append(append(stems, p.stem...), ' ')
		}
		formTexts, stemTexts = append(formTexts, string(forms)), append(stemTexts, string(stems))
	}
	fields[formsField], fields[titleFormsField] = formTexts, formTexts[0]
	fields[stemsField], fields[titleStemsField] = stemTexts[1:], stemTexts[0]
}

// vocabularyOf lists the words of the title and the quotable text as "form|spelling", without the spelling if the page has
// the form itself. A word of the title comes once more, with a bar after it, and so counts twice.
func vocabularyOf(doc *document.AnalyzedDoc) (pages []string) {
	for _, word := range doc.Words {
		if len(word.Form) > maxToken || strings.Contains(word.Form, " ") {
			continue
		}
		storedPage := token(word.Form) + "|"
		if !slices.Contains(word.Spellings, word.Form) {
			storedPage += token(word.Spellings[0])
		}
		if word.QuotableInText {
			pages = append(pages, storedPage)
		}
		if word.Counts[document.Title] > 0 {
			pages = append(pages, storedPage+"|")
		}
	}
	return pages
}
