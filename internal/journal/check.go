package journal

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// Check reads every file that the catalog names. It returns how many there are, and what is lost or damaged.
func Check(dir string) (files int, problems []error, err error) {
	entries, err := readCatalog(dir)
	if err != nil {
		return 0, nil, err
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		if path := dayPath(dir, entry.Stream, entry.Day); !seen[path] {
			seen[path] = true
			if problem := checkFile(path); problem != nil {
				problems = append(problems, problem)
			}
		}
	}
	return len(seen), problems, nil
}

func checkFile(path string) error {
	before, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("%s is missing", path)
	} else if err != nil {
		return err
	}
	var damage error
	end, err := scan(path, 0, func(_ struct{ At time.Time }, bad error) bool {
		damage = bad
		return bad == nil
	})
	if err == nil && damage == nil && end < before.Size() {
		damage = &DamageError{path, end}
	}
	return errors.Join(err, damage)
}
