package index

import (
	"testing"

	"freshet/internal/page"
)

func TestAWrongLayoutOrAlphabetIsCorrectedLikeATypo(t *testing.T) {
	builtAndFresh(t, []page.Page{
		doc("1", "Установка Debian", "Установка системы на сервер. Пользователь выбирает, где будет база.", inLang("ru")),
		doc("2", "Paths", "The os.path module of Python joins paths in a document.", inLang("en")),
		doc("3", "Θάλασσα", "Η θάλασσα είναι ήρεμη σήμερα.", inLang("el")),
		doc("4", "Хост", "Линуксоиды знают свой хост и пост.", inLang("ru")),
		doc("6", "Остров", "Далёкий остров.", inLang("ru")), doc("7", "Остановка", "Ближняя остановка.", inLang("ru")),
		doc("5", "Linux", "A kernel.", inLang("en")),
	}, func(t *testing.T, v *Version) {
		wantTyped(t, v, map[string]string{
			"ecnfyjdrf": "1>установка", "вуишфт": "1>debian", "ustanovka": "1>установка", "дебиан": "1>debian",
			"Ecnfyjdrf debian ": "1>установка debian ", "ecnfyjdre ": "1>установку ", "ecnfy": "1>устан", "ecnfyjdrf, debian": "1>установка, debian",
			"ecnfyjdrf yf cthdth": "1>установка на сервер", ",fpf ": "1>база ", "ds,bhftn": "1>выбирает", `"ecnfyjdrf cbcntvs"`: `1>"установка системы"`,
			"щыюзфер": "2>os.path", "polzovatel": "1>пользователь", "питон": "2>python", "thalassa": "3>θαλασσα", "dokument ": "2>document ",
			"ecnfyjdrf lang:en": "", "ustano": "1>устано", "[jcn ": "4>хост ", "[jcn": "4>хост",
		})
		if got := answer(t, v, Request{Query: "линукс", Prefix: true, Correct: true}); got.Correction != "linux" || got.Total != 1 {
			t.Errorf("a word that begins another has %d hits and the correction %q", got.Total, got.Correction)
		}
		if got := answer(t, v, Request{Query: "ustanovka"}); got.Correction != "установка" || got.Listed() > 0 {
			t.Errorf("without correct, %d hits and the correction %q", got.Listed(), got.Correction)
		}
	})
}
