package store

import (
	"os"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// releaseMemory unmaps, every few seconds, the pages that have been read. They stay in the system's cache, and the
// process does not grow to the size of its store. The transaction keeps the mapping from moving meanwhile.
func (s *Store) releaseMemory(tx *bolt.Tx) {
	const period = 2 // seconds
	if now := time.Now().Unix() / period; s.releasedAt.Swap(now) == now {
		return
	}
	// A file that was cut short claims a size that may reach past its mapping.
	if file, err := os.Stat(s.path); err == nil {
		// The mapping is read-only and shared, so nothing is lost, and a refusal costs only memory.
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(min(tx.Size(), file.Size())), unix.MADV_DONTNEED)
	}
}
