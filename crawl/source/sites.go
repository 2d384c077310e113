package source

import "freshet/internal/weburl"

// Sites holds the sources that are sites, by the folder that is their scope.
// With it, a file that is imported or checked is read as the crawler would read it at that URL.
type Sites map[string]Config

// For returns the site with the narrowest scope that holds url, or the zero Config.
func (s Sites) For(url string) Config {
	for folder := range weburl.Folders(url) {
		if c, ok := s[folder]; ok {
			return c
		}
	}
	return Config{}
}
