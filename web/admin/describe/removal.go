package describe

import "freshet/serve/removal"

// Copies has a line for each copy of a removal's pages.
func Copies(r removal.Removal) (lines []string) {
	for _, url := range r.Copies {
		lines = append(lines, "Removed with it: "+url)
	}
	for _, url := range r.Elsewhere {
		lines = append(lines, "A copy on another site: "+url)
	}
	return lines
}
