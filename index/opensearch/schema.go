// Package opensearch is the engine that keeps a version as an index of an OpenSearch cluster, and searches it there.
//
// Pages and queries are analyzed here, by the same code as for the local engine. The cluster gets finished terms and
// splits them at spaces, so it needs no plugin and knows no language. A page's term carries its BM25F frequency,
// and a query's term its weight, so a score is the same on every shard and replica, and close to the local engine's.
//
// A query's text reaches the cluster only as values of terms, phrases and prefixes. No error holds any of it.
package opensearch

import (
	"fmt"
	"math"

	"freshet/index/internal/document"
	"freshet/index/opensearch/client"
	"freshet/index/score"
)

type object = client.Object

// metadata is kept in an index's mapping.
type metadata struct {
	Format   int            `json:"format"`
	Pages    int            `json:"pages"`
	Averages score.Averages `json:"averages"`
}

// The fields of a page. The tombstone of a removed page has only recordField and extrasField.
const (
	stateField      = "state"       // built, fresh, or a control page's word
	wordsField      = "words"       // forms, stems and names with their frequencies; see terms.go
	formsField      = "forms"       // the title, text and description word by word, for phrases
	stemsField      = "stems"       // the same as stems, for proximity
	titleFormsField = "title_forms" // these two for the title alone
	titleStemsField = "title_stems"
	vocabularyField = "vocabulary" // each quotable form once, with its spelling, for completions
	hashesField     = "hashes"     // parts of the fingerprint, which lead to duplicates
	groupField      = "group"      // shared by duplicates
	boostField      = "boost"      // score.Boost
	urlField        = "url"
	lengthField     = "url_length"
	decodedURLField = "decoded_url" // character by character, for inurl:
	siteField       = "site"
	hostsField      = "hosts" // each value of site: that covers the page
	pathField       = "path"
	linksField      = "links"
	langField       = "lang"
	analyzedAsField = "analyzed_as"
	typeField       = "type"
	collectionField = "collection"
	rightsField     = "rights"     // see rightsTerms
	publishedField  = "published"  // in seconds
	searchableField = "searchable" // in microseconds
	expiresField    = "expires"    // in milliseconds

	// These are only read back; see storedPage.
	recordField = "record"
	extrasField = "extras"
	bodyField   = "body"
)

// The states of an ordinary page.
const (
	built = "built"
	fresh = "fresh" // it came by the change log
)

// frequencyScale keeps two decimals of a frequency, which the cluster stores as a whole number.
const frequencyScale = 100

// Layout is how an index is spread over the nodes.
type Layout struct{ Shards, Replicas int }

func (l Layout) settings(averages score.Averages) object {
	scripted := func(source string, values ...any) object {
		return object{"type": "scripted", "script": object{"source": fmt.Sprintf(source, values...)}}
	}
	// A sloppy phrase counts two words as 1/distance, which falls off too steeply, so we take the root of that.
	proximity := func(f document.Field) object {
		weight, b := score.FieldWeights[f].Weight, score.FieldWeights[f].B
		// The average is rounded, since a cluster compiles only so many different scripts a minute.
		average := math.Exp2(math.Round(2*math.Log2(float64(averages[f]))) / 2)
		return scripted("double f = %f * (doc.freq < 1 ? Math.sqrt(doc.freq) : doc.freq) / (%f + %.9f * doc.length); return query.boost * f / (f + %f);",
			weight, 1-b, float64(b)/average, score.K1)
	}
	return object{
		"number_of_shards": l.Shards, "auto_expand_replicas": fmt.Sprint("0-", l.Replicas),
		// Every write asks for its own refresh, and a build for one at its end.
		"refresh_interval": -1,
		// The request cache would keep visitors' queries. It would be of no use either, since each request holds the time.
		"requests.cache.enable": false,
		// The gates ask for the index's size right after the build, and would otherwise get a figure that is ten seconds old.
		"store.stats_refresh_interval": "0s",
		// A scripted similarity is not safe for concurrent use.
		"search.concurrent_segment_search.mode": "none",
		"max_regex_length":                      1 << 15, // which bounds a prefix too
		"similarity": object{
			wordsField:      scripted("return query.boost * doc.freq / (doc.freq + %f);", score.K1*frequencyScale),
			stemsField:      proximity(document.Text),
			titleStemsField: proximity(document.Title),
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
	sequence := func(similarity string) object {
		return object{"type": "text", "analyzer": "whitespace", "position_increment_gap": document.Gap, "similarity": similarity, "norms": similarity != "boolean"}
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
			formsField: sequence("boolean"), titleFormsField: sequence("boolean"), stemsField: sequence(stemsField), titleStemsField: sequence(titleStemsField),
			decodedURLField: object{"type": "text", "analyzer": "characters", "norms": false},
			stateField:      counted, siteField: counted, langField: counted, analyzedAsField: counted, typeField: counted, collectionField: counted,
			hostsField: filtered, pathField: filtered, linksField: filtered, hashesField: filtered, rightsField: filtered,
			vocabularyField: counted, urlField: listed,
			groupField: number, lengthField: number, publishedField: number, searchableField: number, expiresField: number,
			boostField:  object{"type": "float", "index": false},
			recordField: object{"type": "binary", "doc_values": true}, extrasField: stored, bodyField: stored,
		},
	}
}
