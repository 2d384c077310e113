package ooxml

import "testing"

func TestANumberIsShownAsItsCellShowsIt(t *testing.T) {
	for _, c := range []struct {
		code   string
		number float64
		want   string
	}{
		{"General", 1234567.25, "1234567.25"},
		{"00000", 2134, "02134"},
		{`"INV-"0000`, 42, "INV-0042"},
		{`#,##0.00\ [$€-407];[Red]\-#,##0.00`, -1234567.005, "-1,234,567.01 €"},
		{"0.0#%", 0.125, "12.5%"},
		{"0.00E+00", 1500, "1500"},
		{"DD.MM.YYYY", 45351, "29.02.2024"},
		{`[$-409]dddd\,\ mmmm\ d`, 45351, "Thursday, February 29"},
		{"m/d/yy h:mm AM/PM", 45351.5625, "2/29/24 1:30 PM"},
		{"[h]:mm:ss", 1.5, "36:00:00"},
		{"yyyy", -1, "-1"},
	} {
		if got := parseNumberFormat(c.code).show(c.number, false); got != c.want {
			t.Errorf("%v as %s is %q, want %q", c.number, c.code, got, c.want)
		}
	}
}

func FuzzNumberFormat(f *testing.F) {
	f.Add(`[$€-407]#,##0.0#%;"a"\b_ [h]:mm AM/PM`, 1.5)
	f.Fuzz(func(t *testing.T, code string, number float64) {
		if shown := parseNumberFormat(code).show(number, true); len(shown) > 20*maxFormatCode {
			t.Errorf("%v as %q takes %d bytes", number, code, len(shown))
		}
	})
}
