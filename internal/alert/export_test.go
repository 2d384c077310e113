package alert

import "context"

func (d *Desk) SendTest(ctx context.Context, opts Options) []Channel { return d.sendTest(ctx, opts) }
