package segment

import (
	"errors"
	"path/filepath"

	"freshet/index/internal/document"

	"github.com/blevesearch/bleve/v2"
)

// zapFile is where Bleve's builder puts the postings of an index.
var zapFile = filepath.Join("store", "000000000002.zap")

// layOutBleve has Bleve build an index of one placeholder document. Our zap file then replaces that index's.
func layOutBleve(dir, scratch string) error {
	mapping := bleve.NewIndexMapping()
	mapping.DefaultField = document.Text.String()
	builder, err := bleve.NewBuilder(dir, mapping, map[string]any{"buildPathPrefix": scratch})
	if err != nil {
		return err
	}
	return errors.Join(builder.Index("placeholder", struct{}{}), builder.Close())
}
