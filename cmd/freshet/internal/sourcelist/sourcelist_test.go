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

func TestReadRefusesOtherFiles(t *testing.T) {
	for file, want := range map[string]string{
		"PK\x03\x04\x14\x00\x00x":        "save it as CSV",
		"<rss><channel></channel></rss>": "not OPML",
		"# nothing yet\n":                "no address",
	} {
		if _, err := Read([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Read(%q): %v; want %q", file, err, want)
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
