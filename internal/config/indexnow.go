package config

// IndexNow sets what /indexnow takes.
type IndexNow struct {
	// Open lets sites that are not crawled submit themselves, for the operator to approve.
	Open bool `toml:"open"`
}
