package peer

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/blevesearch/bleve/v2"
)

// Answer is the part of Freshet's answer to /api/v1/search that stock Bleve gives too.
type Answer struct {
	Total uint64 `json:"total"`
	Hits  []Hit  `json:"hits"`
}

// Hit is a page that was found.
type Hit struct {
	URL     string `json:"url"`
	Title   string `json:"title"`
	Snippet string `json:"snippet"`
}

// Serve prints a loopback address and answers /api/v1/search there, from what IndexStatic made, until ctx ends.
func Serve(ctx context.Context, dir string) error {
	index, err := openReadOnly(dir)
	if err != nil {
		return err
	}
	defer index.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s\n", listener.Addr())
	context.AfterFunc(ctx, func() { listener.Close() })
	err = http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, err := search(index, r.URL.Query().Get("q"))
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func search(index bleve.Index, query string) (answer Answer, err error) {
	// Bleve's syntax is Freshet's, except that words side by side are alternatives.
	request := bleve.NewSearchRequest(bleve.NewQueryStringQuery(strings.ReplaceAll(query, " OR ", " ")))
	request.Fields, request.Highlight = []string{"title"}, bleve.NewHighlight()
	request.Highlight.AddField("text")
	result, err := index.Search(request)
	if err != nil {
		return answer, err
	}
	answer.Total = result.Total
	for _, hit := range result.Hits {
		title, _ := hit.Fields["title"].(string)
		answer.Hits = append(answer.Hits, Hit{hit.ID, title, strings.Join(hit.Fragments["text"], " ")})
	}
	return answer, nil
}
