package process

import (
	"sync"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Family is a process and all its descendants at one moment, the process itself first. Reading it takes Linux's /proc.
type Family []Member

// Member is a process. Sizes are in bytes, and CPU is in seconds and includes the children that have ended.
type Member struct {
	PID  int
	Args []string
	CPU  float64
	// Resident includes the mapped files that the kernel can drop at will; Anonymous does not.
	Resident, Anonymous, PeakResident float64
}

// ReadFamily passes over a process that ends while it is read.
func ReadFamily(pid int) (family Family) {
	all, _ := procfs.AllProcs()
	children := map[int][]int{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], p.PID)
		}
	}
	for queue := []int{pid}; len(queue) > 0; queue = queue[1:] {
		if m, err := readMember(queue[0]); err == nil {
			family, queue = append(family, m), append(queue, children[queue[0]]...)
		}
	}
	return family
}

func readMember(pid int) (m Member, err error) {
	const ticksPerSecond = 100
	p, err := procfs.NewProc(pid)
	if err != nil {
		return m, err
	}
	stat, err := p.Stat()
	if err != nil {
		return m, err
	}
	status, err := p.NewStatus()
	if err != nil {
		return m, err
	}
	m.PID, m.CPU = pid, stat.CPUTime()+float64(stat.CUTime+stat.CSTime)/ticksPerSecond
	m.Resident, m.Anonymous, m.PeakResident = float64(status.VmRSS), float64(status.RssAnon), float64(status.VmHWM)
	m.Args, err = p.CmdLine()
	return m, err
}

// CPUClock returns the CPU time that the members have used by now. Unlike their CPU, it is fine enough to time one request.
func (f Family) CPUClock() (total time.Duration) {
	for _, m := range f {
		var used unix.Timespec
		if unix.ClockGettime(int32(^m.PID<<3|2), &used) == nil { // the clock that clock_getcpuclockid(3) gives
			total += time.Duration(used.Nano())
		}
	}
	return total
}

// Total adds up the members.
func (f Family) Total() (total Member) {
	for _, m := range f {
		total.CPU += m.CPU
		total.Resident += m.Resident
		total.Anonymous += m.Anonymous
	}
	return total
}

// Watch samples a living family at an interval. Once stop has returned, there are no more calls.
func Watch(pid int, interval time.Duration, sample func(Family)) (stop func()) {
	var watcher sync.WaitGroup
	done := make(chan struct{})
	watcher.Go(func() {
		for tick := time.Tick(interval); ; {
			if family := ReadFamily(pid); len(family) > 0 {
				sample(family)
			}
			select {
			case <-done:
				return
			case <-tick:
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		watcher.Wait()
	})
}
