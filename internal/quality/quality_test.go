package quality

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"freshet/internal/page"
	"freshet/internal/testset"
)

// titled makes a page whose title is also its heading.
func titled(title, text string) page.Content {
	return page.Content{Title: title + " | River Trust", Headings: []string{title}, Text: title + "\n" + text}
}

func withPassword(c page.Content) page.Content {
	c.AsksPassword = true
	return c
}

func misread(text string, as *charmap.Charmap) page.Content {
	wrong, _ := as.NewDecoder().String(text)
	return page.Content{Text: wrong}
}

func numbered(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i)
	}
	return b.String()
}

const (
	prose   = "River otters hunt at dusk and sleep by day, usually in a hole among the roots of some old tree near water. "
	russian = "Выдра живёт на берегах рек и озёр, где она ловит рыбу в сумерках. "
	french  = "L’été, la loutre pêche près de la rivière où elle a été aperçue. "
)

func TestFaults(t *testing.T) {
	for want, pages := range map[Fault][]page.Content{
		Empty: {{}, {Title: "Otters", Text: " – \n*"}, {Text: "Loading…", NeedsJavaScript: true}},
		SoftNotFound: {
			titled("404", ""), titled("Error 404: Page Not Found", "Try the search."), {Title: "404 Not Found", Text: "nginx"},
			titled("Oops! That page can’t be found.", "It looks like nothing was found at this location.\n"+strings.Repeat(prose, 3)),
			titled("Sorry", "The page you are looking for does not exist or has been moved. Go back to the home page, or try the search box above to find it."),
			{Text: "Sorry, we couldn't find that page."}, {Title: "Not Found", Text: "The requested URL /a was not found on this server."},
			titled("Seite nicht gefunden", "Zur Startseite"), titled("Erreur 404", "Retour"), titled("Página no encontrada", ""),
			titled("Ошибка 404", "Такой страницы нет"), titled("页面不存在", "返回首页"), titled("Stránka nenalezena", ""),
			{Text: "お探しのページは見つかりませんでした。"}, {Title: "Page not found"},
		},
		LoginWall: {
			withPassword(titled("Sign in to River Trust", "Email\nPassword")), withPassword(page.Content{Text: "Name\nPassword"}),
			titled("Members", "You must be logged in to view this page."), titled("Login required", "Members may read on."),
			titled("Log in", "Please log in to continue.\nUsername\nPassword"),
			withPassword(titled("Protected: Otters", "This content is password protected. To view it please enter your password below:")),
			titled("Anmelden", "Bitte melden Sie sich an, um fortzufahren."), withPassword(titled("Вход", "Забыли пароль?")), {Text: "请先登录"},
		},
		BotChallenge: {
			{Title: "Just a moment...", Text: "Enable JavaScript and cookies to continue"}, {Title: "Just a moment...", NeedsJavaScript: true},
			titled("example.org", "Verifying you are human. This may take a few seconds.\nexample.org needs to review the security of your connection before proceeding."),
			titled("Attention Required!", "Please complete the security check to access example.org\n"+strings.Repeat(prose, 4)),
			titled("Access Denied", `You don't have permission to access "http://example.org/" on this server.`),
			titled("Вы не робот?", "Подтвердите, что запросы отправляли вы, а не робот"), {Text: "请完成安全验证"},
			{Text: "Continue", AsksCaptcha: true},
		},
		Parked: {
			titled("This domain is for sale", "Buy this domain today.\n"+strings.Repeat(prose, 3)), {Title: "example.org is for sale"},
			{Text: "This domain has expired. Is it yours? Renew it now."}, titled("Diese Domain steht zum Verkauf", ""), titled("Домен example.ru продаётся", ""),
		},
		Garbled: {
			misread(russian, charmap.Windows1252), misread(russian, charmap.Windows1251), misread(french, charmap.Windows1252),
			misread("カワウソは川や湖の近くに住んでいます。", charmap.ISO8859_1), {Text: "Âûäðà æèâ¸ò íà áåðåãàõ ðåê"},
			{Text: strings.Repeat("\ufffd\ufffdx\ufffd ", 20)}, {Text: "????? ????? ?? ??????? ???, 2021"},
		},
		Stuffed: {
			{Text: strings.Repeat("cheap watches buy cheap watches best replica watches online ", 20)},
			{Text: prose + "\n" + strings.Repeat("casino, poker, slots, bonus, jackpot, roulette, blackjack, betting, ", 30)},
			{Text: strings.Repeat("Our cheap flights are the cheap flights for cheap people. ", 12)},
			{Text: strings.Repeat("купить диплом недорого\n", 60)}, {Text: strings.Repeat("viagra ", 200)},
			{Text: strings.Repeat("便宜手表 ", 100)},
		},
	} {
		for _, c := range pages {
			if got := Check(c); got != want {
				t.Errorf("%q, %.80q: got %q, want %q", c.Title, c.Text, got, want)
			}
		}
		if want.Explain().String() == string(want) {
			t.Errorf("%s is not explained", want)
		}
	}
}

func TestGoodPagesPass(t *testing.T) {
	long := strings.Repeat(prose, 10)
	for _, c := range []page.Content{
		{Text: "Hi."}, {Text: "42"}, {Text: "猫"}, {Text: long}, {Text: "What??? Really???"},
		titled("404 Not Found", "The 404 status code indicates that the server cannot find the resource."),
		titled("404 Not Found", long), titled("Designing a better 404 page", "Say what went wrong and offer a search box."),
		titled("Why we get a 404", `Visitors see "The page you requested was not found" when a link rots.`),
		titled("Room 404", "On the fourth floor."), titled("Lost and found", "The key was not found."),
		titled("FileNotFoundException", "Signals that a file was not found."),
		titled("Login", "The login command starts a session on the system."),
		titled("Resetting a password", "If you forgot your password, ask the help desk."),
		titled("Forgot your password?", "Ask the help desk for a new one."),
		titled("Captcha", "A test that tells people from programs."),
		titled("Our captcha study", "Sites ask you to prove you are human. "+prose),
		titled("Just a moment", "A poem.\n"+prose), titled("Forbidden", "A film of 1932."),
		withPassword(titled("Otters", long)), withPassword(titled("Otters", "They swim well.\nName\nPassword")),
		titled("Mojibake", "UTF-8 read as Latin-1 turns é into Ã©, ü into Ã¼, ñ into Ã±, ö into Ã¶ and ä into Ã¤."),
		{Text: russian + french + "Þú átt þær. Çığ düştü. Người Việt ở đâu? Ääliö älä lyö! Příliš žluťoučký kůň. ½ × ¼ ±°"},
		{Text: strings.Repeat("水獭生活在河流和湖泊的附近，它们在黄昏的时候出来捕鱼。", 30)},
		{Text: numbered("getValue() - Method in class Value%d\n", 200)}, {Text: numbered("Otter %d yes yes none none\n", 200)},
		{Text: strings.Repeat("result = append(result, value); ", 100)}, {Text: strings.Repeat("0x00, 0x00, 0xff, ", 200)},
		{Text: strings.Repeat("true false false true\n", 8) + "false false true true"},
		{Text: numbered("%d, ", 500)}, {Text: strings.Repeat("┌──┬──┐ │ a │ b │ └──┴──┘\n", 30)},
	} {
		if got := Check(c); got != "" {
			t.Errorf("%q, %.80q: false alarm: %s", c.Title, c.Text, got)
		}
	}
}

func TestFalseAlarmsOnTheRelevanceCollections(t *testing.T) {
	checked, alarms := 0, 0
	for _, name := range []string{"scifact", "cranfield", "cacm", "xquad-en", "xquad-de", "xquad-ru"} {
		documents := testset.Lines[page.Content](t, "relevance", name, "corpus.jsonl")
		for _, c := range documents {
			// A few records have no text.
			if got := Check(c); got != "" && strings.TrimSpace(c.Text) != "" {
				alarms++
				t.Logf("%s: %q, %.80q: false alarm: %s", name, c.Title, c.Text, got)
			}
		}
		checked += len(documents)
	}
	t.Logf("%d false alarms in %d documents", alarms, checked)
	if 10_000*alarms > checked {
		t.Error("want at most 1 in 10,000")
	}
}

func TestSimilarity(t *testing.T) {
	long := numbered("word%d ", 200)
	for _, c := range []struct {
		a, b     string
		min, max float64
	}{
		{"", "", 1, 1}, {"Otters", "", 0, 0}, {"Otters swim.", "otters SWIM", 1, 1}, {prose, russian, 0, 0}, {long, "word1", 0, 0},
		{"Open on Sundays from ten", "Open on Mondays from ten", 0.6, 0.9},
		{long, strings.Replace(long, "word77", "otter", 1), 0.95, 0.99},
		{"水獭生活在河流和湖泊的附近", "水獭生活在河流和海洋的附近", 0.7, 0.9},
	} {
		if got := Similarity(c.a, c.b); got < c.min || got > c.max || got != Similarity(c.b, c.a) {
			t.Errorf("%.30q and %.30q: %.2f, want %v to %v", c.a, c.b, got, c.min, c.max)
		}
	}
}

func BenchmarkCheck(b *testing.B) {
	for name, c := range map[string]page.Content{"short": titled("Otters", strings.Repeat(prose, 3)), "long": titled("Otters", strings.Repeat(prose, 80))} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Check(c)
			}
		})
	}
}
