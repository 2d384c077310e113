package retype

import (
	"slices"
	"strings"

	"freshet/index/analysis"
)

// maxSpellings bounds the guesses for one word in one alphabet.
const maxSpellings = 16

// A scheme maps letters to their spellings in another alphabet, the likeliest first. The longest key that fits is used.
type scheme struct {
	// languages are those in which its result can be a word.
	languages analysis.Languages
	spellings map[string][]string
}

// These are the ways in which people spell by ear, not any one standard. An empty spelling drops the letter.
var schemes = []scheme{
	newScheme(languagesOf("ru", "bg", "uk"), `a=а b=б c=ц,к,с d=д e=е,э f=ф g=г,дж h=х i=и,й j=й,ж,дж k=к l=л,ль m=м n=н,нь o=о p=п q=к r=р s=с t=т,ть
		u=у,ю v=в w=в x=кс,х y=ы,й,и z=з '=ь ch=ч sh=ш zh=ж kh=х ts=ц,тс tz=ц ph=ф sch=щ,сч shch=щ shh=щ
		ya=я,ья ja=я,ья ia=ия,иа,я yu=ю,ью ju=ю,ью yo=е,йо jo=е,йо ye=е,ые,ье iy=ий,ый iya=ия iyu=ию yy=ый`),
	newScheme(languagesOf("el"), `a=α b=β,μπ c=κ d=δ,ντ e=ε,αι f=φ g=γ h=η,χ i=ι,η,υ,ει,οι k=κ l=λ m=μ n=ν o=ο,ω p=π r=ρ s=σ t=τ u=υ,ου
		v=β w=ω x=ξ,χ y=υ z=ζ th=θ ch=χ ps=ψ ks=ξ ph=φ`),
	newScheme(analysis.AllLanguages, `а=a,u б=b в=v,w г=g,h д=d е=e,a ж=zh,j з=z,s и=i,y,e й=y,i к=k,c л=l м=m н=n о=o п=p р=r с=s,c т=t,th у=u,oo
		ф=f,ph х=h,kh,ch ц=ts,c ч=ch,che ш=sh щ=sch ъ= ы=y ь= э=e,a ю=yu,u я=ya,a і=i є=ye ї=yi кс=x,ks дж=j,g кв=qu,kv ай=i,ai,y ей=a,ey`),
	newScheme(analysis.AllLanguages, `α=a β=v,b γ=g δ=d ε=e ζ=z η=i,e θ=th ι=i κ=k,c λ=l μ=m ν=n ξ=x ο=o π=p ρ=r σ=s τ=t υ=y,u φ=f,ph χ=ch,h ψ=ps ω=o
		μπ=b,mp ντ=d,nt γκ=g ου=u,ou`),
}

func newScheme(languages analysis.Languages, table string) scheme {
	s := scheme{languages, map[string][]string{}}
	for row := range strings.FieldsSeq(table) {
		letters, spellings, _ := strings.Cut(row, "=")
		s.spellings[letters] = strings.Split(spellings, ",")
	}
	return s
}

func languagesOf(codes ...string) (set analysis.Languages) {
	for _, code := range codes {
		if l := analysis.LanguageOf(code); l != analysis.Unknown {
			set |= l.Set()
		}
	}
	return set
}

// Transliterations returns, for each alphabet that some languages use, the likeliest spellings of a folded word.
func Transliterations(form string, languages analysis.Languages) (alphabets [][]string) {
	for _, s := range schemes {
		if s.languages&languages == 0 {
			continue
		}
		if spellings := s.spell(form); len(spellings) > 0 {
			alphabets = append(alphabets, spellings)
		}
	}
	return alphabets
}

// spell is a beam search, in which each later spelling of a letter costs one more. A letter of another alphabet ends it.
func (s scheme) spell(form string) (spellings []string) {
	type guess struct {
		text string
		cost int
	}
	beam := []guess{{}}
	for form != "" {
		choices, size := s.next(form)
		var longer []guess
		for _, g := range beam {
			for cost, choice := range choices {
				longer = append(longer, guess{g.text + choice, g.cost + cost})
			}
		}
		slices.SortStableFunc(longer, func(a, b guess) int { return a.cost - b.cost })
		beam, form = longer[:min(len(longer), maxSpellings)], form[size:]
	}
	for _, g := range beam {
		spellings = append(spellings, g.text)
	}
	return spellings
}

// next returns the spellings of the letters that a text begins with, and their size in bytes.
func (s scheme) next(text string) (choices []string, size int) {
	const longestKey = 4
	for size = min(len(text), longestKey); size > 0; size-- {
		if choices = s.spellings[text[:size]]; choices != nil {
			return choices, size
		}
	}
	return nil, len(text)
}
