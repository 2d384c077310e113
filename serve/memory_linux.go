package serve

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

func ownMemory() (int64, error) { return ownMemoryIn(os.DirFS("/")) }

func ownMemoryIn(root fs.FS) (int64, error) {
	const status = "proc/self/status"
	// A sandbox may not tell the kinds of resident memory apart.
	held := cmp.Or(number(root, status, "RssAnon:"), number(root, status, "VmRSS:"))
	if held == 0 {
		return 0, errors.New("measure the search process: /proc/self/status is not readable; mount /proc")
	}
	return held << 10, nil
}

func memoryLimit(held int64) int64 { return memoryLimitIn(os.DirFS("/"), held) }

// memoryLimitIn returns the memory that the search processes may take: what is available and what they hold
// already, within any control group's limit. It is 0 if the system does not tell.
func memoryLimitIn(root fs.FS, held int64) int64 {
	available := number(root, "proc/meminfo", "MemAvailable:") << 10
	if available == 0 {
		return 0
	}
	usable := available + held
	limits := []string{"sys/fs/cgroup/memory/memory.limit_in_bytes", "sys/fs/cgroup/memory.max"}
	for group := path.Clean("/" + field(root, "proc/self/cgroup", "0::")); group != "/"; group = path.Dir(group) {
		limits = append(limits, path.Join("sys/fs/cgroup", group, "memory.max"))
	}
	for _, file := range limits {
		if limit := number(root, file, ""); limit > 0 {
			usable = min(usable, limit)
		}
	}
	return usable
}

// field returns the word that follows label at the start of a line of a file, or "".
func field(root fs.FS, file, label string) string {
	data, _ := fs.ReadFile(root, file)
	for line := range strings.Lines(string(data)) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			word, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			return word
		}
	}
	return ""
}

func number(root fs.FS, file, label string) int64 {
	n, _ := strconv.ParseInt(field(root, file, label), 10, 64)
	return n
}
