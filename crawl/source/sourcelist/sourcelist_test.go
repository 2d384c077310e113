package sourcelist

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"freshet/internal/weburl"
)

// summary lists the addresses, feeds with a star, and then the lines skipped.
func summary(l List) string {
	var parts []string
	for _, e := range l.Entries {
		address := strings.TrimPrefix(e.URL, "https://")
		if e.Feed {
			address += "*"
		}
		parts = append(parts, address)
	}
	for _, s := range l.Skipped {
		parts = append(parts, fmt.Sprint("!", s.Line))
	}
	return strings.Join(parts, " ")
}

var cases = []struct{ name, file, want string }{
	{"list", "# mine\n\nhttps://a.example\n b.example/blog/  # new\nhttps://A.example/\n", "a.example/ b.example/blog/"},
	{"title and heading", "My Node.js blogs\n=====\nURL\nwww.a.example\nmisc\n", "www.a.example/ !1 !5"},
	{"bullets", "- [Ann](https://a.example/x)\n2. b.example\n* Cy: <https://c.example/A_(b)>,\n", "a.example/x b.example/ c.example/A_(b)"},
	{"commas in addresses", "https://a.example/0,1,2.html\nhttps://b.example/m?at=1,2;3\n", "a.example/0,1,2.html b.example/m?at=1,2;3"},
	{"one line", "a.example, b.example,https://c.example", "a.example/ b.example/ c.example/"},
	{"unusable lines", "ftp://a.example\nann@b.example\n12.5\nhttps://\nhttps://c.example/my page.html\nlocalhost:81\n", "http://localhost:81/ !1 !2 !3 !4 !5"},
	{"header", "name,url,notes\n\"Lee, Ann\",a.example,\"see\nhttps://x.example\"\nBo,,https://y.example\nCy,c.example,\n", "a.example/ c.example/ !4"},
	{"title rows", "Our ring;;\nAs of 1.2.2026;;\n;;\nName;Web site;Mail\nAnn, B;https://a.example/a,b;ann@a.example\n", "a.example/a,b"},
	{"feed column", "Site\tRSS feed\na.example\ta.example/rss\nb.example\tn/a\n", "a.example/rss* b.example/"},
	{"blog names", "Blog,Link\nAnn,a.example\nBo,b.example\n", "a.example/ b.example/"},
	{"no header", "https://a.example/feed,Ann\nhttps://b.example/,Bo\n", "a.example/feed b.example/"},
	{"unknown header", "Jméno;Stránky\nAnn.B;https://a.example\n", "a.example/ !1"},
	{"named delimiter", "sep=;\nurl;n\na.example;1\n", "a.example/"},
	{"stray quote", "name,url\n\"Ann,https://a.example\nBo \"B\",https://b.example\n", "a.example/ b.example/"},
	{"shifted row", "name,url\nLee, Ann,https://a.example\nBo,https://b.example\n", "a.example/ b.example/"},
	{"padding", "name,url\nAnn\x00\x00,a.example\x00\n", "a.example/"},
	{"names after paths", "https://a.example/blog/ann,Ann\nhttps://b.example/wiki/Paris,Bo\n", "a.example/blog/ann b.example/wiki/Paris"},
	{"commas in remarks", "https://a.example/ Ann, the baker\nSee https://b.example. Bo, a friend\n", "a.example/ b.example/"},
	{"space in a host", "https://exa mple.org/\nhttps://a.example, b.example/x\n", "a.example/ b.example/x !1"},
	{"remarks in cells", "name;url\nA;https://a.example/ (new)\nB;https://b.example/x;v=1\nC;https://c.example/a b.pdf\n", "a.example/ c.example/a%20b.pdf !3"},
	{"formula", "url,n\n\"=HYPERLINK(\"\"https://a.example\"\",\"\"A\"\")\",1\n", "a.example/"},
	{"markdown table", "| name | url |\n|---|---|\n| Ann | https://a.example |\n", "a.example/"},
	{"markdown table of links", "| Blog | About |\n|:-|-:|\n| [Ann](https://a.example/A_(b) \"Hi\") | cakes |\n| **[b.example/old](https://b.example/)** | ![x](https://i.example/x.png) |\n", "a.example/A_(b) b.example/"},
	{"markdown links", "- [www.old.example](https://a.example/Shared Documents/) #1\n- [![b](https://i.example/b.svg)](https://b.example)\n", "a.example/Shared%20Documents/ b.example/"},
	{"JSON on one line", `["https://a.example/x","https:\/\/b.example\/",3]`, "a.example/x b.example/ !1"},
	{"JSON objects", "[\n{\"site\": \"a.example\",\n\"feed_url\": \"a.example/rss\"},\n{\"name\": \"Bo\"}\n]\n", "a.example/rss* !4"},
	{"pasted JSON", "// ours\n```json\n[\"a.example\", 3]\n```\n", "a.example/ !3"},
	{"JSON Lines", "{\"url\": \"a.example\"}\n{\"url\": \"b.example\"}\n", "a.example/ b.example/"},
	{"space in a path", "https://a.example/Shared Documents/\nhttps://b.example/Shared Documents\n\"https://c.example/my own files/\"\nhttps://d.example/blog Di\nhttps://e.example/Blog - Ed\n", "d.example/blog e.example/Blog !1 !2 !3"},
	{"space in a cell", "name,url\nHR,https://a.example/Shared Documents/\n", "a.example/Shared%20Documents/"},
	{"escaped ampersands", "https://a.example/?a=1&amp;b=2\nhttps://b.example/?a=1&#038;b=2\n", "a.example/?a=1&b=2 b.example/?a=1&b=2"},
	{"number signs", "#,Name,URL\n1,Ann,a.example\n#2,Bo,b.example\n", "a.example/ b.example/"},
	{"names with #", "name,url\n#1 blog,https://a.example\n# gone,https://b.example\n#news,https://c.example\n", "a.example/ !4"},
	{"ranks in a list", "#1 blog https://a.example\n#1password.example\n#https://b.example\n", "a.example/"},
	{"OPML", `<?xml version="1.0"?><opml><head><title/></head><body>
		<outline text="R&D"><outline text="The "best" <blog>" XMLURL="https://a.example/?a=1&copy=2&amp;b">
		<outline htmlUrl='b.example'/>
		<!-- <outline xmlUrl="https://old.example"/> -->
		<outline type="rss" text="Lost"/>
		<outline xmlUrl="feed://c.example/rss" htmlUrl="https://c.example"/></outline>
		<outline xmlUrl="https://cut`, "a.example/?a=1&copy=2&b* b.example/ c.example/rss* !5 !7"},
}

func TestReadHoweverSaved(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for _, c := range cases {
		crlf := strings.ReplaceAll(c.file, "\n", "\r\n")
		wide, _ := utf16.String(crlf)
		for how, file := range map[string]string{"plain": c.file, "BOM": "\ufeff" + crlf, "UTF-16": wide, "CR": strings.ReplaceAll(c.file, "\n", "\r")} {
			if list, err := Read([]byte(file)); summary(list) != c.want {
				t.Errorf("%s, %s: got %q, %v; want %q", c.name, how, summary(list), err, c.want)
			}
		}
	}
}

func TestOPMLIsReadInTheEncodingThatItDeclares(t *testing.T) {
	list, err := Read([]byte(`<?xml version="1.0" encoding="ISO-8859-1"?><opml><outline xmlUrl="https://a.example/caf` + "\xe9" + `"/></opml>`))
	if got := summary(list); got != "a.example/caf%C3%A9*" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestReadRefusesOtherFiles(t *testing.T) {
	for file, want := range map[string]string{
		"PK\x03\x04\x14\x00\x00x":                       "save it as CSV",
		"<rss><channel></channel></rss>":                "not OPML",
		"name,url\nCaf\xe9,https://a.example/caf\xe9\n": "line 2: it is not UTF-8",
		"PK\x03\x04\x14\x00\xe9":                        "save it as CSV",
		"[\"https://a.example\"":                        "not valid JSON",
		"['https://a.example', 'https://b.example']":    "not valid JSON",
		"# nothing yet\n":                               "no address",
	} {
		if _, err := Read([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Read(%q): %v; want %q", file, err, want)
		}
	}
}

func TestAPasswordInAListIsRefusedAndNotRepeated(t *testing.T) {
	for _, file := range []string{
		"https://ann:sesame@a.example/feed", "name,url\nAnn,https://ann:sesame@a.example/", `["https://ann:sesame@a.example/"]`,
		`<opml><outline xmlUrl="https://ann:sesame@a.example/"/></opml>`,
	} {
		urls, skipped, _ := URLs("f", []byte(file))
		if said := strings.Join(skipped, ""); len(urls) > 0 || !strings.Contains(said, "user name or password") || strings.Contains(said, "sesame") {
			t.Errorf("%s: %q, %q", file, urls, skipped)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, c := range cases {
		f.Add([]byte(c.file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		list, _ := Read(data)
		for _, e := range list.Entries {
			if normal, _ := weburl.Normalize(e.URL); normal != e.URL || e.Line < 1 {
				t.Errorf("bad entry %+v", e)
			}
		}
	})
}
