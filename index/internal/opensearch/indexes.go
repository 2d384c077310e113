package opensearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// stem begins the name of each of our indexes and aliases.
func (c *Client) stem() string { return c.prefix + "-" + c.mark + "-" }

// Name returns the name of a version's index.
func (c *Client) Name(version string) string { return c.stem() + strings.ToLower(version) }

// Alias returns the name that stands for the live index.
func (c *Client) Alias() string { return c.stem() + "live" }

// writeAlias names an index to writes. A write to a name that is gone may create an index, but one that requires an alias fails.
func writeAlias(index string) string { return index + "-write" }

// checkName keeps out other people's names, and the commas and stars by which one name would stand for many.
func (c *Client) checkName(index string) error {
	if version, ok := strings.CutPrefix(index, c.stem()); !ok || !namePart.MatchString(version) {
		return fmt.Errorf("index %s is left alone: %w", index, ErrForeign)
	}
	return nil
}

// meta is kept in an index's mapping. With the index's own name in it, a copy that somebody made is not ours.
type meta struct {
	Mark  string          `json:"freshet_installation"`
	Index string          `json:"freshet_index"`
	Facts json.RawMessage `json:"freshet"`
}

// owned returns the facts of those indexes that a name or pattern stands for and that are ours.
func (c *Client) owned(ctx context.Context, pattern string) (map[string]json.RawMessage, error) {
	var found map[string]struct {
		Mappings struct {
			Meta meta `json:"_meta"`
		}
	}
	err := c.call(ctx, brief, http.MethodGet, "/"+pattern+"/_mapping?expand_wildcards=open,closed&filter_path=*.mappings._meta.freshet*", nil, &found)
	ours := map[string]json.RawMessage{}
	for index, about := range found {
		if m := about.Mappings.Meta; m.Mark == c.mark && m.Index == index && c.checkName(index) == nil {
			ours[index] = m.Facts
		}
	}
	return ours, err
}

// Facts returns what Create was told about an index, if it is ours.
func (c *Client) Facts(ctx context.Context, index string) (json.RawMessage, error) {
	if err := c.checkName(index); err != nil {
		return nil, err
	}
	ours, err := c.owned(ctx, index)
	facts, ok := ours[index]
	if err == nil && !ok {
		err = fmt.Errorf("index %s is left alone: %w", index, ErrForeign)
	}
	return facts, err
}

// Indexes lists our indexes in order.
func (c *Client) Indexes(ctx context.Context) ([]string, error) {
	ours, err := c.owned(ctx, c.stem()+"*")
	return slices.Sorted(maps.Keys(ours)), err
}

// Create makes an empty index, in place of any of ours that has the name.
func (c *Client) Create(ctx context.Context, index string, settings, mappings Object, facts json.RawMessage) error {
	if err := c.Drop(ctx, index); err != nil {
		return err
	}
	mappings = maps.Clone(mappings)
	mappings["_meta"] = meta{c.mark, index, facts}
	body := Object{"settings": settings, "mappings": mappings, "aliases": Object{writeAlias(index): Object{}}}
	err := c.call(ctx, long, http.MethodPut, "/"+index, body, nil)
	if errors.Is(err, errExists) { // as it does if the answer to an earlier attempt was lost
		_, err = c.Facts(ctx, index)
	}
	return err
}

// Drop deletes an index of ours. One that is gone already is no error.
func (c *Client) Drop(ctx context.Context, index string) error {
	_, err := c.Facts(ctx, index)
	if err == nil {
		err = c.call(ctx, steady, http.MethodDelete, "/"+index, nil, nil)
	}
	if errors.Is(err, ErrMissing) {
		return nil
	}
	return err
}

// Point moves the live alias to an index in one step. With no index it takes the alias away.
func (c *Client) Point(ctx context.Context, index string) error {
	if index != "" {
		if _, err := c.Facts(ctx, index); err != nil {
			return err
		}
	}
	ours, err := c.Indexes(ctx)
	if err != nil {
		return err
	}
	var holders map[string]struct{ Aliases map[string]struct{} }
	if err := c.call(ctx, brief, http.MethodGet, "/"+c.stem()+"*/_alias", nil, &holders); err != nil {
		return err
	}
	var actions []Object
	for _, name := range ours {
		switch _, holds := holders[name].Aliases[c.Alias()]; {
		case name == index && !holds:
			actions = append(actions, Object{"add": Object{"index": name, "alias": c.Alias()}})
		case name != index && holds:
			actions = append(actions, Object{"remove": Object{"index": name, "alias": c.Alias(), "must_exist": false}})
		}
	}
	if len(actions) == 0 {
		return nil
	}
	return c.call(ctx, steady, http.MethodPost, "/_aliases", Object{"actions": actions}, nil)
}
