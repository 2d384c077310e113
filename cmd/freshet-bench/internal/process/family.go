package process

import (
	"sync"
	"time"

	"github.com/prometheus/procfs"
)

// Family is a process and all its descendants at one moment, the process itself first. Reading it takes Linux's /proc.
type Family []Member

// Member is a process. Sizes are in bytes, and CPU is in seconds and includes the children that have ended.
type Member struct {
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
	m.CPU = stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/ticksPerSecond
	m.Resident, m.Anonymous, m.PeakResident = float64(status.VmRSS), float64(status.RssAnon), float64(status.VmHWM)
	m.Args, err = p.CmdLine()
	return m, err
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
