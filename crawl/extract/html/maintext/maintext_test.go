package maintext

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"freshet/crawl/extract/dom"
)

func read(t *testing.T, markup string, opts Options) Main {
	t.Helper()
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatal(err)
	}
	opts.Headline = dom.First(root, atom.H1)
	return Read(dom.First(root, atom.Body), opts)
}

const (
	links    = `<a href=/>Home</a> <a href=/shop>Shop</a> <a href=/about>About</a>`
	sentence = "River otters hunt at dusk, and sleep in the bank by day."
)

func TestFurnitureIsLeftOut(t *testing.T) {
	const content = "<h1>Otters</h1><p>" + sentence + "</p>"
	for name, markup := range map[string]string{
		"landmarks":     `<header>River Trust</header><nav>` + links + `</nav>` + content + `<aside>About me</aside><footer>` + strings.Repeat("Small print. ", 30),
		"main":          `<div>Sale now on</div><main><nav>` + links + `</nav>` + content + `</main><div>Small print</div>`,
		"menu":          `<div class="menu">` + links + `</div>` + content + `<div id=footer>Made by the River Trust</div>`,
		"unlinked menu": `<div class="menu">Home Shop About</div>` + content,
		"menu after":    content + `<ul id=mainNav><li>Otters<li><a href=/voles>Voles</a></ul>`,
		"wrapper":       `<div class="sidebar-layout has-nav"><div class=sidebar>About me</div><div>` + content + `</div></div>`,
		"open header":   `<header><nav>` + links + `</nav>` + content,
		"own header":    `<header><h1>Otters</h1></header><p>` + sentence,
		"site header":   `<header><h1><a href=/>River Trust</a></h1></header>` + content,
		"table layout":  `<table><tr><td>` + links + `<td>` + content + `<td>` + links + `</table>`,
		"bars":          `<center><a href=/>Home</a> | <a href=/a>About</a></center>` + content + `<p><a href=/>Home</a> | <a href=/a>About</a>`,
		"bare bar":      `<a href=/>Home</a> | <a href=/a>About</a><hr>` + content + `<hr><a href=/>Home</a> | <a href=/a>About</a>`,
		"DocBook":       `<div class=navheader><table><tr><th>Chapter 2<td><a href=a>Prev</a></table></div>` + content,
		"Sphinx":        `<div class=related>` + links + `</div><h1>Otters<a href=#otters>¶</a></h1><p>` + sentence + `<div class=related>` + links + `</div>`,
		"cookies":       content + `<div id=cookie-notice>We use cookies.</div>`,
		"share buttons": content + `<div class=post-sharing><a href=f>Facebook</a><a href=m>Mail</a></div>`,
		"reply form":    content + `<div class=comment-respond><h3>Leave a reply</h3></div>`,
		"skip link":     `<a class=skip-link href=#main>Skip to content</a>` + content,
		"hidden": content + `<p hidden>a<p aria-hidden=true>b<p style="color:red; DISPLAY : none">c</p><template>d</template>
			<span class=sr-only>e</span><select><option>f</select><button>Copy</button><script>g</script>`,
	} {
		if got := read(t, markup, Options{}).Text; got != "Otters\n"+sentence {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestShortPagesLoseTheirMenuToo(t *testing.T) {
	for _, markup := range []string{
		`<div class=menu>` + links + `</div>Hi.`,
		`<div class=menu>Home Shop About us</div><p>Hi.`,
		`<nav>Our many departments: ` + links + `</nav><p>Hi.</p><footer>` + strings.Repeat("Small print. ", 30),
		`<main>Hi.</main><footer>` + strings.Repeat("Small print. ", 300),
	} {
		if got := read(t, markup, Options{}).Text; got != "Hi." {
			t.Errorf("%.60s: %.60q", markup, got)
		}
	}
}

func TestContentIsKept(t *testing.T) {
	for markup, want := range map[string]string{
		"<pre>if a {\n\t<b>b</b>()\n}</pre><dl><dt>Holt<dd>A den</dl>":                  "if a {\nb()\n}\nHolt\nA den",
		`<table><tr class=header><th>Kind<th>Size<tr><td>Otter<td>1&nbsp;m</table>`:     "Kind Size\nOtter 1 m",
		`Fisch&shy;ot<wbr>ter<br><ruby>川<rt>かわ</rt></ruby>`:                             "Fischotter\n川",
		`<h1>Lunch</h1><div class=menu><p>Soup 4<p>Trout 12</div>`:                      "Lunch\nSoup 4\nTrout 12",
		`<h1>Index</h1><ul><li><a href=a>Ant</a><li><a href=b>Bee</a></ul>`:             "Index\nAnt\nBee",
		`<ul><li><a href=a>Ant</a><li><a href=b>Bee</a></ul>`:                           "Ant\nBee",
		`<main><nav><a href=a>Ant</a> <a href=b>Bee</a></nav></main>`:                   "Ant Bee",
		`<div><p>Text<div class=sidebar>A tip</div><aside>A note</aside></div>`:         "Text\nA tip\nA note",
		`<p>Text<section id=header-files>Headers</section>`:                             "Text\nHeaders",
		`<article><header>By Ed</header>Text<footer>Thanks</footer></article>`:          "By Ed\nText\nThanks",
		`<p>Text<div class=card><div class=card-header>Price</div>Ten</div>`:            "Text\nPrice\nTen",
		`<p>Text<div role=tabpanel hidden>Tab</div><div hidden=until-found>Fold</div>`:  "Text\nTab\nFold",
		`<div style="display:none"><h1>Shown by a script</h1></div><p>Wait`:             "Shown by a script\nWait",
		`<h3><button>Why?</button></h3><div class=accordion-body hidden>Because.</div>`: "Why?\nBecause.",
		`<h1>Compare</h1><p>Read this.<ul class=tabs><li>Linux: apt<li>Mac: brew</ul>`:  "Compare\nRead this.\nLinux: apt\nMac: brew",
	} {
		if got := read(t, markup, Options{}).Text; got != want {
			t.Errorf("%s:\n got %q\nwant %q", markup, got, want)
		}
	}
}

func paragraphs(subject string, n int) string {
	return strings.Repeat(fmt.Sprintf("<p>%s, as everyone knows, hunt at dusk, and they sleep in the bank by day, with their young.</p>", subject), n)
}

func wantWords(t *testing.T, text string, want bool, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) != want {
			t.Errorf("holds %q: %v, want %v", word, !want, want)
		}
	}
}

func TestArticleIsNarrowedToItsStory(t *testing.T) {
	main := read(t, `<div><p>Weather: rain</p></div><h1>A night out</h1><div class=story><p class=byline>By Ed</p>`+paragraphs("Otters", 4)+
		`<h2>Counting</h2>`+paragraphs("Otters", 2)+`<pre>count(holts)</pre><table><tr><td><a href=a>Wye</a><td>12</table>
		<figure><img src=a><figcaption>Photo: Ed</figcaption></figure><figure><figcaption>A holt</figcaption></figure><p><a href=/voles>Ten things you never knew about voles</a></p>
		</div><div id=comments>`+paragraphs("Trolls", 20)+`</div>`, Options{Article: true, Title: "River Trust"})
	wantWords(t, main.Text, true, "A night out", "Otters", "Counting", "count(holts)", "Wye 12", "A holt")
	wantWords(t, main.Text, false, "Weather", "By Ed", "Photo", "voles", "Trolls")
	if !slices.Equal(main.Headings, []string{"A night out", "Counting"}) {
		t.Errorf("headings %q", main.Headings)
	}
}

func TestALongerTextOnAnotherSubjectDoesNotReplaceTheStory(t *testing.T) {
	main := read(t, `<article><h1>Otters</h1>`+paragraphs("Otters", 9)+`</article><div><div><div>`+paragraphs("Voles", 40), Options{Article: true})
	wantWords(t, main.Text, true, "Otters, as")
	wantWords(t, main.Text, false, "Voles")
}

func TestAPostsTagsDoNotMakeItFurniture(t *testing.T) {
	main := read(t, `<div class="hentry topic-ads author-ed">`+paragraphs("Otters", 4)+`</div><div class=swiper>`+paragraphs("Voles", 3)+`</div>`+
		strings.Repeat("<div><b>Sale</b></div>", 300), Options{Article: true})
	wantWords(t, main.Text, true, "Otters")
}

func TestThreadsAndListingsThatClaimToBeArticlesStayWhole(t *testing.T) {
	for _, post := range []string{
		`<div class="post bg1"><div class=inner><div class=content>%s</div></div></div>`,
		`<article><div><div>%s</div></div></article>`,
		`<table class=tborder><tr><td>Member<td><div>%s</div></table>`,
		`<div class=comment><div><div>%s</div></div></div>`,
	} {
		thread := fmt.Sprintf(post+post+post, paragraphs("Otters", 9), paragraphs("Voles", 1), "<p>Herons too.")
		wantWords(t, read(t, "<div>"+thread, Options{Article: true}).Text, true, "Otters", "Voles", "Herons")
	}
}

func TestAListingThatClaimsToBeAnArticleKeepsItsTitles(t *testing.T) {
	card := `<div class=card><h2><a href=/p>Herons seen at the old mill again</a></h2>` + paragraphs("Voles", 2) + `</div>`
	wantWords(t, read(t, strings.Repeat(card, 5), Options{Article: true}).Text, true, "Herons", "Voles")
	story := `<div class=story>` + paragraphs("Otters", 9) + `</div><div class=more><div>` + strings.Repeat(card, 3)
	wantWords(t, read(t, story, Options{Article: true}).Text, false, "Herons")
}

func TestShortLinesThatIntroduceCodeOrATableStay(t *testing.T) {
	main := read(t, `<div>`+paragraphs("Otters", 9)+`<div><h2>Building</h2><p>Run it.<pre>make</pre></div>
		<div><h2>Sizes</h2><table><tr><td>Wye<td>12</table></div>`+paragraphs("Otters", 2), Options{Article: true})
	wantWords(t, main.Text, true, "Building", "Run it.", "make", "Sizes", "Wye")
}

func TestCommentsLeaveAPostButNotAThread(t *testing.T) {
	for _, name := range []string{"comments", "kommentare"} {
		comments := `<div id=` + name + `>` + paragraphs("Trolls", 20) + `</div>`
		for _, length := range []int{1, 5} {
			text := read(t, `<div>`+paragraphs("Otters", length)+`</div>`+comments, Options{Article: true}).Text
			wantWords(t, text, true, "Otters")
			wantWords(t, text, false, "Trolls")
		}
		wantWords(t, read(t, `<h1>Help</h1>`+comments, Options{Article: true}).Text, true, "Trolls")
	}
}

func TestUnquotableSpans(t *testing.T) {
	main := read(t, `<p>Café <span data-nosnippet=false>secret <b>one</b></span> open</p><section data-nosnippet><h2>Two</h2>three</section>`, Options{})
	var got []string
	for _, span := range main.Unquotable {
		got = append(got, main.Text[span.Start:span.End])
	}
	if !slices.Equal(got, []string{"secret one", "Two\nthree"}) || len(main.Headings) > 0 {
		t.Errorf("unquotable %q, headings %q", got, main.Headings)
	}
	main = read(t, `<div data-nosnippet><main>`+paragraphs("Otters", 5), Options{Article: true})
	if len(main.Unquotable) != 1 || main.Unquotable[0].End-main.Unquotable[0].Start != len(main.Text) {
		t.Errorf("an attribute above the main part gives %v", main.Unquotable)
	}
}

func TestAsksPassword(t *testing.T) {
	const form = `<form><input type=PASSWORD></form>`
	if !read(t, form, Options{}).AsksPassword || read(t, `<nav>`+form+`</nav><p>Text`, Options{}).AsksPassword {
		t.Error("only a password field in the main part counts")
	}
}
