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

func TestMappedFilesDoNotCountAsMemory(t *testing.T) {
	for status, want := range map[string]int64{"VmRSS:\t9000 kB\nRssAnon:\t 70 kB\nRssFile:\t8930 kB\n": 70 << 10, "VmRSS:\t9000 kB\n": 9000 << 10, "": 0} {
		got, err := ownMemoryIn(fstest.MapFS{"proc/self/status": {Data: []byte(status)}})
		if got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: %d, %v; want %d", status, got, err, want)
		}
	}
}
