package web

import (
	"encoding/xml"
	"net/http"
)

const openSearchType = "application/opensearchdescription+xml"

// openSearchDescription follows OpenSearch 1.1. ShortName must equal the title of the layout's link to it.
type openSearchDescription struct {
	XMLName       xml.Name `xml:"http://a9.com/-/spec/opensearch/1.1/ OpenSearchDescription"`
	ShortName     string
	Description   string
	InputEncoding string
	Image         openSearchImage
	URLs          []openSearchURL `xml:"Url"`
}

type openSearchImage struct {
	Width  int    `xml:"width,attr"`
	Height int    `xml:"height,attr"`
	Type   string `xml:"type,attr"`
	URL    string `xml:",chardata"`
}

type openSearchURL struct {
	Type     string `xml:"type,attr"`
	Rel      string `xml:"rel,attr"`
	Template string `xml:"template,attr"`
}

func (s *server) openSearch(w http.ResponseWriter, _ *http.Request) error {
	body, err := xml.MarshalIndent(openSearchDescription{
		ShortName:     "Freshet",
		Description:   "Search with Freshet at " + s.PublicURL.Host,
		InputEncoding: "UTF-8",
		Image:         openSearchImage{64, 64, "image/png", s.links.absolute("/static/icon.png")},
		URLs: []openSearchURL{
			{"text/html", "results", s.links.absolute("/search?q={searchTerms}")},
			{suggestionsType, "suggestions", s.links.absolute("/suggest?q={searchTerms}")},
			{openSearchType, "self", s.links.absolute("/opensearch.xml")},
		},
	}, "", "  ")
	if err != nil {
		return err
	}
	return write(w, http.StatusOK, openSearchType, []byte(xml.Header+string(body)+"\n"))
}
