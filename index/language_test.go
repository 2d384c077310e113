package index

import (
	"strings"
	"testing"

	"freshet/internal/page"
)

func TestEachPageIsFoundInItsOwnLanguage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		var pages []page.Page
		cases := map[string]string{}
		for _, c := range []struct{ lang, text, queries string }{
			{"en", "Running connections at the Café", "runs connected cafe CAFÉ"},
			{"de", "Die Häuser an der Straße", "Haus haeuser STRASSE straßen"},
			{"fr", "Les chevaux de l’hôpital", "cheval hopital l'hôpital hôpitaux"},
			{"es", "Las canciones populares", "canción cancion"},
			{"it", "I gatti dormono", "gatto"},
			{"pt", "As informações dos livros", "informação livro"},
			{"nl", "De boeken", "boek"},
			{"sv", "Flickorna springer", "flicka"},
			{"nb", "Hestene løper", "hest loper"},
			{"da", "Pigerne synger", "pige"},
			{"fi", "Kirjastossa järvellä", "kirjasto jarvella"},
			{"hu", "A könyvekben", "könyv konyv"},
			{"ro", "Copiilor munților", "copii muntilor"},
			{"tr", "Kitapları İstanbul'da", "kitap istanbul ıstanbul"},
			{"pl", "Z żółtymi samochodami", "samochód zoltymi"},
			{"hr", "U knjigama", "knjiga"},
			{"cs", "Na zámcích a hradech s žlutými růžemi", "zámek zamek hrad ruze žlutý"},
			{"ru", "Чай с мёдом и servers", "мед мёд МЕДА server"},
			{"el", "Ο κόσμος", "ΚΟΣΜΟΣ"},
			{"ar", "المَكتبات", "مكتبة"},
			{"fa", "کیمیا", "كيميا"},
			{"hi", "लड़कियों", "लड़की"},
			{"zh", "我们在北京大学学习Linux内核", "北京 大学 京 北京大学 linux内核"},
			{"ja", "東の空にタワーが見える", "タワー ﾀﾜｰ 見える"},
			{"ko", "서울에서 만나요", "서울"},
			{"th", "ฉันชอบกินข้าว", "ข้าว"},
		} {
			pages = append(pages, doc(c.lang, "", c.text, inLang(c.lang)))
			for q := range strings.FieldsSeq(c.queries) {
				cases[q] = c.lang
			}
		}
		wantFound(t, e.version(t, pages...), cases)
	})
}

func TestInflectionsAreFoundWithoutTheirAccents(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, c := range []struct{ lang, text, query string }{
			{"es", "informaciones", "informacion"}, {"es", "comer", "comeria"}, {"fr", "utiliser", "utilisees"},
			{"fr", "première", "premiere"}, {"pt", "informação", "informacoes"}, {"it", "parlare", "parlera"},
			{"tr", "kitap", "kitaplari"}, {"pl", "wartość", "wartosci"}, {"hu", "ház", "hazbol"}, {"de", "Bücher", "buchern"},
			{"pl", "bibliotekach", "biblioteka"}, {"pl", "książkami", "ksiazki"}, {"fa", "کتاب\u200cها", "کتاب"},
		} {
			wantFound(t, e.version(t, doc(c.lang, "", c.text, inLang(c.lang))), map[string]string{c.query: c.lang})
		}
	})
}

func TestShortPageWithoutALanguageIsKnownByItsLetters(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t,
			doc("cs", "Růže", "Žlutými růžemi zdobené hrady"), doc("pl", "", "Żółtymi samochodami jeżdżą"),
			doc("hr", "", "Djeca čitaju u školama i tu su sretna"), doc("de", "", "Große Häuser"),
			doc("en", "", "The symphonies of Dvořák and Janáček"))
		wantFound(t, s, map[string]string{"hradech": "cs", "samochód": "pl", "skola": "hr", "haus": "de", "symphony": "en"})
	})
}

func TestPastedURLFindsItsPage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, doc("docs/a.html", "", "otter"), doc("b", "", "See https://example.org/docs/a.html"), doc("docs/c", "", "fish"))
		wantFound(t, s, map[string]string{"https://example.org/docs/a.html": "docs/a.html b", "otter -https://example.org/docs/": ""})
	})
}

func TestStemsOfOneLanguageDoNotReachAnother(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, doc("en", "", "a corner", inLang("en")), doc("de", "", "ein Corner", inLang("de")))
		wantFound(t, s, map[string]string{"corn": "de", "corner": "en de"})
	})
}

func TestMissingOrWrongLanguageIsMadeGood(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const german = "Die alten Häuser stehen an dem Fluss, und sie sind nicht groß."
		s := e.version(t,
			doc("none", "Eins", german), doc("wrong", "Zwei", german, inLang("en")),
			doc("ru", "", "книгами"), doc("en", "", "connections"), doc("ja", "", "これは日本語です"))
		wantFound(t, s, map[string]string{
			"haus": "none wrong", "книга": "ru", "connect": "en", "lang:de": "none", "lang:ja": "ja",
		})
	})
}

func TestChineseWordsAndPhrases(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, doc("whole", "", "北京大学很大"), doc("apart", "", "大学在北京"))
		wantFound(t, s, map[string]string{"北京大学": "whole ~apart", `"北京大学"`: "whole", "大学 -北京大学": "apart"})
		if hit := answer(t, s, Request{Query: "北京大学"}).Hits[0]; marked(hit.Snippet, hit.SnippetMarks) != "[北京大学]很大" {
			t.Errorf("hit = %+v", hit)
		}
	})
}

func TestNamesFromProgramming(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t,
			doc("p1", "", "Written in C."), doc("p2", "", "Written in C++17, mostly."), doc("p3", "", "Written in C#."),
			doc("p4", "", "Call os.path.join() here."), doc("p5", "", "Join the path of the OS."),
			doc("p6", "", "Enable mod_rewrite first."), doc("p7", "", "Rewrite this mod."))
		wantFound(t, s, map[string]string{
			"C": "p1", "c++": "p2", "C#": "p3", "os.path.join": "p4", "path.join": "p4", "os.path.join()": "p4", "join": "p4 p5",
			"mod_rewrite": "p6", "rewrite": "p6 p7", "mod_rew*": "p6 p7", "mod_zebra": "",
		})
	})
}

func TestWhatRanksFirst(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		filler := strings.Repeat("padding ", 12)
		s := e.version(t,
			doc("hamlet", "", "To be, or not to be, that is the question. "+filler),
			doc("prose", "", "It is not to be sold, or to be lent; be or be not."),
			doc("band", "The Who", "A band."), doc("asks", "", "Who has the key, and who the lock?"),
			doc("in-title", "Lynx notes", filler), doc("t", "Other notes", "lynx "+filler),
			doc("close", "", "grey heron "+filler), doc("c", "", "grey "+filler+"heron"),
			doc("typed", "", "walking"), doc("w", "", "walked"),
			doc("reference", "json — encoder and decoder", "Use json. "+filler), doc("j", "More on json and json tools", "json json json"),
			doc("pointed-at", "One", "stoat"), doc("s", "Two", "stoat"),
			doc("l", "", "links", linking(page.Link{URL: testSite + "pointed-at"}, page.Link{URL: testSite + "s", NoRank: true})))
		wantFirst(t, s, map[string]string{
			"to be or not to be": "hamlet", `"to be or not to be"`: "hamlet", "The Who": "band", "lynx": "in-title",
			"grey heron": "close", "walking": "typed", "json": "reference", "stoat": "pointed-at",
			`which bird is called "grey herons" today`: "~close",
		})
	})
}

func TestRemovedPageLeavesNoWordToSuggestInItsLinks(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		s := e.version(t, doc("a", "", "A zeppelin", linking(page.Link{URL: testSite + "b", Text: "zeppelin"})), doc("b", "", "A zebra"))
		apply(t, s, withdraw(2, "a"))
		if got, result := suggested(t, s, "ze"), answer(t, s, Request{Query: "zeppelim"}); len(got) != 1 || got[0] != "zebra" || result.Correction != "" {
			t.Errorf("suggestions %q, correction %q", got, result.Correction)
		}
	})
}

func TestAnchorTextDescribesItsTarget(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		pages := numbered(20, "p%d", "text")
		for i := range pages {
			pages[i].Links = []page.Link{{URL: pages[(i+1)%len(pages)].URL, Text: "Onward"}}
		}
		pages[0].Links = []page.Link{{URL: testSite + "p1", Text: "marmots"}, {URL: testSite + "p2", Text: "casino", NoRank: true}}
		s := e.version(t, pages...)
		wantFound(t, s, map[string]string{"marmot": "p1", "casino": "", "onward": ""})
		apply(t, s, publish(2, doc("p1", "Changed", "new text")))
		wantFound(t, s, map[string]string{"marmot changed": "p1"})
	})
}
