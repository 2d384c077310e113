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
	Width  int    `xml:"width,attr,omitempty"`
	Height int    `xml:"height,attr,omitempty"`
	Type   string `xml:"type,attr"`
	URL    string `xml:",chardata"`
}

type openSearchURL struct {
	Type     string `xml:"type,attr"`
	Rel      string `xml:"rel,attr"`
	Template string `xml:"template,attr"`
}

func (s *server) openSearch(w http.ResponseWriter, r *http.Request) error {
	chosen := s.linksFor(r)
	icon := openSearchImage{64, 64, "image/png", s.links.absolute("/static/icon.png")}
	if own := s.brand.Files.Icon; own.Name != "" {
		icon = openSearchImage{Type: own.Type, URL: s.links.absolute("/static/" + own.Name)}
	}
	body, err := xml.MarshalIndent(openSearchDescription{
		ShortName:     s.brand.ShortName(),
		Description:   s.speak(w, r).Text("feed.opensearch", "host", s.PublicURL.Host),
		InputEncoding: "UTF-8",
		Image:         icon,
		URLs: []openSearchURL{
			{"text/html", "results", chosen.origin + chosen.path("/search?q={searchTerms}")},
			{suggestionsType, "suggestions", s.links.absolute("/suggest?q={searchTerms}")},
			{openSearchType, "self", chosen.origin + chosen.path("/opensearch.xml")},
		},
	}, "", "  ")
	if err != nil {
		return err
	}
	return write(w, http.StatusOK, openSearchType, []byte(xml.Header+string(body)+"\n"))
}
