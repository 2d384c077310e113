package config

// Disk bounds what the data folder takes.
type Disk struct{}

func defaultDisk() Disk { return Disk{} }

func (Disk) validate() error { return nil }
