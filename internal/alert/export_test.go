package alert

import "context"

func (mgr *Manager) SendTest(ctx context.Context, opts Options) []Channel {
	return mgr.sendTest(ctx, opts)
}
