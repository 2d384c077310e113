package archive

import (
	"slices"

	"freshet/internal/store"
)

// importedFolders holds the URL at which each imported folder is served. In a store from before this list, it is filled when it
// is first read, and then has the key listIsWhole.
var importedFolders = store.NewSet("imported folders")

const listIsWhole = "whole"

func noteFolder(tx *store.Tx, url string) error {
	if url == "" || importedFolders.Has(tx, url) {
		return nil
	}
	return importedFolders.Set(tx, url, true)
}

// ImportedFolders returns the URLs under which folders have been imported.
func ImportedFolders(s *store.Store) (urls []string, err error) {
	err = s.View(func(tx *store.Tx) error {
		urls = slices.Collect(importedFolders.Keys(tx, "", ""))
		return nil
	})
	if i := slices.Index(urls, listIsWhole); i >= 0 {
		return slices.Delete(urls, i, i+1), nil
	} else if err != nil {
		return nil, err
	}
	found := map[string]bool{listIsWhole: true}
	err = s.EachListing(func(_ *store.Tx, l store.Listing) error {
		if l.ImportedFrom != store.FromFile {
			found[string(l.ImportedFrom)] = true
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = s.Update(func(tx *store.Tx) error {
		for url := range found {
			if err := noteFolder(tx, url); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return ImportedFolders(s)
}
