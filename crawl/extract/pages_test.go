package extract

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func readAs(t *testing.T, contentType, markup string) Document {
	t.Helper()
	return mustRead(t, Input{URL: "https://www.fluss.example/seite", Header: http.Header{"Content-Type": {contentType + "; charset=utf-8"}}, Body: []byte(markup)})
}

func TestStreamedContentIsPutInItsPlace(t *testing.T) {
	const script = `<script>$RC("B:0","S:0")</script>`
	for markup, want := range map[string]string{
		`<main><h1>Tides</h1><!--$?--><template id="B:0"></template><p>One moment<!--$--><b>more</b><!--/$--></p><!--/$--><p>End</main><div hidden id="S:0"><p>Neap</div>`:           "Tides\nNeap\nEnd",
		`<main><!--$?--><template id="B:0"></template>…<!--/$--></main><div hidden id="S:0">A <template id="P:a"></template> C</div><div hidden id="S:a">B</div>`:                    "A B C",
		`<main><table><tbody><template id="P:1"></template></tbody></table></main><table hidden><tbody id="S:1"><tr><td>Wye<td>12</tbody></table>`:                                   "Wye 12",
		`<main><template id="B:0"></template><p>Loading...</p></main><div hidden id="S:0">Neap</div>`:                                                                                "Neap",
		`<nav>Menu</nav><main>Loading...</main><div hidden id="S:0">Neap</div><div hidden id="other">Secret</div>`:                                                                   "Neap",
		`<div hidden id="S:0">Neap <template id="B:0"></template></div><div hidden id="S:1"><template id="P:2"></template></div><div hidden id="S:2"><template id="P:1"></template>`: "Neap",
	} {
		if doc := readAs(t, "text/html", markup+script); doc.Text != want || doc.NeedsJavaScript {
			t.Errorf("%s:\n got %q, want %q", markup, doc.Text, want)
		}
	}
}

func TestXHTMLMayCloseAnyElementInItsStartTag(t *testing.T) {
	doc := readAs(t, "application/xhtml+xml", `<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="x.js"/>
		<script><![CDATA[ if (a < b) write("<p/>") ]]></script></head><body><h1>Tides</h1><div hidden=""/><textarea/><p>Neap<br/><![CDATA[a <b> c]]></p></body></html>`)
	if doc.Title != "Tides" || doc.Text != "Tides\nNeap\na <b> c" {
		t.Errorf("%q: %q", doc.Title, doc.Text)
	}
}

// In these pages a word that begins with JA must be in the text, and one with NEIN must not.
var untidyPages = map[string]struct{ date, markup string }{
	"table layout": {"2009-03-04", `<title>SV Mühlbach - Saisonbericht JAtitel</title><table><tr><td colspan=3><font size=5>NEINverein seit 1952</font>
		<tr><td><a href=a.htm>NEINstart</a><br><a href=b.htm>Termine</a><br>Heute ist ein guter Tag zum Rudern, NEINspruch des Tages
		<td><b>Saisonbericht JAtitel</b><br><i>von Eva Roth, 04.03.09</i><br><br>JAanfang ¶<br><br>¶<table><tr><td>JAplatz<td>12<tr><td>Zweiter<td>9</table>¶ JAende<br>
		<a href=#top>nach oben</a><td>NEINtermine<br>12.05.2009 Anrudern<br>13.06.2009 Regatta<br>01.07.2009 Sommerfest
		<tr><td colspan=3>NEINwebmaster | <a href=i.htm>Impressum</a></table>`},
	"unnamed boxes": {"", `<title>Unser Bootshaus JAtitel | SV</title><div id=a><div id=b>NEINslogan: Rudern für Jung und Alt am schönen Mühlbach</div>
		<div id=c><div id=d><h2>Unser Bootshaus JAtitel</h2><p>JAanfang ¶<p>¶<ul><li>JAliste<li>Zweier</ul><p>¶<p>JAende.</div>
		<div id=e><h3>Aktuelles</h3><p>NEINneu ¶ <a href=/n>mehr</a></div></div><div id=f>NEINanschrift, Am Wehr 1, 12345 Mühlbach, Telefon 0123 4567</div></div>`},
	"old blog": {"2011-10-05", `<title>Flussblog » JAtitel am Wehr</title><div id=page><h1><a href=/>NEINblog</a></h1><div id=content><div class=post>
		<h2>JAtitel am Wehr</h2><small>5. Oktober 2011 von Eva</small><div class=entry><p>JAanfang ¶<div class=wp-caption><img><p class=wp-caption-text>JAbild</div><p>¶ JAende
		<p>Schlagwörter: <a href=/t>NEINtag</a><h3>Ähnliche Beiträge:</h3><ul><li><a href=/1>NEINähnlich</a></ul>
		<p>Dieser Beitrag wurde am 5. Oktober 2011 unter NEINrubrik abgelegt.</div></div>
		<h3>2 Antworten zu „NEINantworten“</h3><ol><li>Al sagt: 7. Oktober 2011<p>NEINkommentar ¶ ¶ ¶<li><p>¶ ¶</ol><h3>Hinterlasse eine Antwort</h3>
		<form><input name=a> NEINname</form></div></div>`},
	"split story": {"2020-02-29", `<title>JAtitel steigt - Bote</title><div class=top>Heute: 1. März 2020</div><div class=kopf-artikel><h1>JAtitel steigt</h1><p>JAvorspann ¶</div>
		<main><p>Aktualisiert am 02.03.2020 | Erstellt am 29.02.2020<div class=row><div class=text><p>JAanfang ¶<p>¶<p>¶<p>¶<p>¶</div></div><div class=row>Anzeige</div>
		<div class=row><figure><img><figcaption>JAbild vom Wehr <span class=credit>NEINdpa</span></figcaption></figure><div class=text><h2>JAfolgen</h2><p>¶ JAende</div></div>
		<div class=box><p>Das könnte Sie auch interessieren<p>NEINteaser ¶</div><div class=autorenbox><p>NEINautor ¶</div>
		<div class=row><a href=/x><h3>NEINandere Geschichte vom Fluss</h3><p>¶</a></div></main>`},
	"long small print": {"", `<title>JAtitel</title><main><div><h1>JAtitel</h1><p>JAanfang ¶</div><aside><h3>Kontakt</h3><p>NEINkontakt, Am Wehr 1 <a href=/k>Mail</a></aside>
		<div id=cookie-modal><p>NEINkeks ¶ ¶ ¶ ¶ ¶ ¶ ¶ ¶ ¶ ¶ ¶ ¶</div></main>`},
	"command": {"", `<title>Befehle</title><h1>Befehle</h1><p>¶<dl><dt>print<dd>JAdruckt</dl><h2>Top</h2><div>JAoben ¶</div><p><code>share</code><ul><li><a href=a>print</a></ul>`},
	"index":   {"", `<title>Register</title><div><div><h1>Register</h1><p>¶ ¶</div><div><ul>` + strings.Repeat("<li><a href=a>JAeintrag im Register</a>", 50)},
	"shop": {"", `<title>Kanu JAtitel kaufen</title><meta property=og:type content=product><div class=leiste>NEINversand ab 50 Euro frei</div><div class=produkt>
		<div class=oben><h1>Kanu JAtitel</h1><div>JApreis 499 €</div></div><div class=reiter><div><p>JAanfang ¶<p>¶</div><div><table><tr><td>JAlänge<td>4 m</table></div></div>
		<div class=crossselling><h3>Kunden kauften auch</h3><a href=/p>NEINpaddel</a></div></div>
		<div class=unten><p>Diese Website verwendet Cookies, NEINkeks.<p>NEINmwst <a href=/agb>AGB</a></div>`},
	"page builder": {"2016-10-03", `<title>Sieg JAtitel</title><div><h1>Sieg JAtitel</h1><p>03.10.2016<div class=ce><p>JAanfang ¶<p>¶<p>¶<p>¶</div>
		<div class=ce><h2>JAzwischen</h2></div><div class=ce><p>Es spielten: JAmüller</div><div class=tabelle><table><tr><td>JAtore<td>3</table></div></div>`},
	"an author's boxes": {"2019-06-01", `<title>Suppe JAtitel</title><article><h1>Suppe JAtitel</h1><div class=meta>01.06.2019<p>JAlead ¶ ¶</div>
		<div class=entry-content><p>JAanfang ¶<p>¶<p>¶<p>¶<p>¶</p><div class=slideshow><figure><img><figcaption>JAbild</figcaption></figure></div>
		<div class=tipp>JAtipp: dazu schmeckt uns <a href=/b>frisches Brot</a></div><div>Guten JAappetit.</div><div><a href=/a>NEINweiter</a></div></div></article>`},
	"loose lines": {"2009-09-09", `<title>Gedicht JAtitel</title><div><h1>Gedicht JAtitel</h1>09.09.2009<br>JAvorher<p>Nur ein JAsatz.</p>
		<div>JAanfang ¶<br>¶<br>¶</div>JAnachher<br><b>JAfett</b><center>JAmitte</center></div>`},
	"product in tabs": {"", `<title>Sencha JAtitel</title><h1>Sencha JAtitel</h1><p>¶<form><input name=qty>JApreis 4 €</form><div class=tab-menu>
		<div><a href=#a>Beschreibung</a><a href=#b>Bewertungen</a><a href=#c>Hersteller</a></div><p>JAanfang ¶</p><div class=review--entry>Von Eva am 03.04.2019</div></div>`},
	"blog's front page": {"", `<title>Flussblog</title><div><div class=post><h2><a href=/1>Eins</a></h2><p>JAeins ¶</div>
		<div class=post><h2><a href=/2>Zwei</a></h2><p>JAzwei ¶<p>¶<p>¶<p>¶<p>¶<p>¶</div><div class=post><h2><a href=/3>Drei</a></h2><p>JAdrei ¶</div></div>`},
	"press release": {"2018-06-12", `<title>JAtitel</title><h1>JAtitel</h1><p>Mühlbach, 12. Juni 2018 – Am 3. Mai 2018 JAanfang ¶<p>¶<h2>Kommentare</h2><p>¶ JAende
		<p>Mehr dazu steht in diesen Berichten, die wir gern empfehlen:<ul><li><a href=/b>JAbericht</a></ul><ul><li><a href=https://amt.example/>JAquelle</a></ul>`},
}

func TestUntidyPages(t *testing.T) {
	for name, page := range untidyPages {
		markup := page.markup
		for i := 1; strings.Contains(markup, "¶"); i++ {
			markup = strings.Replace(markup, "¶", "Die Otter jagen in der Dämmerung, und am Tag schlafen sie mit ihren Jungen im Ufer"+strings.Repeat(", ganz still", i)+".", 1)
		}
		doc := readAs(t, "text/html", markup)
		for _, word := range token.FindAllString(markup, -1) {
			if has := strings.Contains(doc.Text, word); strings.HasPrefix(word, "JA") && !has || strings.HasPrefix(word, "NEIN") && has {
				t.Errorf("%s: has %s: %v", name, word, has)
			}
		}
		if name == "command" && !strings.HasSuffix(doc.Text, "share\nprint") {
			t.Errorf("names of commands are taken for buttons: %q", doc.Text)
		}
		if got := strings.TrimPrefix(doc.Published.Format(time.DateOnly), "0001-01-01"); got != page.date {
			t.Errorf("%s: published %q, want %q", name, got, page.date)
		}
	}
}
