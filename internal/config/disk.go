package config

import "fmt"

// Disk bounds what the data folder takes.
type Disk struct {
	// Budget is the most that the data folder may take. Zero sets no bound.
	Budget Size `toml:"budget"`
	// MinFree is the room to leave on the disk. Zero leaves 1 GiB, or a twentieth of a smaller disk than 20 GiB.
	MinFree Size `toml:"min_free"`
}

func (d Disk) validate() error {
	// A number without a unit is bytes, which nobody means.
	for setting, size := range map[string]Size{"disk.budget": d.Budget, "disk.min_free": d.MinFree} {
		if size.Bytes > 0 && size.Bytes < 1e6 {
			return fmt.Errorf(`%s is only %s; write it with a unit, such as "20GiB"`, setting, size)
		}
	}
	return nil
}
