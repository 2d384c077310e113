// Package textfmt writes numbers the way that messages and pages say them.
package textfmt

import (
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Count gives a number with its noun: "1 page", "1,169 pages".
func Count[N int | int64](n N, noun string) string {
	return Number(n) + " " + english.PluralWord(int(n), noun, "")
}

// Number groups the digits: "1,169".
func Number[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// Bytes gives a size in binary units: "1.5 GiB".
func Bytes(n int64) string { return humanize.IBytes(uint64(n)) }

// Either lists two or more choices, as in "a, b or c".
func Either(choices []string) string {
	last := len(choices) - 1
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
