package dates

import (
	"slices"
	"strings"
)

// The months as they stand in dates, in English, German, Dutch, the Nordic languages, French, Spanish,
// Portuguese, Italian, Romanian, Polish, Czech, Turkish, Indonesian, Russian, Ukrainian and Arabic.
var monthNames = [12]string{
	"january januar jänner januari janvier enero janeiro gennaio ianuarie stycznia ledna ocak января январь січня يناير",
	"february februar februari février febrero fevereiro febbraio februarie lutego února şubat февраля февраль лютого فبراير",
	"march märz maart marts mars marzo março martie marca března mart maret марта березня مارس",
	"april avril abril aprile aprilie kwietnia dubna nisan апреля апрель квітня أبريل",
	"may mai mei maj mayo maio maggio maja května mayıs мая май травня مايو",
	"june juni juin junio junho giugno iunie czerwca června haziran июня июнь червня يونيو",
	"july juli juillet julio julho luglio iulie lipca července temmuz июля июль липня يوليو",
	"august augustus augusti août agosto sierpnia srpna ağustos agustus августа серпня أغسطس",
	"september septembre septiembre setembro settembre septembrie września září eylül сентября сентябрь вересня سبتمبر",
	"october oktober octobre octubre outubro ottobre octombrie października října ekim октября октябрь жовтня أكتوبر",
	"november novembre noviembre novembro noiembrie listopada listopadu kasım ноября ноябрь листопада نوفمبر",
	"december dezember desember décembre diciembre dezembro dicembre decembrie grudnia prosince aralık декабря декабрь грудня ديسمبر",
}

// month gives the number of a month written as digits, a name or the start of one; else 0.
func month(word string) int {
	if n := number(word); n != 0 {
		return n
	}
	return 1 + slices.IndexFunc(monthNames[:], func(names string) bool {
		return strings.HasPrefix(names, word) || strings.Contains(names, " "+word)
	})
}
