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
	return e.judgeFirstPage(ctx, t)
}

// judgeFirstPage gives the lower of the scores before and after the set-up. A new page
// lacks what the set-up put on it, and a second set-up may add to what was stored. Either
// could meet a goal that the agent did not.
func (e *env) judgeFirstPage(ctx context.Context, t *web.Tab) (j envs.Judgement, err error) {
	if err := t.Go(ctx, e.first); err != nil {
		return j, err
	}
	if err := t.Pass(ctx, web.Warmup); err != nil {
		return j, err
	}
	bare, err := e.judgeHere(ctx, t)
	switch {
	case e.task.Setup == "" || err != nil && !web.Thrown(err):
		return bare, err
	case err != nil: // The scripts need what the set-up defines.
		bare.Success = 1
	}
	if err := t.Run(ctx, script(e.task.Setup), e.variables(), nil); err != nil {
		return j, e.scriptError("setup", err)
	}
	if err := t.Pass(ctx, web.Warmup); err != nil {
		return j, err
	}
	j, err = e.judgeHere(ctx, t)
	j.Success = min(j.Success, bare.Success)
	return j, err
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
