package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"freshet/internal/testset"
)

// A reading is a page's text and day of publication, as labelled or as extracted.
type reading struct{ File, URL, Text, Date, Title, Names string }

func decodeAll(t *testing.T, lines []byte) (all []reading) {
	t.Helper()
	for dec := json.NewDecoder(bytes.NewReader(lines)); dec.More(); {
		all = append(all, reading{})
		if err := dec.Decode(&all[len(all)-1]); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

// readSet returns a set's labels, and the readings of Freshet and, if FRESHET_PEERS names a Python that has them, of its peers.
func readSet(t *testing.T, list string) (labels []reading, readers [][]reading) {
	t.Helper()
	lines, err := os.ReadFile(list)
	if err != nil {
		t.Fatal(err)
	}
	var ours []reading
	var forPeers bytes.Buffer
	labels = decodeAll(t, lines)
	for i := range labels {
		label := &labels[i]
		label.File = filepath.Join(filepath.Dir(list), label.File)
		doc := readSaved(t, label.URL, label.File)
		label.Title = doc.Title
		ours = append(ours, reading{Text: doc.Text, Date: strings.TrimPrefix(doc.Published.Format(time.DateOnly), "0001-01-01"), Names: "Freshet"})
		if err := json.NewEncoder(&forPeers).Encode(reading{File: label.File, URL: label.URL}); err != nil {
			t.Fatal(err)
		}
	}
	python := os.Getenv("FRESHET_PEERS")
	if python == "" {
		return labels, [][]reading{ours}
	}
	peers := exec.CommandContext(t.Context(), python, "testdata/peers.py")
	peers.Stdin, peers.Stderr = &forPeers, os.Stderr
	if lines, err = peers.Output(); err != nil {
		t.Fatal(err)
	}
	return labels, [][]reading{ours, decodeAll(t, lines)}
}

// textScore is the metric of Scrapinghub's article extraction benchmark.
type textScore struct{ f1, precision, recall float64 }

func (s textScore) String() string {
	return fmt.Sprintf("F1 %.3f, precision %.3f, recall %.3f", s.f1, s.precision, s.recall)
}

func scoreTexts(got, labels []reading) (s textScore) {
	answered := 0.0
	for i, label := range labels {
		common, gotten, wanted := overlap(shingles(got[i].Text), shingles(label.Text))
		if gotten > 0 {
			s.precision += common / gotten
			answered++
		}
		s.recall += common / wanted / float64(len(labels))
	}
	s.precision /= answered
	s.f1 = 2 * s.precision * s.recall / (s.precision + s.recall)
	return s
}

// withoutHeadlines drops those of each text's first three lines that repeat the page's title.
func withoutHeadlines(got, labels []reading) []reading {
	got = slices.Clone(got)
	for i := range got {
		lines := strings.SplitAfterN(got[i].Text, "\n", 4)
		for j, line := range lines[:min(len(lines), 3)] {
			if strings.Contains(labels[i].Title, strings.TrimSpace(line)) {
				lines[j] = ""
			}
		}
		got[i].Text = strings.Join(lines, "")
	}
	return got
}

type dateScore struct{ right, wrong, missed int }

func (s dateScore) String() string {
	return fmt.Sprintf("%d right, %d wrong, %d without a date", s.right, s.wrong, s.missed)
}

func scoreDates(got, labels []reading) (s dateScore) {
	for i, label := range labels {
		switch {
		case label.Date == "":
		case got[i].Date == label.Date:
			s.right++
		case got[i].Date != "":
			s.wrong++
		default:
			s.missed++
		}
	}
	return s
}

// The labels have no headline, and mostly no lead or captions. Freshet keeps all three.
func TestArticleFigures(t *testing.T) {
	labels, readers := readSet(t, testset.Path(t, "extraction", "articles", "expected.jsonl"))
	for i, got := range readers {
		bodies := scoreTexts(withoutHeadlines(got, labels), labels)
		t.Logf("%s, %d articles: %v; without headlines: %v", got[0].Names, len(labels), scoreTexts(got, labels), bodies)
		if i == 0 && (bodies.f1 < 0.96 || bodies.recall < 0.98) {
			t.Error("want an F1 of 0.96 and a recall of 0.98")
		}
	}
}

func TestDateFigures(t *testing.T) {
	labels, readers := readSet(t, testset.Path(t, "extraction", "dates.jsonl"))
	for i, got := range readers {
		s := scoreDates(got, labels)
		t.Logf("%s: %v", got[0].Names, s)
		if i == 0 && s.right < 9*(s.wrong+s.missed) {
			t.Error("want the right day for 90%")
		}
	}
}

func TestThemeFigures(t *testing.T) {
	folder := os.Getenv("FRESHET_THEMES")
	if folder == "" {
		t.Skip("set FRESHET_THEMES to the folder that testdata/themes.py has filled to run this")
	}
	for _, set := range []string{"developed", "unseen"} {
		labels, readers := readSet(t, filepath.Join(folder, set+".jsonl"))
		for i, got := range readers {
			texts, dates, invented := scoreTexts(got, labels), scoreDates(got, labels), 0
			for j, label := range labels {
				if label.Date == "" && got[j].Date != "" {
					invented++
				}
			}
			t.Logf("%s, %d %s pages: %v; %v, %d given to wiki pages", got[0].Names, len(labels), set, texts, dates, invented)
			if i == 0 && (texts.f1 < 0.95 || dates.wrong > 0) {
				t.Error("want an F1 of 0.95 and no wrong date")
			}
		}
	}
}
