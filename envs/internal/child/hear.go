package child

import (
	"context"

	"github.com/forkgap/forkgap/envs"
)

// hear passes on the replies that a message tells of, and checks that the child may go on.
func (p *Process) hear(ctx context.Context, in message) error {
	for _, r := range in.Replies {
		r.Caller = p.opt.Name
		envs.ReportReply(ctx, r)
	}
	if p.opt.Check == nil {
		return nil
	}
	return p.opt.Check()
}
