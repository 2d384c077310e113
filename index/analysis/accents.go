package analysis

import "strings"

// Stemmers know many endings only by their accents. So that comeria finds comer as
// comería does, a word is also stemmed with the accents that its ending would usually have.
var accents = map[string]func(form string) string{
	"fr": accentRestorer(`issèrent èrent ières ière ités ité ées ée iés ié îmes îtes âmes âtes`),
	"es": accentRestorer(`aríamos eríamos iríamos ábamos íamos ación ución logías logía
		arán erán irán arás erás irás ará erá irá aré eré iré áis éis ías ían ía ió`),
	"pt": accentRestorer(`ções ção ões ão ães éis óis ês`),
	"it": accentRestorer(`erà irà erò irò ità`),
	"ro": accentRestorer(`ităţile ităţii ităţi aţiune ească ează ăm aţi eţi iţi eşte eşti ări`),
	"hu": accentRestorer(`ból ből ról ről tól től nál nél ért ként höz ök ön ünk ük ját jét ák ék át ét`),
	"pl": accentRestorer(`ością ości ość ających ający ająca ające ują ają ję ać ić eć yć ąć
		ały ała ało ał iły iła iło ił yły yła yło ył ów eń ań`),
	"tr": turkishAccents,
}

// accentRestorer returns a function that puts the accents back on a form's ending, if it is one of those listed.
func accentRestorer(endings string) func(form string) string {
	accented := strings.Fields(endings)
	plain := make([]string, len(accented))
	for i, ending := range accented {
		plain[i] = Fold(ending)
	}
	return func(form string) string {
		for i, ending := range plain {
			if start, ok := strings.CutSuffix(form, ending); ok {
				return start + accented[i]
			}
		}
		return form
	}
}

// turkishAccents restores what vowel harmony implies, and the soft g between vowels.
func turkishAccents(form string) string {
	const vowels = "aeıiou"
	word := []rune(form)
	var vowel rune
	for i, r := range word {
		switch {
		case r == 'i' && (vowel == 'a' || vowel == 'ı'):
			word[i] = 'ı'
		case r == 'g' && i > 0 && word[i-1] == vowel:
			word[i] = 'ğ'
		case r == 's' && i > 3 && word[i-2] == 'm' && strings.ContainsRune("ıiu", word[i-1]):
			word[i] = 'ş'
		}
		if strings.ContainsRune(vowels, word[i]) {
			vowel = word[i]
		}
	}
	return string(word)
}
