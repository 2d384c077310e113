package opensearch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"freshet/index/meaning"
	"freshet/index/opensearch/client"
)

// ErrNoKNN marks a cluster that cannot hold vectors.
var ErrNoKNN = errors.New("the cluster lacks the k-NN plugin")

// A document of Vectors is a passage's key and its vector. One more, extentID, has the fields of a meaning.Extent.
const (
	keyField, vectorField = "key", "vector"
	rowsField, sumField   = "rows", "sum"
	extentID              = "extent"
)

// Vectors is an index of the k-NN plugin with one model's vectors, for all versions that name it. It is a meaning.Remote.
type Vectors struct {
	client *client.Client
	name   string
	layout Layout
}

// VectorsID takes the place of a version's ID in the name of the index for a model.
func VectorsID(model string) string { return "vectors-" + model }

// VectorsOf contacts nobody. The layout matters only to Reset.
func VectorsOf(c *client.Client, model string, layout Layout) *Vectors {
	return &Vectors{c, c.Name(VectorsID(model)), layout}
}

// Vectors returns a model's vectors on the same cluster, for searching.
func (x *Index) Vectors(model string) *Vectors { return VectorsOf(x.client, model, Layout{}) }

// Reset makes the index anew.
func (v *Vectors) Reset(ctx context.Context, dimensions int) error {
	if has, err := v.client.HasPlugin(ctx, "opensearch-knn"); err != nil {
		return err
	} else if !has {
		return ErrNoKNN
	}
	settings := object{
		"knn": true, "number_of_shards": v.layout.Shards, "auto_expand_replicas": fmt.Sprint("0-", v.layout.Replicas), "refresh_interval": -1,
		"requests.cache.enable": false, "queries.cache.enabled": false, // they would keep the vectors of visitors' queries
	}
	number := object{"type": "long", "index": false}
	// Lucene's engine needs no native library, and a cosine needs no row's scale.
	method := object{"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
	return v.client.Create(ctx, v.name, settings, object{
		"dynamic": "strict", "_source": object{"enabled": false},
		"properties": object{
			keyField: number, rowsField: number, sumField: number,
			vectorField: object{"type": "knn_vector", "data_type": "byte", "dimension": dimensions, "method": method},
		},
	}, json.RawMessage("{}"))
}

// Add writes the extent only once every copy shows the vectors, so that no search is promised more than it can find.
func (v *Vectors) Add(ctx context.Context, vectors map[meaning.Key][]int8, upTo meaning.Extent) error {
	items := make([]client.Item, 0, len(vectors))
	for key, vector := range vectors {
		source, err := json.Marshal(object{keyField: int64(key), vectorField: vector})
		if err != nil {
			return err
		}
		items = append(items, client.Item{ID: strconv.FormatUint(uint64(key), 16), Revision: 1, Source: source})
	}
	if err := v.client.Load(ctx, v.name, items); err != nil {
		return err
	}
	if err := v.client.Refresh(ctx, v.name); err != nil {
		return err
	}
	source := fmt.Appendf(nil, `{%q:%d,%q:%d}`, rowsField, upTo.Rows, sumField, upTo.Sum)
	return v.client.Write(ctx, v.name, []client.Item{{ID: extentID, Revision: uint64(upTo.Rows), Source: source}})
}

// Extent is empty while there is no index.
func (v *Vectors) Extent(ctx context.Context) (meaning.Extent, error) {
	_, held, err := v.search(ctx, 0)
	if errors.Is(err, client.ErrMissing) {
		err = nil
	}
	return held, err
}

// Nearest searches the graph.
func (v *Vectors) Nearest(ctx context.Context, query []int8, k int) ([]meaning.Key, meaning.Extent, error) {
	return v.search(ctx, k, object{"knn": object{vectorField: object{"vector": query, "k": k}}})
}

// search returns the extent, and the keys of the best k that some queries find.
func (v *Vectors) search(ctx context.Context, k int, queries ...object) (keys []meaning.Key, held meaning.Extent, err error) {
	const aboveAnyCosine = 2
	extent := object{"constant_score": object{"filter": object{"ids": object{"values": []string{extentID}}}, "boost": aboveAnyCosine}}
	answer, err := v.client.Search(ctx, v.name, object{
		"query": object{"bool": object{"should": append(queries, extent)}}, "size": k + 1, "track_total_hits": false,
		"stored_fields": "_none_", "docvalue_fields": []string{keyField, rowsField, sumField},
	})
	for _, hit := range answer.Hits.Hits {
		number := func(field string) (n int64) {
			if values := hit.Fields[field]; len(values) > 0 && err == nil {
				err = json.Unmarshal(values[0], &n)
			}
			return n
		}
		if hit.Fields[keyField] != nil {
			keys = append(keys, meaning.Key(number(keyField)))
		} else {
			held = meaning.Extent{Rows: int(number(rowsField)), Sum: uint32(number(sumField))}
		}
	}
	return keys, held, err
}
