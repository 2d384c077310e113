package serve

import (
	"testing"
	"testing/fstest"
)

func TestRoomIsWhatIsAvailableWithinTheControlGroup(t *testing.T) {
	root := fstest.MapFS{}
	for _, step := range []struct {
		file, content string
		want          int64
	}{
		{"proc/self/cgroup", "0::/system.slice/freshet.service\n", 0},
		{"proc/meminfo", "MemTotal:  8000 kB\nMemAvailable:    4000 kB\n", 4000<<10 + 7},
		{"sys/fs/cgroup/system.slice/freshet.service/memory.max", "max\n", 4000<<10 + 7},
		{"sys/fs/cgroup/system.slice/memory.max", "2000000\n", 2000000},
		{"sys/fs/cgroup/memory/memory.limit_in_bytes", "1000000\n", 1000000},
	} {
		root[step.file] = &fstest.MapFile{Data: []byte(step.content)}
		if got := memoryLimitIn(root, 7); got != step.want {
			t.Errorf("with %s: %d, want %d", step.file, got, step.want)
		}
	}
}
