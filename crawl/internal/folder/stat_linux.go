package folder

import "syscall"

func changeTime(s *syscall.Stat_t) int64 { return s.Ctim.Nano() }

func device(s *syscall.Stat_t) uint64 { return s.Dev }
