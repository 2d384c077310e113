package extract

// Language names the language of a text that comes without markup. A tag that names one is believed.
func Language(tag, text string) string {
	if code := languageCode(tag); code != "" {
		return code
	}
	return language("", text)
}
