package crawl

// ResponseReading is the answer that a URL gave, after any redirects.
type ResponseReading struct {
	URL         string `json:"url"`
	Status      int    `json:"status"`
	ContentType string `json:"content_type"`
}
