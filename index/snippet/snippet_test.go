package snippet

import (
	"testing"
	"unicode/utf8"

	"freshet/index/analysis"
)

func TestStopWordIsMarkedOnlyBesideAMatch(t *testing.T) {
	terms := Terms{"the": {ID: 0, Weight: 0.1, StopWord: true}, "otter": {ID: 1, Weight: 2}}
	if marks := terms.Mark("The river and the Otter"); len(marks) != 2 || marks[0].Start != 14 || marks[1].End != 23 {
		t.Errorf("marks = %v", marks)
	}
}

func FuzzCut(f *testing.F) {
	f.Add("One sentence. And an otter in\nanother, which goes on.", "otter", uint8(20))
	f.Add("我们在北京大学学习。", "北京", uint8(3))
	f.Fuzz(func(t *testing.T, text, word string, limit uint8) {
		if word == "" || limit == 0 || !utf8.ValidString(text) {
			t.Skip()
		}
		terms := Terms{analysis.Fold(word): {Weight: 1}}
		cut, marks := terms.Cut(text, terms.find(text), 0, int(limit))
		if !utf8.ValidString(cut) || utf8.RuneCountInString(cut) > int(limit) {
			t.Errorf("cut = %q", cut)
		}
		end := 0
		for _, m := range marks {
			if m.Start < end || m.End <= m.Start || !utf8.ValidString(cut[m.Start:m.End]) {
				t.Errorf("marks %v in %q", marks, cut)
			}
			end = m.End
		}
	})
}
