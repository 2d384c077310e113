package ooxml

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// builtInFormats are those that a workbook names only by number. Excel shows the short dates in each reader's own way,
// so here they are as ISO 8601 has them.
var builtInFormats = map[string]string{
	"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "5": "#,##0", "6": "#,##0", "7": "#,##0.00", "8": "#,##0.00", "9": "0%", "10": "0.00%",
	"14": "yyyy-mm-dd", "15": "d-mmm-yy", "16": "d-mmm", "17": "mmm-yy", "18": "h:mm AM/PM", "19": "h:mm:ss AM/PM", "20": "h:mm",
	"21": "h:mm:ss", "22": "yyyy-mm-dd h:mm", "30": "yyyy-mm-dd", "31": "yyyy-mm-dd", "37": "#,##0", "38": "#,##0", "39": "#,##0.00",
	"40": "#,##0.00", "41": "#,##0", "42": "#,##0", "43": "#,##0.00", "44": "#,##0.00", "45": "mm:ss", "46": "[h]:mm:ss", "47": "mm:ss",
	"57": "yyyy-mm-dd", "58": "yyyy-mm-dd",
}

// maxFormatCode is Excel's own limit.
const maxFormatCode = 255

// numberFormat holds the tokens of a format's first section, which is that for positive numbers. Without any, it is "General".
type numberFormat struct {
	tokens []string
	isDate bool
}

var formatToken = regexp.MustCompile(`(?i)"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|y+|m+|d+|h+|s+|[0#?][0#?,]*(?:\.[0#?]*)?|.`)

func parseNumberFormat(code string) (f numberFormat) {
	for _, token := range formatToken.FindAllString(code[:min(len(code), maxFormatCode)], -1) {
		if token == ";" {
			break
		}
		if !strings.ContainsAny(token[:1], `"\[`) || strings.EqualFold(strings.Trim(token, "[]"), "h") || strings.EqualFold(token, "[hh]") {
			token = strings.ToLower(token)
		}
		f.tokens, f.isDate = append(f.tokens, token), f.isDate || strings.ContainsAny(token[:1], "ymdhs")
	}
	return f
}

func isDigits(token string) bool { return strings.ContainsAny(token[:1], "0#?") }

// show writes a number as its cell does. A fraction or a number with an exponent is written in general form.
func (f numberFormat) show(number float64, from1904 bool) string {
	const lastDay = 2958465 // 31 December 9999
	first := slices.IndexFunc(f.tokens, isDigits)
	switch {
	case f.isDate && 0 <= number && number <= lastDay:
		return f.showDate(number, from1904)
	case f.isDate || first < 0 || slices.ContainsFunc(f.tokens[first+1:], isDigits) || !(math.Abs(number) < 1e15):
		return general(number)
	case slices.Contains(f.tokens, "%"):
		number *= 100
	}
	var text strings.Builder
	for _, token := range f.tokens {
		if isDigits(token) {
			text.WriteString(showDigits(number, token))
		} else {
			text.WriteString(literal(token))
		}
	}
	return text.String()
}

// general keeps 15 digits as Excel does, so that 0.1+0.2 is 0.3.
func general(number float64) string { return strconv.FormatFloat(number, 'g', 15, 64) }

func showDigits(number float64, pattern string) string {
	wholePattern, fractionPattern, _ := strings.Cut(pattern, ".")
	scale := math.Pow10(len(fractionPattern))
	scaled, _ := strconv.ParseFloat(general(math.Abs(number)*scale), 64) // so that 1.005 is rounded up, as in decimal
	rounded := strconv.FormatFloat(math.Round(scaled)/scale, 'f', len(fractionPattern), 64)
	whole, fraction, _ := strings.Cut(rounded, ".")
	whole = strings.Repeat("0", max(0, strings.Count(wholePattern, "0")-len(whole))) + whole
	for i := len(whole) - 3; i > 0 && strings.Contains(wholePattern, ","); i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if number < 0 {
		whole = "-" + whole
	}
	if fraction = fraction[:min(len(fraction), max(len(strings.TrimRight(fraction, "0")), strings.Count(fractionPattern, "0")))]; fraction == "" {
		return whole
	}
	return whole + "." + fraction
}

// literal returns what a token shows that stands for no part of the value.
func literal(token string) string {
	switch token[0] {
	case '"':
		return strings.Trim(token, `"`)
	case '\\':
		return token[1:]
	case '_', '*':
		return " "
	case '[': // a colour, a condition, or a currency as in [$€-407]
		if currency, ok := strings.CutPrefix(token, "[$"); ok {
			symbol, _, _ := strings.Cut(strings.TrimSuffix(currency, "]"), "-")
			return symbol
		}
		return ""
	}
	return token
}

var dateLayouts = map[string]string{
	"y": "06", "yy": "06", "yyy": "2006", "yyyy": "2006", "m": "1", "mm": "01", "mmm": "Jan", "mmmm": "January", "mmmmm": "Jan",
	"d": "2", "dd": "02", "ddd": "Mon", "dddd": "Monday", "h": "15", "hh": "15", "s": "5", "ss": "05", "am/pm": "PM",
}

func (f numberFormat) showDate(days float64, from1904 bool) string {
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	seconds := int64(math.Round(days * 24 * 60 * 60))
	t := time.Unix(epoch.Unix()+seconds, 0).UTC()
	var text strings.Builder
	afterHour := false
	for i, token := range f.tokens {
		layout := dateLayouts[token]
		switch {
		case token == "[h]" || token == "[hh]":
			text.WriteString(strconv.FormatInt(seconds/3600, 10))
		case layout == "":
			text.WriteString(literal(token))
			continue
		case (token == "m" || token == "mm") && (afterHour || i+2 < len(f.tokens) && f.tokens[i+2][0] == 's'):
			text.WriteString(t.Format("04"))
		case token[0] == 'h' && slices.Contains(f.tokens, "am/pm"):
			text.WriteString(t.Format(strings.Repeat("0", len(token)-1) + "3"))
		case token == "h":
			text.WriteString(strconv.Itoa(t.Hour()))
		default:
			text.WriteString(t.Format(layout))
		}
		afterHour = strings.Contains(token, "h")
	}
	return text.String()
}
