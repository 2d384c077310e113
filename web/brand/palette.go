package brand

import (
	"fmt"

	"github.com/lucasb-eyer/go-colorful"

	"freshet/internal/colour"
)

// palette sets the style sheet's colours from one accent, for the light theme and the dark. It is empty without an accent.
func palette(hex string) string {
	accent, err := colorful.Hex(hex)
	if err != nil {
		return ""
	}
	light, dark := colorful.Color{R: 0.99, G: 0.99, B: 0.99}, colorful.Color{R: 0.07, G: 0.07, B: 0.08}
	return fmt.Sprintf(":root { %s }\n@media screen and (prefers-color-scheme: dark) { :root:not(.embed) { %s } }\n",
		theme(accent, light, colour.White), theme(accent.BlendRgb(colour.White, 0.55), dark, dark.BlendRgb(colour.White, 0.06)))
}

// theme tints the backgrounds with the accent, and shades the accent until it can be read on the tint that it stands on.
func theme(accent, paper, raised colorful.Color) string {
	tint := func(share float64) colorful.Color { return paper.BlendRgb(accent, share) }
	return fmt.Sprintf("--water: %[1]s; --link: %[1]s; --on-water: %[2]s; --paper: %[2]s; --raised: %s; --wash: %[4]s; --river-far: %[4]s; --river-mid: %s; --river-near: %s; --line: %[5]s;",
		colour.Readable(accent, tint(0.07)).Hex(), paper.Hex(), raised.Hex(), tint(0.07).Hex(), tint(0.13).Hex(), tint(0.2).Hex())
}
