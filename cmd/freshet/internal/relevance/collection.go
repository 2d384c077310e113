package relevance

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"freshet/internal/page"
)

const maxLineBytes = 64 << 20

// addressPrefix makes a URL of a document's id that gives the ranking no word to match.
const addressPrefix = "http://192.0.2.1/?"

// entry is a line of corpus.jsonl or queries.jsonl.
type entry struct {
	ID    id     `json:"_id"`
	Title string `json:"title"`
	Text  string `json:"text"`
}

// id is written as a string or as a number.
type id string

func (i *id) UnmarshalJSON(data []byte) error {
	if _, err := strconv.ParseFloat(string(data), 64); err == nil {
		*i = id(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(i))
}

func (i id) address() string { return addressPrefix + url.QueryEscape(string(i)) }

// judgments holds the gain of each relevant document, by its address.
type judgments map[string]float64

// eachLine calls read with each line that is not blank, and names the line in its error.
func eachLine(path string, read func(line string) error) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; a collection has corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv", path)
	} else if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(transform.NewReader(f, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	for n := 1; lines.Scan(); n++ {
		if line := strings.TrimSpace(lines.Text()); line != "" {
			if err := read(line); err != nil {
				return fmt.Errorf("%s, line %d: %w", path, n, err)
			}
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

func eachEntry(path string, read func(entry) error) error {
	return eachLine(path, func(line string) error {
		var e entry
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			return fmt.Errorf("each line must be one JSON object with _id and text: %w", err)
		}
		if e.ID == "" {
			return errors.New("it has no _id")
		}
		return read(e)
	})
}

func corpus(dir, lang string) iter.Seq2[page.Page, error] {
	return func(yield func(page.Page, error) bool) {
		stopped := errors.New("stopped")
		err := eachEntry(filepath.Join(dir, "corpus.jsonl"), func(e entry) error {
			if !yield(page.Page{URL: e.ID.address(), Content: page.Content{Title: e.Title, Text: e.Text, Lang: lang}}, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(page.Page{}, err)
		}
	}
}

// question is a query that has a relevant document.
type question struct {
	text     string
	relevant judgments
}

func readQuestions(dir string) ([]question, error) {
	judged, err := readJudgments(dir)
	if err != nil {
		return nil, err
	}
	var questions []question
	err = eachEntry(filepath.Join(dir, "queries.jsonl"), func(e entry) error {
		if relevant := judged[e.ID]; relevant != nil {
			questions = append(questions, question{cmp.Or(e.Text, e.Title), relevant})
			delete(judged, e.ID)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for missing := range judged {
		return nil, fmt.Errorf("query %q is judged, but is not in queries.jsonl; check that the files belong together", missing)
	}
	if len(questions) == 0 {
		return nil, errors.New("no query has a relevant document; check the judgments")
	}
	return questions, nil
}

func readJudgments(dir string) (map[id]judgments, error) {
	path := filepath.Join(dir, "qrels", "test.tsv")
	if _, err := os.Stat(path); err != nil {
		path = filepath.Join(dir, "qrels.tsv")
	}
	judged, first := map[id]judgments{}, true
	return judged, eachLine(path, func(line string) error {
		fields := strings.Split(line, "\t")
		if len(fields) == 1 {
			fields = strings.Fields(line)
		}
		if len(fields) != 3 {
			return errors.New("it must have three columns between tabs: query-id, corpus-id and score")
		}
		for i, field := range fields {
			fields[i] = strings.Trim(field, `" `)
		}
		gain, err := strconv.ParseFloat(fields[2], 64)
		isHeader := first && err != nil
		if first = false; !isHeader && (err != nil || math.IsInf(gain, 0) || math.IsNaN(gain)) {
			return fmt.Errorf("the score %q is not a number", fields[2])
		}
		if query := id(fields[0]); gain > 0 {
			if judged[query] == nil {
				judged[query] = judgments{}
			}
			judged[query][id(fields[1]).address()] = gain
		}
		return nil
	})
}
