//go:build !linux

package store

import bolt "go.etcd.io/bbolt"

func (s *Store) letGo(*bolt.Tx) {}
