package serve

import "context"

// MemoryUse is the memory of a search process, in bytes.
type MemoryUse struct {
	Resident int64
	// Private is the part that is not a copy of a file, which the system cannot take back.
	Private int64
}

// MemoryUse measures the process.
func (p *Process) MemoryUse(ctx context.Context) (MemoryUse, error) {
	r, err := p.call(ctx, &call{Op: opMemoryUse})
	return r.MemoryUse, err
}

// Memory returns what all search processes take together, and what the machine has for them; zero if it does not tell.
func (s *Server) Memory(ctx context.Context) (resident, usable int64) {
	var private int64
	for _, p := range s.processes() {
		// A process that has just ended takes nothing.
		if f, err := p.MemoryUse(ctx); err == nil {
			resident, private = resident+f.Resident, private+f.Private
		}
	}
	return resident, memoryLimit(private)
}
