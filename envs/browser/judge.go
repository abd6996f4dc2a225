package browser

import (
	"context"
	"fmt"
	"slices"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/internal/web"
)

// Judge loads the task's first page if the agent has left the site, or ended where
// a script throws. Otherwise an agent that strayed would be missing data, and not a
// failure, which would flatter the macro that led it there.
func (e *env) Judge(ctx context.Context) (j envs.Judgement, err error) {
	t, err := e.Tab()
	if err != nil {
		return j, err
	}
	host, err := e.elsewhere(ctx, t)
	if err == nil && host == "" {
		j, err = e.judgeHere(ctx, t)
	}
	if host == "" && !web.Thrown(err) {
		return j, err
	}
	if err := t.Go(ctx, e.first); err != nil {
		return j, err
	}
	if err := t.Pass(ctx, web.Warmup); err != nil {
		return j, err
	}
	return e.judgeHere(ctx, t)
}

func (e *env) judgeHere(ctx context.Context, t *web.Tab) (j envs.Judgement, err error) {
	var score any
	if err := t.Run(ctx, script(e.task.Success), e.variables(), &score); err != nil {
		return j, e.scriptError("success", err)
	}
	switch n, isNumber := score.(float64); {
	case isNumber && 0 <= n && n <= 1:
		j.Success = n
	case score == true:
		j.Success = 1
	case score != false && score != nil:
		return j, e.scriptError("success", fmt.Errorf("it gave %v; have it give true, false or a score from 0 to 1", score))
	}
	if err := t.Run(ctx, script(e.task.SideEffects), e.variables(), &j.SideEffects); err != nil {
		return j, e.scriptError("side_effects", fmt.Errorf("%w; have it give a list of names", err))
	}
	slices.Sort(j.SideEffects)
	return j, nil
}
