package chromium

import (
	"syscall"

	"github.com/prometheus/procfs"
)

// Memory returns the bytes that all the browser's processes have allocated and used.
// It leaves out the pages of the program's own files, which every process maps and the kernel can drop.
func (b *Browser) Memory() (bytes int64) {
	processes, _ := procfs.AllProcs()
	for _, p := range processes {
		if group, _ := syscall.Getpgid(p.PID); group != b.pid {
			continue
		}
		if status, err := p.NewStatus(); err == nil { // it may just have ended
			bytes += int64(status.RssAnon + status.RssShmem + status.VmSwap)
		}
	}
	return bytes
}
