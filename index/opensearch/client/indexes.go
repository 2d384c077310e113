package client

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

// namePrefix begins the name of each of our indexes and aliases.
func (c *Client) namePrefix() string { return c.prefix + "-" + c.installation + "-" }

// Name returns the name of a version's index.
func (c *Client) Name(version string) string { return c.namePrefix() + strings.ToLower(version) }

// alias returns the name that stands for the live index.
func (c *Client) alias() string { return c.namePrefix() + "live" }

// writeAlias is the name that writes go to. A write to an index that is gone would create it anew, but one that requires an alias fails.
func writeAlias(index string) string { return index + "-write" }

// checkName refuses the names of other people's indexes, and the commas and stars by which one name would stand for many.
func (c *Client) checkName(index string) error {
	if version, ok := strings.CutPrefix(index, c.namePrefix()); !ok || !namePart.MatchString(version) {
		return fmt.Errorf("index %s is left alone: %w", index, ErrForeign)
	}
	return nil
}

// meta is kept in an index's mapping. It holds the index's own name, so that a copy that somebody made is not taken for ours.
type meta struct {
	Installation string          `json:"freshet_installation"`
	Index        string          `json:"freshet_index"`
	Metadata     json.RawMessage `json:"freshet"`
}

// owned returns the metadata of those indexes that a name or pattern stands for and that are ours.
func (c *Client) owned(ctx context.Context, pattern string) (map[string]json.RawMessage, error) {
	var found map[string]struct {
		Mappings struct {
			Meta meta `json:"_meta"`
		}
	}
	err := c.call(ctx, forVisitor, http.MethodGet, "/"+pattern+"/_mapping?expand_wildcards=open,closed&filter_path=*.mappings._meta.freshet*", nil, &found)
	ours := map[string]json.RawMessage{}
	for index, about := range found {
		if m := about.Mappings.Meta; m.Installation == c.installation && m.Index == index && c.checkName(index) == nil {
			ours[index] = m.Metadata
		}
	}
	return ours, err
}

// Metadata returns what Create was told about an index, if it is ours.
func (c *Client) Metadata(ctx context.Context, index string) (json.RawMessage, error) {
	if err := c.checkName(index); err != nil {
		return nil, err
	}
	ours, err := c.owned(ctx, index)
	metadata, ok := ours[index]
	if err == nil && !ok {
		err = fmt.Errorf("index %s is left alone: %w", index, ErrForeign)
	}
	return metadata, err
}

// Indexes lists our indexes in order.
func (c *Client) Indexes(ctx context.Context) ([]string, error) {
	ours, err := c.owned(ctx, c.namePrefix()+"*")
	return slices.Sorted(maps.Keys(ours)), err
}

// Create makes an empty index, in place of any of ours that has the name.
func (c *Client) Create(ctx context.Context, index string, settings, mappings Object, metadata json.RawMessage) error {
	if err := c.Drop(ctx, index); err != nil {
		return err
	}
	mappings = maps.Clone(mappings)
	mappings["_meta"] = meta{c.installation, index, metadata}
	body := Object{"settings": settings, "mappings": mappings, "aliases": Object{writeAlias(index): Object{}}}
	err := c.call(ctx, forBuild, http.MethodPut, "/"+index, body, nil)
	if errors.Is(err, errExists) { // the answer to an earlier attempt may have been lost
		_, err = c.Metadata(ctx, index)
	}
	return err
}

// Drop deletes an index of ours. One that is gone already is no error.
func (c *Client) Drop(ctx context.Context, index string) error {
	_, err := c.Metadata(ctx, index)
	if err == nil {
		err = c.call(ctx, forStateChange, http.MethodDelete, "/"+index, nil, nil)
	}
	if errors.Is(err, ErrMissing) {
		return nil
	}
	return err
}

// MoveAlias moves the live alias to an index in one step. With no index it takes the alias away.
func (c *Client) MoveAlias(ctx context.Context, index string) error {
	if index != "" {
		if _, err := c.Metadata(ctx, index); err != nil {
			return err
		}
	}
	ours, err := c.Indexes(ctx)
	if err != nil {
		return err
	}
	var holders map[string]struct{ Aliases map[string]struct{} }
	if err := c.call(ctx, forVisitor, http.MethodGet, "/"+c.namePrefix()+"*/_alias", nil, &holders); err != nil {
		return err
	}
	var actions []Object
	for _, name := range ours {
		switch _, holds := holders[name].Aliases[c.alias()]; {
		case name == index && !holds:
			actions = append(actions, Object{"add": Object{"index": name, "alias": c.alias()}})
		case name != index && holds:
			actions = append(actions, Object{"remove": Object{"index": name, "alias": c.alias(), "must_exist": false}})
		}
	}
	if len(actions) == 0 {
		return nil
	}
	return c.call(ctx, forStateChange, http.MethodPost, "/_aliases", Object{"actions": actions}, nil)
}
