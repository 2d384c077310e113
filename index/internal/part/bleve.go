package part

import (
	"errors"
	"path/filepath"

	"github.com/blevesearch/bleve/v2"
)

// segmentFile is where Bleve's builder puts the one segment of an index.
var segmentFile = filepath.Join("store", "000000000002.zap")

// layOutBleve has Bleve make an index around a placeholder, whose segment ours then replaces.
func layOutBleve(dir, scratch string) error {
	mapping := bleve.NewIndexMapping()
	mapping.DefaultField = Text.String()
	builder, err := bleve.NewBuilder(dir, mapping, map[string]any{"buildPathPrefix": scratch})
	if err != nil {
		return err
	}
	return errors.Join(builder.Index("placeholder", struct{}{}), builder.Close())
}
