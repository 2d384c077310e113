// Package testset finds the outside test data, which is not part of the repository.
package testset

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// Path returns a path under FRESHET_TESTDATA, the public test sets, or skips the test.
func Path(tb testing.TB, elem ...string) string {
	tb.Helper()
	return under(tb, "FRESHET_TESTDATA", "the public test sets", elem)
}

// Corpus returns a path under FRESHET_CORPUS, the unpacked manuals, or skips the test.
func Corpus(tb testing.TB, elem ...string) string {
	tb.Helper()
	return under(tb, "FRESHET_CORPUS", "the unpacked manuals", elem)
}

func under(tb testing.TB, variable, what string, elem []string) string {
	tb.Helper()
	root := os.Getenv(variable)
	if root == "" {
		tb.Skipf("set %s to the folder of %s to run this", variable, what)
	}
	return filepath.Join(root, filepath.Join(elem...))
}

// Lines reads a JSON Lines file of the public test sets.
func Lines[T any](tb testing.TB, elem ...string) []T {
	tb.Helper()
	f, err := os.Open(Path(tb, elem...))
	if err != nil {
		tb.Fatal(err)
	}
	defer f.Close()
	var lines []T
	for dec := json.NewDecoder(f); dec.More(); {
		var line T
		if err := dec.Decode(&line); err != nil {
			tb.Fatal(err)
		}
		lines = append(lines, line)
	}
	return lines
}
