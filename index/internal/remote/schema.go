// Package remote keeps a version as an index of an OpenSearch cluster, and searches it there.
//
// Pages and queries are analysed here, by the same code as for a part. The cluster gets finished terms and
// splits them at spaces, so it needs no plugin and knows no language. A page's term carries its BM25F frequency,
// and a query's term its weight, so a score is the same on every shard and replica, and close to that of package rank.
//
// A query's text reaches the cluster only as values of terms, phrases and prefixes. No error holds any of it.
package remote

import (
	"fmt"
	"math"

	"freshet/index/internal/opensearch"
	"freshet/index/internal/part"
	"freshet/index/internal/rank"
)

type object = opensearch.Object

// format numbers the fields and terms of an index. The analysis and the records are numbered by part.Format.
const format = 1

// facts is what an index's metadata says of it.
type facts struct {
	Format     int           `json:"format"`
	PartFormat int           `json:"part_format"`
	Pages      int           `json:"pages"`
	Averages   part.Averages `json:"averages"`
}

// The fields of a page. One that was removed has only its card and its notes.
const (
	stateField      = "state"       // built, fresh, or a control page's word
	wordsField      = "words"       // forms, stems and names with their frequencies; see terms.go
	formsField      = "forms"       // the title, text and description word by word, for phrases
	stemsField      = "stems"       // the same as stems, for closeness
	titleFormsField = "title_forms" // these two for the title alone
	titleStemsField = "title_stems"
	vocabularyField = "vocabulary" // each form once, with its spelling, for completions
	marksField      = "marks"      // parts of the fingerprint, which lead to duplicates
	groupField      = "group"      // shared by duplicates
	liftField       = "lift"       // what links multiply the score by

	urlField        = "url"
	lengthField     = "url_length"
	readableField   = "readable" // the URL character by character, for inurl:
	siteField       = "site"
	hostsField      = "hosts" // each value of site: that covers the page
	pathField       = "path"
	linksField      = "links"
	langField       = "lang"
	grammarField    = "grammar"
	typeField       = "type"
	publishedField  = "published"  // in seconds
	searchableField = "searchable" // in microseconds
	untilField      = "until"      // in milliseconds

	cardField   = "card"
	notesField  = "notes"
	recordField = "record"
)

const (
	built = "built"
	fresh = "fresh" // it came by the change log
)

// frequencyScale keeps two decimals of a frequency, which the cluster stores as a whole number.
const frequencyScale = 100

// Layout is how an index is spread over the nodes.
type Layout struct{ Shards, Replicas int }

func (l Layout) settings(averages part.Averages) object {
	scripted := func(source string, values ...any) object {
		return object{"type": "scripted", "script": object{"source": fmt.Sprintf(source, values...)}}
	}
	// A sloppy phrase counts a meeting of two words as 1/distance, which falls off too steeply.
	closeness := func(f part.Field) object {
		weight, b := f.Weighting()
		// A cluster compiles only so many different scripts a minute.
		average := math.Exp2(math.Round(2*math.Log2(float64(averages[f]))) / 2)
		return scripted("double f = %f * (doc.freq < 1 ? Math.sqrt(doc.freq) : doc.freq) / (%f + %.9f * doc.length); return query.boost * f / (f + %f);",
			weight, 1-b, float64(b)/average, rank.Saturation)
	}
	return object{
		"number_of_shards": l.Shards, "auto_expand_replicas": fmt.Sprint("0-", l.Replicas),
		// Every write asks for its own refresh, and a build for one at its end.
		"refresh_interval": -1,
		// It would keep visitors' queries, and none repeats since each holds the time.
		"requests.cache.enable": false,
		// The gates ask for its size as soon as it is filled, and would get that of ten seconds before.
		"store.stats_refresh_interval": "0s",
		// A scripted similarity is for one thread.
		"search.concurrent_segment_search.mode": "none",
		"max_regex_length":                      1 << 15, // which bounds a prefix too
		"similarity": object{
			wordsField:      scripted("return query.boost * doc.freq / (doc.freq + %f);", rank.Saturation*frequencyScale),
			stemsField:      closeness(part.Text),
			titleStemsField: closeness(part.Title),
		},
		"analysis": object{
			"tokenizer": object{"characters": object{"type": "ngram", "min_gram": 1, "max_gram": 1}},
			"analyzer": object{
				"characters": object{"tokenizer": "characters"},
				"counted":    object{"tokenizer": "whitespace", "filter": "delimited_term_freq"},
			},
		},
	}
}

func mappings() object {
	row := func(similarity string) object {
		return object{"type": "text", "analyzer": "whitespace", "position_increment_gap": part.Gap, "similarity": similarity, "norms": similarity != "boolean"}
	}
	var (
		filtered = object{"type": "keyword", "doc_values": false}
		counted  = object{"type": "keyword"}
		listed   = object{"type": "keyword", "index": false}
		number   = object{"type": "long"}
		stored   = object{"type": "binary", "store": true}
	)
	return object{
		"dynamic": "strict", "_source": object{"enabled": false},
		"properties": object{
			wordsField: object{"type": "text", "analyzer": "counted", "index_options": "freqs", "norms": false, "similarity": wordsField},
			formsField: row("boolean"), titleFormsField: row("boolean"), stemsField: row(stemsField), titleStemsField: row(titleStemsField),
			readableField: object{"type": "text", "analyzer": "characters", "norms": false},
			stateField:    counted, siteField: counted, langField: counted, grammarField: counted, typeField: counted,
			hostsField: filtered, pathField: filtered, linksField: filtered, marksField: filtered,
			vocabularyField: listed, urlField: listed,
			groupField: number, lengthField: number, publishedField: number, searchableField: number, untilField: number,
			liftField: object{"type": "float", "index": false},
			cardField: object{"type": "binary", "doc_values": true}, notesField: stored, recordField: stored,
		},
	}
}
