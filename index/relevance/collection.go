package relevance

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"freshet/internal/page"
	"freshet/internal/textfile"
)

const maxLineBytes = 64 << 20

// addressPrefix makes a URL of a document's id that gives the ranking no word to match.
const addressPrefix = "http://192.0.2.1/?"

// entry is a line of corpus.jsonl or queries.jsonl.
type entry struct {
	id          id
	title, text string
}

// entryLine has BEIR's keys, and beside them those of Pyserini and ir_datasets.
type entryLine struct {
	ID       id `json:"_id"`
	PlainID  id `json:"id"`
	DocID    id `json:"doc_id"`
	QueryID  id `json:"query_id"`
	Title    *string
	Text     *string
	Contents *string
	Query    *string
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

// eachLine calls read with each line that is not blank, and names the line in its error.
func eachLine(path string, read func(line string) error) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; a collection has corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv", path)
	} else if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(textfile.NewReader(f))
	lines.Buffer(nil, maxLineBytes)
	lines.Split(scanLines)
	for n := 1; lines.Scan(); n++ {
		line := lines.Text()
		if strings.TrimSpace(line) == "" {
			continue
		}
		if !utf8.ValidString(line) {
			return fmt.Errorf("%s, line %d: %w", path, n, textfile.ErrNotUTF8)
		}
		if err := read(strings.TrimSpace(line)); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, n, err)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	return nil
}

// scanLines also ends a line at a lone carriage return, as spreadsheets on a Mac do.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

func eachEntry(path string, read func(entry) error) error {
	seen := map[id]bool{}
	return eachLine(path, func(line string) error {
		e, err := parseEntry(line)
		if err != nil {
			return err
		}
		if seen[e.id] {
			return fmt.Errorf("an earlier line has the id %q too", e.id)
		}
		seen[e.id] = true
		return read(e)
	})
}

func parseEntry(line string) (entry, error) {
	var l entryLine
	if err := json.Unmarshal([]byte(line), &l); err != nil {
		return entry{}, fmt.Errorf("each line must be one JSON object with _id and text: %w", err)
	}
	e := entry{id: cmp.Or(l.ID, l.PlainID, l.QueryID, l.DocID)}
	if e.id == "" {
		return e, errors.New("it has no _id")
	}
	if l.Title != nil {
		e.title = *l.Title
	}
	if text := cmp.Or(l.Text, l.Contents, l.Query); text != nil {
		e.text = *text
		return e, nil
	}
	// A title may stand alone, but beside an unknown key the text is probably under that.
	var keys map[string]json.RawMessage
	if err := json.Unmarshal([]byte(line), &keys); err != nil {
		return e, err
	}
	for key, value := range keys {
		if value[0] == '"' && !slices.Contains([]string{"_id", "id", "doc_id", "query_id", "title"}, key) {
			return e, fmt.Errorf("it has no text; if %q is that, name it text", key)
		}
	}
	if l.Title == nil {
		return e, errors.New("it has no text")
	}
	return e, nil
}

// corpus yields the documents as pages, and notes each one's id under its address.
func corpus(dir, lang string, ids map[string]id) iter.Seq2[page.Page, error] {
	return func(yield func(page.Page, error) bool) {
		stopped := errors.New("stopped")
		err := eachEntry(filepath.Join(dir, "corpus.jsonl"), func(e entry) error {
			ids[e.id.address()] = e.id
			if !yield(page.Page{URL: e.id.address(), Content: page.Content{Title: e.title, Text: e.text, Lang: lang}}, nil) {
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
		relevant, text := judged[e.id], cmp.Or(e.text, e.title)
		if relevant == nil {
			return nil
		}
		if strings.TrimSpace(text) == "" {
			return fmt.Errorf("query %q is judged, but its text is empty", e.id)
		}
		questions = append(questions, question{text, relevant})
		delete(judged, e.id)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(judged) > 0 {
		return nil, fmt.Errorf("query %q is judged, but is not in queries.jsonl; %s", slices.Min(slices.Collect(maps.Keys(judged))), mismatchAdvice)
	}
	if len(questions) == 0 {
		return nil, errors.New("no query has a relevant document; check the judgments")
	}
	return questions, nil
}

const mismatchAdvice = "check that the files belong together, and that the judgments have the query before the document, or a header"

// absentDocuments returns the relevant documents that the corpus lacks. Published collections lack
// a few. If most are absent the files do not belong together, which is an error.
func absentDocuments(questions []question, ids map[string]id) ([]string, error) {
	relevant, absent := map[id]bool{}, []string{}
	for _, q := range questions {
		for document := range q.relevant {
			if _, held := ids[document.address()]; !held && !relevant[document] {
				absent = append(absent, string(document))
			}
			relevant[document] = true
		}
	}
	slices.Sort(absent)
	if 2*len(absent) > len(relevant) {
		return nil, fmt.Errorf("corpus.jsonl lacks %d of the %d relevant documents, such as %q; %s", len(absent), len(relevant), absent[0], mismatchAdvice)
	}
	return absent, nil
}
