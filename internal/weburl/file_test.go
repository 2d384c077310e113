package weburl

import "testing"

func TestAFilesAddressHasOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		`SMB://Files/Team/a b/../Übersicht (1).docx#slide=2`: "smb://files/Team/%C3%9Cbersicht%20(1).docx",
		`"\\FILES\Team\100% #1.docx"`:                        "smb://files/Team/100%25%20%231.docx",
		`smb://files/Team/100% %231.docx`:                    "smb://files/Team/100%25%20%231.docx",
		`file:///srv//docs/`:                                 "file:///srv/docs/",
		`smb:///share`:                                       "",
		`smb://ann:secret@files/share`:                       "",
		`javascript://files/%0aalert(1)`:                     "",
	} {
		if got, err := CompletePage(typed); got != want || (err != nil) != (want == "") {
			t.Errorf("%s is %q, %v; want %q", typed, got, err, want)
		}
	}
	for address, want := range map[string]string{
		"smb://files/a%20b/c.doc": `\\files\a b\c.doc`, "file:///Z:/a/b.doc": `Z:\a\b.doc`, "file:///srv/a%20b.doc": "/srv/a b.doc",
	} {
		if got := LocalPath(address); got != want {
			t.Errorf("%s is %s, want %s", address, got, want)
		}
	}
}

func TestNoLinkLeadsToAFilesAddress(t *testing.T) {
	for _, page := range []string{"https://example.org/", "smb://files/share/a.html"} {
		base, _ := NewPageBase(page)
		for _, link := range []string{"file:///srv/b.html", "smb://files/share/b.html"} {
			if got, err := base.Resolve(link); err == nil {
				t.Errorf("%s links to %s", page, got)
			}
		}
	}
}
