package decode

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

func TestOrderOfEvidence(t *testing.T) {
	padding := "<!--" + strings.Repeat(" ", 2000) + "-->"
	for name, c := range map[string]struct{ body, contentType, want string }{
		"mark over header":           {"\xef\xbb\xbfé", "text/html; charset=koi8-r", "é"},
		"UTF-16":                     {"\xfe\xff\x00\xe9", "", "é"},
		"header over meta":           {"<meta charset=koi8-r>\xe6", `text/html;Charset="windows-1251"`, "ж"},
		"unknown label":              {"<meta charset=koi8-r>\xd6", "text/html; charset=none", "ж"},
		"meta":                       {"<meta http-equiv=content-type content='text/html; charset=iso-8859-2'>\xb9", "", "š"},
		"XML declaration":            {`<?xml version="1.0" encoding="koi8-r"?>` + "\xd6", "text/xml", "ж"},
		"UTF-8 that declares UTF-16": {`<?xml version="1.0" encoding="utf-16"?>é`, "text/xml", "é"},
		"late UTF-8":                 {padding + "é", "text/html", "é"},
		"Latin-1 is 1252":            {"\x80", "text/html; charset=iso-8859-1", "€"},
		"one stray byte":             {"déjà vu \xc3", "", "déjà vu \ufffd"},
	} {
		if got := Text([]byte(c.body), c.contentType); !strings.HasSuffix(got, c.want) || strings.HasPrefix(got, "\ufeff") {
			t.Errorf("%s: got %q, want %q", name, strings.TrimPrefix(got, padding), c.want)
		}
	}
}

func TestDetection(t *testing.T) {
	for text, labels := range map[string]string{
		"Die Bären wären über den Fluß gegangen, hätte es nicht geregnet – „schön“ war’s.":     "windows-1252",
		"L’été, la loutre pêche près de la rivière où elle a été aperçue.":                     "windows-1252",
		"Vydra říční žije u čistých řek a loví především ryby, které snáší na břeh.":           "windows-1250 iso-8859-2",
		"Wydra żyje nad rzekami i jeziorami, gdzie łowi ryby, głównie o świcie, są też ślady.": "windows-1250 iso-8859-2",
		"Выдра живёт на берегах рек и озёр, где она ловит рыбу в сумерках и строит свои норы.": "windows-1251 koi8-r",
		"Η βίδρα ζει στις όχθες των ποταμών και των λιμνών, όπου κυνηγά ψάρια το σούρουπο.":    "iso-8859-7",
		"カワウソは川や湖の近くに住んでいて、夕暮れになると魚を捕まえて食べます。":                                                 "shift_jis euc-jp",
		"水獭生活在河流和湖泊的附近，它们在黄昏的时候出来捕鱼，白天在自己的洞里休息。":                                               "gb18030",
		"水獺生活在河流和湖泊的附近，牠們在黃昏的時候出來捕魚，白天在自己的洞裡休息。":                                               "big5",
		"수달은 강과 호수 근처에 살고 있으며 해가 질 무렵에 물고기를 잡아서 먹는다.":                                          "euc-kr",
	} {
		for label := range strings.FieldsSeq(labels) {
			enc, _ := charset.Lookup(label)
			body, err := enc.NewEncoder().Bytes([]byte(text))
			if got := Text(body, "text/plain"); err != nil || got != text {
				t.Errorf("%s: got %q, %v", label, got, err)
			}
		}
	}
}

func FuzzResultIsUTF8(f *testing.F) {
	f.Add([]byte("<meta charset=shift_jis>\x83J\x83"), "text/html; charset='")
	f.Fuzz(func(t *testing.T, body []byte, contentType string) {
		if got := Text(body, contentType); !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	})
}
