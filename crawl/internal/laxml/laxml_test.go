package laxml

import (
	"errors"
	"strings"
	"testing"

	"freshet/crawl/internal/decode"
)

func render(text string) (string, error) {
	root, ok := Root(text)
	if !ok {
		return "", nil
	}
	var out strings.Builder
	root.WriteHTML(&out)
	return out.String(), root.Err()
}

var repairs = map[string]string{
	`<a>R&D &eacute; &copy=1</a>`:      `<a>R&amp;D é &amp;copy=1</a>`,
	`<a>1 < 2 ]]> 3</a>`:               `<a>1 &lt; 2 ]]&gt; 3</a>`,
	"<a>\x01b&#27;c</a>":               `<a> b c</a>`,
	`<A x=1><b>c<br>d</i></a><after/>`: `<a x="1"><b>c<br>d</b></a>`,
	`<?xml version="1.1"?><a/>`:        `<a></a>`,
}

func TestRepairs(t *testing.T) {
	for text, want := range repairs {
		if got, err := render(text); got != want || err != nil {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for text, want := range map[string]error{
		"<a>" + strings.Repeat("</b>", 2*maxRepairs): errBroken,
		"<a><b>":                          ErrCutShort,
		"<a><![CDATA[b":                   ErrCutShort,
		strings.Repeat("<a>", MaxDepth+1): ErrTooDeep,
		"<a>" + strings.Repeat("< ", 2*maxRepairs): errBroken,
	} {
		if _, err := render(text); !errors.Is(err, want) {
			t.Errorf("%.20q: %v, want %v", text, err, want)
		}
	}
}

func TestOverlongTagIsText(t *testing.T) {
	got, err := render("<a><b " + strings.Repeat("c ", maxTagBytes) + "/><d/></a>")
	if err != nil || !strings.HasPrefix(got, "<a>&lt;b c") || !strings.HasSuffix(got, "<d></d></a>") {
		t.Errorf("got %.20q, %v", got, err)
	}
}

func TestNamespacesEndWithTheirElement(t *testing.T) {
	root, _ := Root(`<r xmlns="one"><a xmlns="two" xmlns:p="three"><x/></a><b/><p:c/></r>`)
	var spaces []string
	for e := range root.Children() {
		spaces = append(spaces, e.Space)
	}
	if got := strings.Join(spaces, " "); got != "two one p" {
		t.Errorf("namespaces: %s", got)
	}
}

func FuzzRead(f *testing.F) {
	for text := range repairs {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if got, _ := render(decode.Text(body, "")); len(got) > 20*len(body) {
			t.Errorf("%d bytes grew to %d", len(body), len(got))
		}
	})
}
