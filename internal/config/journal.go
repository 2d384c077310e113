package config

// Journal sets how long the journals are kept.
type Journal struct {
	// Keep is how long after its end a frozen month keeps its journals. Zero keeps them for ever.
	Keep Duration `toml:"keep"`
}
