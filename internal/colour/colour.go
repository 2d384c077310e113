// Package colour keeps text readable, by the contrast ratio of WCAG 2.
package colour

import "github.com/lucasb-eyer/go-colorful"

// MinContrast is what level AA asks of text.
const MinContrast = 4.5

// The ends of the scale.
var (
	White = colorful.Color{R: 1, G: 1, B: 1}
	black = colorful.Color{}
)

// Contrast returns a ratio from 1, for equal colours, to 21.
func Contrast(a, b colorful.Color) float64 {
	_, x, _ := a.Xyz()
	_, y, _ := b.Xyz()
	return (max(x, y) + 0.05) / (min(x, y) + 0.05)
}

// Readable darkens or lightens a text's colour just as far as its background needs.
func Readable(text, background colorful.Color) colorful.Color {
	towards := black
	if Contrast(White, background) > Contrast(black, background) {
		towards = White
	}
	const margin = 0.05 // for the rounding to eight bits
	for Contrast(text, background) < MinContrast+margin {
		text = text.BlendRgb(towards, 0.02)
	}
	return text
}
