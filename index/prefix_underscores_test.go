package index

import (
	"testing"

	"freshet/internal/page"
)

func TestAnUnfinishedWordKeepsItsUnderscores(t *testing.T) {
	builtAndFresh(t, []page.Page{
		outlined("model", "Data model", ":object.__init__ object.__init__(self)\nSets up an object."),
		outlined("types", "Types", ":types.init types.init()\nLoads the table."),
		outlined("files", "Files", ":ini INI\nA format of settings."),
	}, func(t *testing.T, v *Version) {
		for q, want := range map[string]string{"__ini": "model", "__init": "model", "ini": "files", "init ": "types"} {
			if got := hitNames(answer(t, v, Request{Query: q, Prefix: true})); len(got) == 0 || got[0] != want {
				t.Errorf("%q finds %q, want %q first", q, got, want)
			}
		}
	})
}
