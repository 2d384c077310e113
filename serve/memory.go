package serve

import "context"

// Memory returns the bytes that the process holds and the system cannot take back. That leaves out the mapped files of the index.
func (p *Process) Memory(ctx context.Context) (int64, error) {
	r, err := p.call(ctx, &call{Op: opMemory})
	return r.Memory, err
}

// Memory returns what all search processes hold together, and what the machine has for them; zero if it does not tell.
func (s *Server) Memory(ctx context.Context) (held, usable int64) {
	for _, p := range s.processes() {
		// A process that has just ended holds nothing.
		if bytes, err := p.Memory(ctx); err == nil {
			held += bytes
		}
	}
	return held, memoryLimit(held)
}
