//go:build !linux

package store

import bolt "go.etcd.io/bbolt"

func (s *Store) releaseMemory(*bolt.Tx) {}
