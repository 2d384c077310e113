package dates

import (
	"strings"
	"sync"
)

// The months, by themselves and as they stand in dates, in English, German, Dutch, the Nordic languages, French, Spanish, Portuguese,
// Italian, Romanian, Polish, Czech, Slovak, Finnish, Turkish, Indonesian, Russian, Ukrainian and Arabic.
var monthNames = [12]string{
	"january januar jänner januari janvier enero janeiro gennaio ianuarie stycznia styczeń ledna leden januára tammikuuta ocak января январь січня يناير",
	"february februar feber februari février fevrier febrero fevereiro febbraio februarie lutego luty února únor februára helmikuuta şubat февраля февраль лютого فبراير",
	"march märz maerz mrz maart mrt marts mars marzo março martie marca marzec března březen maaliskuuta mart maret марта березня مارس",
	"april avril abril aprile aprilie kwietnia kwiecień dubna duben apríla huhtikuuta nisan апреля апрель квітня أبريل",
	"may mai mei maj mayo maio maggio maja května květen mája toukokuuta mayıs мая май травня مايو",
	"june juni juin junio junho giugno iunie czerwca czerwiec června červen čvn júna kesäkuuta haziran июня июнь червня يونيو",
	"july juli juillet julio julho luglio iulie lipca lipiec července červenec čvc júla heinäkuuta temmuz июля июль липня يوليو",
	"august augustus augusti août aout agosto sierpnia sierpień srpna srpen augusta elokuuta ağustos agustus августа серпня أغسطس",
	"september septembre septiembre setiembre setembro settembre septembrie września wrzesień září septembra syyskuuta eylül сентября сентябрь вересня سبتمبر",
	"october oktober octobre octubre outubro ottobre octombrie października październik října říjen októbra lokakuuta ekim октября октябрь жовтня أكتوبر",
	"november novembre noviembre novembro noiembrie listopada listopadu novembra marraskuuta kasım ноября ноябрь листопада نوفمبر",
	"december dezember desember décembre decembre diciembre dezembro dicembre decembrie grudnia grudzień prosince prosinec decembra joulukuuta aralık декабря декабрь грудня ديسمبر",
}

// months holds each name and its abbreviations. One that fits two months means the earlier.
var months = sync.OnceValue(func() map[string]int {
	numbers := map[string]int{}
	for i := len(monthNames) - 1; i >= 0; i-- {
		for name := range strings.FieldsSeq(monthNames[i]) {
			for letters := []rune(name); len(letters) >= 3; letters = letters[:len(letters)-1] {
				numbers[string(letters)] = i + 1
			}
		}
	}
	for i, roman := range strings.Fields("i ii iii iv v vi vii viii ix x xi xii") {
		numbers[roman] = i + 1
	}
	return numbers
})

// month gives the number of a month written as digits, a name or the start of one; else 0.
func month(word string) int {
	if n := number(word); n != 0 {
		return n
	}
	return months()[word]
}
