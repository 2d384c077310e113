package folder

import "syscall"

func changeTime(s *syscall.Stat_t) int64 { return s.Ctimespec.Nano() }

func device(s *syscall.Stat_t) uint64 { return uint64(uint32(s.Dev)) }
