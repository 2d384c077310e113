package maintext

import (
	"strings"
	"unicode"

	"freshet/crawl/extract/dom"
)

// The stock phrases of clutter, in English, German, French, Spanish, Italian, Dutch, Polish, Czech and Russian.
// They are compared in lower case and without punctuation, and 0 stands for any number.

// A phrase is what the wording of a line says that it is.
type phrase int

const (
	noPhrase phrase = iota
	notice          // clutter by itself
	label           // the title of a box of clutter
	topic           // such a title, unless a text on that subject follows
	replies         // the title of the comments
)

const (
	maxLabel  = 90
	maxNotice = 450
)

func list(phrases string) (all []string) {
	for p := range strings.SplitSeq(phrases, ",") {
		all = append(all, strings.TrimSpace(p))
	}
	return all
}

func set(phrases string) map[string]bool {
	all := map[string]bool{}
	for _, p := range list(phrases) {
		all[p] = true
	}
	return all
}

var readMore = set(`read more, continue reading, more, weiterlesen, weiter lesen, mehr, mehr lesen, mehr erfahren, zum artikel, artikel lesen,
	zum beitrag, lire la suite, en savoir plus, leer más, seguir leyendo, leggi tutto, continua a leggere, lees meer, lees verder,
	czytaj więcej, czytaj dalej, více, číst dále, celý článek, читать далее, подробнее`)

var legalPages = set(`impressum, imprint, legal notice, privacy policy, terms of use, terms of service, datenschutz, datenschutzerklärung, datenschutzhinweise, agb,
	impressum datenschutz, kontakt impressum, impressum kontakt, haftungsausschluss, nutzungsbedingungen, mentions légales, politique de confidentialité, aviso legal,
	política de privacidad, note legali, privacybeleid, polityka prywatności, ochrana osobních údajů, политика конфиденциальности`)

// Whole lines.
var (
	buttons = set(`advertisement, advertising, advert, ad, sponsored, anzeige, anzeigen, werbung, publicité, publicidad, pubblicità, advertentie, reklama, реклама,
		top, back to top, to top, go to top, nach oben, zurück nach oben, seitenanfang, zum seitenanfang, haut de page, retour en haut, volver arriba,
		torna su, naar boven, do góry, nahoru, наверх, back, zurück, zurück zur übersicht, zur übersicht, zur startseite, retour, volver, indietro, terug,
		wstecz, powrót, zpět, назад, print, print this page, drucken, seite drucken, artikel drucken, druckversion, druckansicht, imprimer, imprimir,
		stampa, afdrukken, drukuj, tisk, vytisknout, печать, share, tweet, pin it, teilen, twittern, merken, empfehlen, weiterempfehlen, partager,
		compartir, condividi, delen, udostępnij, sdílet, поделиться, like loading, gefällt mir wird geladen, no comments, keine kommentare,
		comments are closed, comments off, kommentare sind geschlossen, die kommentarfunktion ist geschlossen, kommentare deaktiviert,
		skip to content, skip to main content, zum inhalt springen, direkt zum inhalt, in den warenkorb, add to cart, auf den merkzettel,
		0 min read, 0 minute read, lesezeit 0 minuten, lesezeit 0 min, 0 min lesezeit, 0 minuten lesezeit, 0 shares, 0 views, 0 aufrufe`)
	topics = set(`comments, kommentare, commentaires, comentarios, commenti, reacties, komentarze, komentáře, комментарии, trackbacks,
		related, more, tags, categories, archives, archive, newsletter, schlagwörter, schlagworte, stichworte, themen, kategorien, archiv, blogroll,
		mehr, autor, autorin, author, étiquettes, catégories, etiquetas, categorías, categorie, tagi, kategorie, štítky, rubriky, теги, метки, рубрики`)
	replyCounts = set(`comment, comments, response, responses, replies, thought, thoughts, kommentar, kommentare, antwort, antworten, gedanke, gedanken,
		reaktionen, commentaire, commentaires, réponses, réflexions, comentario, comentarios, respuestas, commento, commenti, risposte, reactie,
		reacties, komentarz, komentarze, komentarzy, komentář, komentáře, komentářů, комментарий, комментария, комментариев`)
	replyLinkers = set(`to, on, for, so, zu, für, à, sur, en, a, su, op, do, na, u, k, к, на`)
)

// The starts of short lines.
var (
	labels = list(`related post, related article, related stor, related news, related content, related products, related coverage, you may also, you might also,
		you might like, you may like, read also, also read, read next, read more, more from, more like this, don t miss, more stories, more on this, recommended for you, most read, most popular,
		popular posts, recent posts, recent comments, latest posts, latest news, share this, share on, share the, like this, follow us, about the author,
		previous post, next post, previous article, next article, sign up for, subscribe to,
		ähnliche beiträge, ähnliche artikel, ähnliche themen, ähnliche produkte, ähnliche rezepte, verwandte artikel, verwandte beiträge, verwandte themen,
		weitere artikel, weitere beiträge, weitere meldungen, weitere nachrichten, weitere news, mehr zum thema, mehr zu diesem thema, mehr aus, mehr dazu,
		lesen sie auch, lesen sie mehr, lies auch, auch interessant, auch lesenswert, zum weiterlesen, passend zum thema, meistgelesen, beliebte beiträge, beliebte artikel,
		neueste beiträge, neueste artikel, neueste kommentare, letzte beiträge, letzte artikel, letzte kommentare, aktuelle beiträge, kunden kauften, kunden die,
		teilen mit, teile diesen, teilen sie, artikel teilen, beitrag teilen, seite teilen, diesen artikel teilen, diesen beitrag teilen, gefällt mir,
		folgen sie uns, folge uns, folge mir, über den autor, über die autorin, vorheriger beitrag, nächster beitrag, vorheriger artikel, nächster artikel,
		newsletter abonnieren, articles similaires, articles liés, articles récents, à lire aussi, a lire aussi, lire aussi, à lire également, sur le même sujet,
		sur le même thème, vous aimerez, partager cet, partagez, suivez nous, à propos de l auteur, article précédent, article suivant,
		artículos relacionados, entradas relacionadas, noticias relacionadas, entradas recientes, te puede interesar, también te puede, lee también, lea también,
		comparte est, síguenos, sobre el autor, articoli correlati, articoli recenti, leggi anche, potrebbe interessarti, ti potrebbe, condividi su, seguici,
		gerelateerde, lees ook, deel dit, volg ons, over de auteur, podobne wpisy, podobne artykuły, zobacz także, zobacz też, czytaj także, czytaj też, podziel się,
		o autorze, související články, podobné články, mohlo by vás, čtěte také, sdílejte, читайте также, похожие записи, похожие статьи, похожие материалы,
		поделиться в, об авторе, leia também`)
	replyForms = list(`leave a reply, leave a comment, post a comment, add a comment, write a comment, schreibe einen kommentar, schreiben sie einen kommentar,
		hinterlasse einen kommentar, hinterlasse eine antwort, hinterlassen sie einen kommentar, kommentar verfassen, kommentar schreiben, kommentar hinterlassen,
		kommentar hinzufügen, kommentar abgeben, einen kommentar, neuen kommentar, leserkommentare, laisser un commentaire, ajouter un commentaire,
		deja un comentario, deja una respuesta, lascia un commento, geef een reactie, dodaj komentarz, napsat komentář, přidat komentář,
		добавить комментарий, оставить комментарий`)
	// These count only with a colon after them.
	fields = set(`tags, tag, tagged, categories, category, filed under, keywords, published, updated, veröffentlicht, aktualisiert, lesezeit, photo, photos, image, credit, photo credit, image credit, related,
		schlagwörter, schlagworte, schlagwort, stichworte, stichwörter, kategorie, kategorien, themen, foto, fotos, bild, bilder, bildquelle, bildnachweis, titelbild,
		beitragsbild, fotocredit, étiquettes, mots clés, catégorie, catégories, crédit photo, etiquetas, categoría, categorías, categoria, categorie, tagi, kategoria,
		štítky, rubrika, теги, метки, рубрика, фото`)
	postNotes = list(`this entry was posted, posted in, posted on, posted by, filed under, tagged with, published on, last updated, dieser beitrag wurde, dieser eintrag wurde,
		veröffentlicht am, veröffentlicht in, veröffentlicht unter, veröffentlicht von, geschrieben am, geschrieben von, abgelegt unter, verschlagwortet, gepostet, erstellt am,
		zuletzt aktualisiert, zuletzt geändert, letzte änderung, publié le, publié dans, publié par, posté le, cette entrée a été, ce contenu a été, publicado en, publicado el,
		publicado por, esta entrada fue, pubblicato il, pubblicato in, questo articolo è stato, geplaatst op, geplaatst in, dit bericht is, opublikowano, ten wpis został,
		publikováno, опубликовано, запись опубликована`)
)

// Parts of a notice, anywhere in it.
var (
	notices = list(`all rights reserved, alle rechte vorbehalten, tous droits réservés, todos los derechos reservados, tutti i diritti riservati, riproduzione riservata,
		alle rechten voorbehouden, wszelkie prawa zastrzeżone, všechna práva vyhrazena, все права защищены, proudly powered by, powered by wordpress, stolz präsentiert von,
		email address will not be published, mail adresse wird nicht veröffentlicht, uses akismet, verwendet akismet, site uses cookies, we use cookies,
		website verwendet cookies, seite verwendet cookies, website benutzt cookies, website nutzt cookies, wir verwenden cookies, wir nutzen cookies,
		site utilise des cookies, utilizamos cookies, sito utilizza cookie, gebruikt cookies, używa plików cookie, používá cookies, использует cookie`)
	pleas = list(`our newsletter, our free newsletter, our daily newsletter, follow us on, follow him on, follow her on, like us on facebook, enable javascript, affiliate link, affiliate commission,
		browser does not support, click here to subscribe, unseren newsletter, unserem newsletter, kostenlosen newsletter, zum newsletter an, folgen sie uns auf, folge uns auf,
		folgt uns auf, javascript aktivier, aktivieren sie javascript, aktiviere javascript, browser unterstützt, partnerlink, provisions link, externe inhalte, externen inhalt,
		mit dem laden des, hat ihnen der artikel gefallen, hat dir der beitrag gefallen, hat dir der artikel gefallen, sie haben einen fehler, notre newsletter, suivez nous sur,
		nuestra newsletter, nuestro boletín, nostra newsletter, onze nieuwsbrief, naszego newslettera, подписывайтесь на, подпишитесь на`)
	interests = list(`könnte sie auch, könnte dich auch, könnte dir auch, könnte ihnen auch, könnten sie auch, könnten dich auch, könnten dir auch, könnten ihnen auch,
		könnte sie interessieren, könnte dich interessieren, vielleicht auch, kauften auch, also be interested`)
)

// normalize brings a line into the form of the lists.
func normalize(line string) string {
	words := strings.FieldsFunc(strings.ToLower(line), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range words {
		if word[0] >= '0' && word[0] <= '9' {
			words[i] = "0"
		}
	}
	return strings.Join(words, " ")
}

func startsWithAny(text string, starts []string) bool {
	for _, start := range starts {
		if strings.HasPrefix(text, start) {
			return true
		}
	}
	return false
}

// phraseOf reads a line. More counts as clutter in an article than on a page that may be about its own site.
func phraseOf(line string, article bool) phrase {
	text := normalize(line)
	field, _, hasField := strings.Cut(line, ":")
	short := len(line) <= maxLabel && (!strings.HasSuffix(line, ".") || strings.HasSuffix(line, ".."))
	switch {
	case buttons[text], len(line) < 250 && dom.ContainsAny(text, notices...):
		return notice
	case topics[text]:
		return topic
	case len(line) <= 2*maxLabel && countsReplies(text) || short && startsWithAny(text, replyForms):
		return replies
	case (short && startsWithAny(text, labels) || len(line) <= maxLabel && dom.ContainsAny(text, interests...)) && (strings.Count(text, " ") < 7 || article && !strings.HasSuffix(line, ":")):
		return label
	case len(line) < 200 && (strings.HasPrefix(line, "©") || strings.HasPrefix(text, "copyright 0")):
		return notice
	case !article:
		return noPhrase
	case hasField && len(line) < 250 && (fields[normalize(field)] || len(field) < 25 && startsWithAny(text, labels)),
		len(line) < 300 && startsWithAny(text, postNotes) && (strings.Contains(text, "0") || len(line) < maxLabel),
		len(line) < 350 && dom.ContainsAny(text, pleas...), dom.ContainsAny(text, notices...):
		return notice
	}
	return noPhrase
}

// countsReplies reports "3 comments", "Comments (3)" and "One response to …".
func countsReplies(text string) bool {
	words := strings.SplitN(text, " ", 4)
	if len(words) < 2 {
		return false
	}
	counted := dom.HasToken(words[0], "0", "one", "ein", "eine", "un", "une", "één") && replyCounts[words[1]]
	return counted && (len(words) == 2 || replyLinkers[words[2]]) || len(words) == 2 && topics[words[0]] && replyCounts[words[0]] && words[1] == "0"
}
