package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
)

// Answer is the whole answer to one search.
type Answer struct {
	Hits struct {
		Total struct{ Value int }
		Hits  []Hit
	}
	Aggregations map[string]Aggregation
	Suggest      map[string][]struct{ Options []struct{ Text string } }
}

// Hit is a document that a search found.
type Hit struct {
	Score float32 `json:"_score"`
	// Fields holds the stored fields and doc values that were asked for, and the field of a collapse.
	Fields map[string][]json.RawMessage
	// Matched holds the named queries that match, with their scores.
	Matched map[string]float32 `json:"matched_queries"`
}

// Binary returns the value of a binary field, or nil.
func (h Hit) Binary(field string) ([]byte, error) {
	if len(h.Fields[field]) == 0 {
		return nil, nil
	}
	// Doc values come without padding, and stored fields with it.
	return base64.RawStdEncoding.AppendDecode(nil, bytes.Trim(h.Fields[field][0], `"=`))
}

// Aggregation is the result of an aggregation, or one of its buckets. One that is inside it must be named "inner".
type Aggregation struct {
	Key     string
	Count   int `json:"doc_count"`
	Value   json.RawMessage
	Buckets []Aggregation
	Inner   *Aggregation
}

type shards struct{ Total, Successful, Failed int }

// response is an answer with the cluster's account of how it went.
type response struct {
	Answer
	Status   int
	Error    *cause
	TimedOut bool   `json:"timed_out"`
	Shards   shards `json:"_shards"`
}

// check refuses an answer that is not whole.
func (c *Client) check(o response) error {
	switch {
	case o.Error != nil:
		return c.errorFor(cmp.Or(o.Status, http.StatusInternalServerError), *o.Error, true)
	case o.TimedOut:
		return &outage{text: "ran out of time for a search"}
	case o.Shards.Total == 0:
		return errNotOpenSearch
	case o.Shards.Failed > 0 || o.Shards.Successful < o.Shards.Total:
		return errRed
	}
	return nil
}

// Search runs a search. An answer that lacks a shard or ran out of time is an error.
func (c *Client) Search(ctx context.Context, index string, search Object) (answer Answer, err error) {
	r := request{method: http.MethodPost, path: "/" + index + "/_search?allow_partial_search_results=false&include_named_queries_score=true", private: true}
	if r.body, err = json.Marshal(search); err != nil {
		return answer, err
	}
	err = c.retry(ctx, forVisitor, func(ctx context.Context) error {
		var o response
		err := c.send(ctx, r, &o)
		if err == nil {
			err = c.check(o)
		}
		if err == nil {
			answer = o.Answer
		}
		return err
	})
	return answer, err
}

// SearchAll is like Search for several searches in one request. They must name no queries.
func (c *Client) SearchAll(ctx context.Context, index string, searches []Object) ([]Answer, error) {
	if len(searches) == 0 {
		return nil, nil
	}
	var body bytes.Buffer
	lines := json.NewEncoder(&body)
	for _, search := range searches {
		body.WriteString(`{"allow_partial_search_results":false}` + "\n")
		if err := lines.Encode(search); err != nil {
			return nil, err
		}
	}
	r := request{method: http.MethodPost, path: "/" + index + "/_msearch", body: body.Bytes(), private: true}
	answers := make([]Answer, len(searches))
	p := forVisitor
	p.attempt += time.Duration(len(searches)) * 20 * time.Millisecond // or a large request would be given up and sent again
	err := c.retry(ctx, p, func(ctx context.Context) error {
		var all struct{ Responses []response }
		if err := c.send(ctx, r, &all); err != nil {
			return err
		}
		if len(all.Responses) != len(searches) {
			return errNotOpenSearch
		}
		for i, o := range all.Responses {
			if err := c.check(o); err != nil {
				return err
			}
			answers[i] = o.Answer
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}
