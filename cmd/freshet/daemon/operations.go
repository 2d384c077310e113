package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"freshet/cmd/freshet/internal/control"
	"freshet/internal/journal"
)

// None is the input or output of an operation that has none.
type None struct{}

// Progress takes a line that says how far an operation has come.
type Progress = func(line string)

// Operation is something that the CLI or the console asks for. The same code does it with the daemon up or down.
type Operation[In, Out any] struct{ name string }

var operations = map[string]func(*Daemon, context.Context, json.RawMessage, Progress) (json.RawMessage, error){}

// operation names a method of Daemon. Its input and output travel as JSON; the output does so even beside an error.
func operation[In, Out any](name string, do func(*Daemon, context.Context, In, Progress) (Out, error)) Operation[In, Out] {
	operations[name] = func(d *Daemon, ctx context.Context, args json.RawMessage, progress Progress) (json.RawMessage, error) {
		var in In
		if err := json.Unmarshal(args, &in); err != nil {
			return nil, fmt.Errorf("read the request for %s: %w", name, err)
		}
		out, err := do(d, ctx, in, progress)
		result, encodeErr := json.Marshal(out)
		return result, errors.Join(err, encodeErr)
	}
	return Operation[In, Out]{name}
}

// handle does what a command asks.
func (d *Daemon) handle(ctx context.Context, name string, args json.RawMessage, progress Progress) (json.RawMessage, error) {
	return d.perform(ctx, journal.ViaCommand, name, args, progress)
}

// perform is the one way to an operation, and so the place where actions are journalled.
func (d *Daemon) perform(ctx context.Context, via journal.Via, name string, args json.RawMessage, progress Progress) (json.RawMessage, error) {
	do, ok := operations[name]
	if !ok {
		return nil, fmt.Errorf("the running daemon does not know %q; restart it with this version of Freshet", name)
	}
	var result json.RawMessage
	journalled := func() (err error) {
		end := d.begin(ctx, via, name, args)
		result, err = do(d, ctx, args, d.console.activity.watch(progress))
		end(err)
		return err
	}
	if !slices.Contains(urgent, name) {
		err := journalled()
		return result, err
	}
	err := d.house.reserve.Spend(journalled)
	return result, err
}

// urgent are the operations that may spend the reserve on a full disk.
var urgent = []string{Remove.name, Reinstate.name, Rollback.name, Drop.name, Invite.name}

// Call does the operation.
func (op Operation[In, Out]) Call(ctx context.Context, c *Client, in In) (Out, error) {
	return op.callWith(ctx, c.call, in, c.progress)
}

func (op Operation[In, Out]) callWith(ctx context.Context, handle control.Handler, in In, progress Progress) (out Out, err error) {
	args, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	result, err := handle(ctx, op.name, args, progress)
	if len(result) > 0 {
		err = errors.Join(err, json.Unmarshal(result, &out))
	}
	return out, err
}
