package config

import (
	"fmt"
	"net/url"
	"regexp"
	"time"
)

// Tika names the Apache Tika server that reads the old binary formats and scans.
type Tika struct {
	URL string `toml:"url"`
	// Timeout is for one file.
	Timeout Duration `toml:"timeout"`
	// OCRLanguages are Tesseract's names for the languages of scans. Without them the server decides.
	OCRLanguages []string `toml:"ocr_languages"`
}

func defaultTika() Tika { return Tika{Timeout: Duration{2 * time.Minute}} }

var ocrLanguage = regexp.MustCompile(`^[a-z]{3}(?:_[a-z]+)*$`)

func (t Tika) validate() error {
	if u, err := url.Parse(t.URL); t.URL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "") {
		return fmt.Errorf("tika.url is no server's address; write one such as %q", "http://localhost:9998")
	}
	if t.Timeout.Duration < time.Second {
		return fmt.Errorf(`tika.timeout is %s; the least is "1s"`, t.Timeout)
	}
	for _, language := range t.OCRLanguages {
		if !ocrLanguage.MatchString(language) {
			return fmt.Errorf(`tika.ocr_languages has %q; write Tesseract's names, such as ["deu", "eng"]`, language)
		}
	}
	return nil
}
