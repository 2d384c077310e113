package weburl

import "testing"

func TestARouteHasOneSpelling(t *testing.T) {
	for raw, want := range map[string]string{
		"/docs/":                     "",
		"/docs/#install":             "",
		"#/":                         "",
		"#!":                         "",
		"#!/":                        "",
		"#/#install":                 "",
		"#/guide/start":              "#/guide/start",
		" ../#!/guide#install ":      "#!/guide",
		"#!guide":                    "#!guide",
		"#/vydra říční":              "#/vydra%20%C5%99%C3%AD%C4%8Dn%C3%AD",
		"#/%7euser%2fa":              "#/~user%2Fa",
		"#/item?id=5&utm_source=x":   "#/item?id=5",
		"#/?page=2":                  "#/?page=2",
		"#/a?next=/b?c&q=<\"otter>s": "#/a?next=/b?c&q=%3C%22otter%3Es",
	} {
		if got := Route(raw); got != want || Route(got) != got {
			t.Errorf("Route(%q) = %q, and then %q; want %q", raw, got, Route(got), want)
		}
	}
}

func TestARouteLiesInTheFolderOfItsDocument(t *testing.T) {
	const page = "https://example.org/docs/app#/guide/start"
	if got := Folder(page); got != "https://example.org/docs/" {
		t.Errorf("its folder is %s", got)
	}
	for prefix, want := range map[string]bool{"/docs/app": true, "/docs/app#/guide": true, "/docs/app#/gui": false, "/docs/app/": false} {
		if Under(page, "https://example.org"+prefix) != want {
			t.Errorf("under %s: want %t", prefix, want)
		}
	}
}

func TestASectionsLinkKeepsItsPagesRoute(t *testing.T) {
	for _, c := range []struct{ page, anchor, want string }{
		{"/a", "two words", "/a#two%20words"},
		{"/a", "#odd", "/a#%23odd"},
		{"/#/a", "#/?id=čaj", "/#/a?id=%C4%8Daj"},
		{"/#/a?v=2", "#/?id=b", "/#/a?v=2&id=b"},
		{"/", "#/?id=b", "/#/?id=b"},
		{"/#/a", "#/#b", "/#/a#b"},
		{"/", "#!/#b", "/#!/#b"},
		{"/#/a", "b", "/#/a#b"},
	} {
		if got := WithAnchor(c.page, c.anchor); got != c.want {
			t.Errorf("WithAnchor(%q, %q) = %q, want %q", c.page, c.anchor, got, c.want)
		}
	}
}
