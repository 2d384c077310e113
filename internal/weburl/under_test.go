package weburl

import "testing"

func TestAPrefixEndsAtASegmentOrASeparator(t *testing.T) {
	const site = "https://example.org"
	for prefix, paths := range map[string]map[string]bool{
		"/diary":     {"/diary": true, "/diary/": true, "/diary/may": true, "/diary?page=2": true, "/diary-2019": false, "/diary.html": false, "/dia": false},
		"/diary/":    {"/diary/may": true, "/diary": false},
		"/diary-":    {"/diary-2019": true, "/diary/": false},
		"/view?id=1": {"/view?id=1&print=1": true, "/view?id=12": false},
		"/view?id=":  {"/view?id=12": true, "/view": false},
	} {
		for path, want := range paths {
			if Under(site+path, site+prefix) != want {
				t.Errorf("%s under %s: want %t", path, prefix, want)
			}
		}
	}
}
