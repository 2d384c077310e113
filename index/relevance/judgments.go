package relevance

import (
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"freshet/internal/textfmt"
)

// judgments holds the gain of each relevant document, by its id.
type judgments map[id]float64

// columns says where a line of judgments has each of its parts.
type columns struct{ count, query, document, score int }

var (
	beirColumns = columns{3, 0, 1, 2}
	trecColumns = columns{4, 0, 2, 3} // the second is an iteration that nobody uses

	queryHeading    = regexp.MustCompile(`(?i)^(q[-_ ]?(id)?$|query|question|topic)`)
	documentHeading = regexp.MustCompile(`(?i)^([dp][-_ ]?(id)?$|corpus|doc|passage)`)
	scoreHeading    = regexp.MustCompile(`(?i)^(score|rel|label|grade|gain|judg)`)
)

func readJudgments(dir string) (map[id]judgments, error) {
	path := filepath.Join(dir, "qrels", "test.tsv")
	if _, err := os.Stat(path); err != nil {
		path = filepath.Join(dir, "qrels.tsv")
	}
	judged, gains := map[id]judgments{}, map[[2]id]float64{}
	var at columns
	return judged, eachLine(path, func(line string) error {
		fields, err := fieldsOf(line)
		if err != nil || strings.Join(fields, "") == "" {
			return err
		}
		if at.count == 0 {
			var isHeader bool
			if at, isHeader, err = columnsOf(fields); isHeader || err != nil {
				return err
			}
		}
		if len(fields) != at.count {
			return fmt.Errorf("it has %s, and the first line has %d", textfmt.Count(len(fields), "column"), at.count)
		}
		query, document := id(fields[at.query]), id(fields[at.document])
		gain, err := strconv.ParseFloat(fields[at.score], 64)
		if err != nil || math.IsInf(gain, 0) || math.IsNaN(gain) {
			return fmt.Errorf("the score %q is not a number", fields[at.score])
		}
		if earlier, ok := gains[[2]id{query, document}]; ok && earlier != gain {
			return fmt.Errorf("document %q already has another score for query %q", document, query)
		}
		if gains[[2]id{query, document}] = gain; gain > 0 {
			if judged[query] == nil {
				judged[query] = judgments{}
			}
			judged[query][document] = gain
		}
		return nil
	})
}

// fieldsOf splits a line at its tabs. Without any, it takes TREC's spaces, or a spreadsheet's semicolons or commas.
func fieldsOf(line string) ([]string, error) {
	reader := csv.NewReader(strings.NewReader(line))
	reader.LazyQuotes = true
	switch {
	case strings.Contains(line, "\t"):
		reader.Comma = '\t'
	case strings.Count(line, ";") >= 2:
		reader.Comma = ';'
	case strings.Count(line, ",") < 2:
		return strings.Fields(line), nil
	}
	fields, err := reader.Read()
	for i, field := range fields {
		fields[i] = strings.TrimSpace(field)
	}
	return fields, err
}

// columnsOf reads the order of the columns from the first line's headings or, if it has none, from their number.
func columnsOf(first []string) (at columns, isHeader bool, err error) {
	named := columns{
		len(first), slices.IndexFunc(first, queryHeading.MatchString),
		slices.IndexFunc(first, documentHeading.MatchString), slices.IndexFunc(first, scoreHeading.MatchString),
	}
	if min(named.query, named.document, named.score) >= 0 {
		return named, true, nil
	}
	_, notNumber := strconv.ParseFloat(first[len(first)-1], 64)
	switch {
	case notNumber == nil && len(first) == beirColumns.count:
		return beirColumns, false, nil
	case notNumber == nil && len(first) == trecColumns.count:
		return trecColumns, false, nil
	}
	return at, false, errors.New("it must be a header that names query-id, corpus-id and score, or a judgment: " +
		"those three columns in that order, or TREC's four (query, 0, document, score)")
}
