package quality

import (
	"strings"
	"sync"
)

// wording is how one kind of notice is put. Both lists apply to simplified text.
type wording struct {
	// headline matches a whole title or heading, message a sentence anywhere in the text.
	headline, message patterns
}

type phrasebook struct {
	notFound, login, challenge, parked wording
	// explains matches the words of someone who describes a notice.
	explains patterns
}

// The languages are English, German, French, Spanish, Portuguese, Italian, Dutch, Swedish, Polish,
// Czech, Turkish, Indonesian, Russian, Ukrainian, Arabic, Chinese, Japanese and Korean.
var phrases = sync.OnceValue(func() phrasebook {
	return phrasebook{
		notFound:  wording{whole(notFoundHeadlines), compile(notFoundMessages)},
		login:     wording{whole(loginHeadlines), compile(loginMessages)},
		challenge: wording{whole(challengeHeadlines), compile(challengeMessages)},
		parked:    wording{whole(parkedHeadlines), compile(parkedMessages)},
		explains:  compile(explanations),
	}
})

// whole compiles patterns that must match an entire headline, apart from fillers such as "Sorry" and "404".
func whole(list string) patterns {
	const filler = `(?:oops|whoops|ups|oups|sorry|error|erreur|erro|errore|fehler|fout|błąd|chyba|hata|ошибка|помилка|错误|抱歉|http|404)`
	const before, after = `^(?:` + filler + ` ?)*(?:`, `)(?: ` + filler + `)*$`
	return compile(before + strings.ReplaceAll(strings.TrimSpace(list), "\n", after+"\n"+before) + after)
}

const notFoundHeadlines = `
404(?: page)?
(?:(?:the|this|that) )?(?:(?:page|file|article|post|product|content|document|site|object|resource) )?(?:was )?not found
(?:(?:the|this|that) )?page (?:(?:cant|cannot|could not|couldnt) be found|(?:does not|doesnt) exist|(?:is )?(?:not|no longer) available|unavailable|missing)
nothing (?:found|here)|no such page|we (?:cant|cannot|couldnt|could not) find (?:that|this|the) page
(?:(?:die )?seite )?(?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?|nichts gefunden
page (?:non trouvée|introuvable|inexistante)|p[áa]gina (?:no|não) encontrada|no encontrado|pagina non trovata
(?:pagina )?niet gevonden|sidan (?:hittades inte|kunde inte hittas)|nie znaleziono strony|strona nie (?:istnieje|została znaleziona)
stránka (?:nebyla nalezena|nenalezena|neexistuje)|sayfa bulunamadı|halaman tidak ditemukan
(?:страница )?не найден[ао]|ничего не найдено|сторінк[ау] не знайден[ао]|الصفحة غير موجودة
[页頁]面(?:未找到|不存在|没有找到|找不到)了?|(?:找不到|未找到)[该此]?(?:页面|网页|頁面|網頁)|(?:お探しの)?ページ[がは]見つかりません(?:でした)?|페이지를 찾을 수 없습니다`

const notFoundMessages = `
(?:page|url|article|content|post|resource|file|product) (?:that )?(?:you (?:are|were|have|requested|tried|want)|youre|youve) ~ (?:not|cannot|cant|couldnt|doesnt|isnt|wasnt|no longer|(?:been|was|has) (?:re)?moved)\b
requested (?:url|page) ~ (?:not (?:be )?found|(?:not|doesnt) exist)
\b(?:this|that) page (?:(?:does not|doesnt|no longer) exist|(?:cant|cannot|could not|couldnt) be found|(?:is not|isnt|is no longer) available)
\bwe (?:cant|cannot|couldnt|could not|were unable to) (?:seem to )?find (?:(?:the|that|this) page|what you)
nothing was found at this location|404 (?:page )?not found$|^page not found
(?:angeforderte|gesuchte|gewünschte|aufgerufene|diese) seite ~ (?:nicht (?:mehr )?(?:gefunden|verfügbar|vorhanden)|existiert (?:leider )?nicht)
(?:page (?:que vous|demandée|recherchée) ~ |cette page )(?:nexiste (?:pas|plus)|est introuvable|na pas été trouvée)
página (?:que|solicitada) ~ (?:no existe|no se (?:ha )?enc|não existe|não (?:foi|pôde ser) encontrada)
pagina (?:che|richiesta) ~ non (?:esiste|è stata trovata|è disponibile)
pagina die (?:u|je) ~ (?:bestaat niet|niet (?:worden )?gevonden)|sidan du ~ (?:finns inte|inte hittas)
strona (?:której|o podanym) ~ nie (?:istnieje|została)|(?:požadovaná|hledaná) stránka ~ (?:neexistuje|nebyla nalezena)
aradığınız sayfa ~ (?:bulunamadı|mevcut değil)|halaman yang anda cari tidak
(?:запрашиваемая|запрошенная|такой|эта) ~ страниц[аы] ~ (?:не найдена|не существует|нет)|страница которую вы ~ не (?:найдена|существует)|такої сторінки не існує
[您你](?:要|所)?(?:访问|訪問|查找|请求|找)的[页頁网網][面页頁].{0,8}(?:不存在|未找到|删除)|(?:お探しの|指定された)ページ.{0,30}(?:見つかりません|存在しません|削除)|요청하신 페이지`

const loginHeadlines = `
(?:please |user |member |customer |account )?(?:log ?[io]n|sign ?[io]n)(?: required| page| or (?:sign up|register)| to \S+(?: \S+){0,2})?
(?:authentication|authorization|password) required|members only|(?:401 )?unauthorized|restricted (?:area|access|content)
anmeld(?:en|ung)(?: erforderlich)?|einloggen|connexion(?: requise)?|se connecter|identifiez vous|inici(?:ar?|o de) sesión|acceder
entrar|iniciar sessão|fazer login|accedi|inloggen|aanmelden|logga in|zaloguj(?: się)?|logowanie|přihlášení|přihlásit(?: se)?|giriş(?: yap)?|masuk
вход(?: в \S+(?: \S+)?| на сайт)?|войти|авторизация|вхід|увійти|تسجيل الدخول|(?:用户|请)?登[录錄入]|ログイン|サインイン|로그인`

const loginMessages = `
^(?:login|sign in|authentication) required
(?:please|must|need to|have to) (?:be )?(?:log(?:ged)?|sign(?:ed)?) ?in (?:\S+ ){0,4}to (?:continue|view|see|access|read|proceed)
(?:log|sign) ?in (?:or \S+ (?:up )?)?to (?:continue|(?:view|see|access|read) (?:this|the))
this (?:page|content|post|article|area) is (?:password protected|(?:only )?(?:for|available to|restricted to) (?:\S+ ){0,2}(?:members|subscribers|users))
melden sie sich an um|müssen (?:sich anmelden|angemeldet sein|eingeloggt sein)
(?:veuillez vous connecter|connectez vous|devez être connectée?|devez vous connecter) pour
(?:inici[ae]r?) sesión para|(?:faça|fazer) login para
(?:accedi|effettuare laccesso) per|log in om (?:verder|door|deze)|ingelogd zijn om|logga in för att
zaloguj się aby|musisz (?:się zalogować|być zalogowany)|musíte (?:se přihlásit|být přihlášen)|için giriş yap
войдите (?:\S+ ){0,3}чтобы|необходимо (?:войти|авторизоваться)|увійдіть щоб|يجب تسجيل الدخول
请先登录|請先登入|登录后(?:才能|即可|可)?(?:查看|继续|访问)|ログインが必要です|ログインしてください|로그인이 필요`

const challengeHeadlines = `
just a moment|one moment please|one more step|attention required|access denied|403 forbidden|pardon our interruption|client challenge
(?:security|robot|bot|browser|human) (?:check(?:point)?|verification)|ddos guard|verification required|(?:429 )?too many requests
are you (?:a )?(?:robot|human)|checking your browser|making sure youre not a bot|access to this page has been denied|you have been blocked
(?:nur )?einen moment(?: bitte)?|sicherheitsüberprüfung|zugriff verweigert|un instant|accès refusé|un momento|acceso denegado|um momento
ci siamo quasi|even geduld|cierpliwości|okamžik|один момент|проверка браузера|вы не робот|доступ запрещ[её]н
请稍候|請稍候|安全验证|人机验证|しばらくお待ちください|잠시만 기다리십시오`

const challengeMessages = `
(?:verify(?:ing)?|confirm|prove|mak(?:e|ing) sure) (?:that )?(?:you are|youre) (?:a |not a )?(?:human|robot|bot)
checking (?:your browser before|if the site connection is secure)|needs to review the security of your connection
enable javascript and cookies to continue|complete the (?:security check|captcha)|cloudflare ray id|incapsula incident id
detected unusual (?:traffic|activity) from your|made us think you were a bot|press hold to confirm|you have been blocked
you dont have permission to access|please enable js and disable any ad blocker|requested url was rejected
dass sie (?:ein mensch|kein roboter) sind|que vous (?:êtes (?:un )?humain|nêtes pas un robot)
que (?:usted )?(?:(?:eres|es) (?:un )?(?:ser )?humano|no (?:eres|es) un robot)|(?:que|se) você (?:é humano|não é um robô)
(?:che non sei|di non essere) un robot|dat (?:u|je) (?:een mens|geen robot) bent|że (?:jesteś człowiekiem|nie jesteś robotem)|že (?:nejste robot|jste člověk)
что вы (?:не робот|человек)|запросы отправляли вы а не робот|що ви (?:не робот|людина)|insan olduğunuzu doğrula
(?:确认|验证)您是(?:否是)?真人|请完成(?:安全|人机)验证|(?:人間である|ロボットではない)ことを確認|사람인지 확인`

// A domain's name is two or three words once it is simplified.
const parkedHeadlines = `
(?:th(?:is|e) )?(?:domain|website)(?: name)?(?: \S+){0,3} (?:(?:is |may be )?for sale|(?:has |is )?expired|(?:is )?parked)|buy this domain|parked domain
\S+ (?:\S+ )?(?:com|net|org|info|io|de|cz|ru|uk|eu) (?:is|may be) for sale
(?:diese )?domain (?:\S+ ){0,3}(?:zum verkauf|zu verkaufen|kaufen)|(?:ce )?(?:nom de )?domaine (?:est )?à vendre|(?:este )?dom[ií]nio (?:está |è )?(?:en venta|à venda|in vendita)
(?:этот )?домен (?:\S+ ){0,3}прода[её]тся|(?:tato )?doména (?:\S+ ){0,3}na prodej|domena (?:\S+ ){0,3}na sprzedaż`

const parkedMessages = `
\bthis domain(?: name)? (?:(?:is|may be) (?:for sale|parked|available for purchase)|has expired)|\bbuy this domain
diese domain (?:steht zum verkauf|kaufen|ist zu verkaufen)|domaine est à vendre|dom[ií]nio (?:está|è) (?:en venta|à venda|in vendita)
этот домен (?:прода[её]тся|можно купить)|срок регистрации домена ~ ист[её]к|tato doména je na prodej|ta domena jest na sprzedaż`

const explanations = `
\b(?:how to|what is an?|what does|status code|response code|indicates|means that|for example|tutorial|(?:is|are) (?:returned|raised|thrown))\b
\b(?:statuscode|bedeutet|signifie|significa|betekent|oznacza)\b|znamená|означает|код состояния|状态码|ステータスコード|とは`
