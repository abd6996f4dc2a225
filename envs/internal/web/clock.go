package web

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/chromedp/cdproto/page"

	"github.com/forkgap/forkgap/internal/rng"
)

// draw is the page's seed from this instant on. It is renewed at every step, so that
// one draw more or less shifts no later ones.
func (t *Tab) draw() int32 { return int32(rng.Derive(t.seed, uint64(t.now))) }

// announce tells the time to whatever document loads next.
func (t *Tab) announce(ctx context.Context, clipboard string) error {
	source, err := invoke("start => window === top && __forkgap.begin(start)", map[string]any{
		"now": t.now, "epoch": t.opt.Start.UnixMilli(), "seed": t.draw(), "patience": t.opt.Patience.Milliseconds(), "clipboard": clipboard,
	})
	if err == nil && t.prelude != "" {
		err = Send(ctx, t, page.RemoveScriptToEvaluateOnNewDocument, page.RemoveScriptToEvaluateOnNewDocumentParams{Identifier: t.prelude})
	}
	if err != nil {
		return err
	}
	added, err := Call(ctx, t, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
	t.prelude = added.Identifier
	return err
}

// beginStep renews the page's randomness. An action also ends the notices of the last.
func (t *Tab) beginStep(ctx context.Context, acts bool) error {
	var clipboard string
	err := t.Eval(ctx, "([seed, acts]) => { const pin = __forkgap; pin.seed(seed); if (acts) pin.notices = []; return pin.clipboard }", []any{t.draw(), acts}, &clipboard)
	if err != nil {
		return err
	}
	return t.announce(ctx, clipboard)
}

// mostLoads bounds the rounds of loading at one instant, for a page that never stops.
const mostLoads = 40

// tick moves the clock to an instant, and waits for all that then happens.
func (t *Tab) tick(ctx context.Context, now int64) error {
	t.now = now
	return t.calm(ctx, false, false)
}

// rest waits for all that an input has set off, without moving the clock.
func (t *Tab) rest(ctx context.Context) error {
	if _, err := t.traffic.wait(ctx); err != nil {
		return err
	}
	return t.calm(ctx, true, false)
}

// calm runs the page until it has nothing left to do. With frame set, it gets at least
// one real frame.
func (t *Tab) calm(ctx context.Context, loaded, frame bool) error {
	const run = "([now, loaded, frame]) => { __forkgap.dirty ||= frame; return __forkgap.run(now, loaded) }"
	for range mostLoads {
		err := t.Eval(ctx, run, []any{t.now, loaded, frame}, &t.next)
		left := navigated(err)
		if left {
			t.traffic.begin("left", 20*time.Millisecond)
		} else if err != nil {
			return err
		}
		if loaded, err = t.traffic.wait(ctx); err != nil || !loaded {
			return err
		}
	}
	return nil
}

// Pass lets time go by on the page's clock, as fast as the page can follow.
func (t *Tab) Pass(ctx context.Context, d time.Duration) error {
	end, err := t.now+d.Milliseconds(), t.calm(ctx, false, true)
	for spins := 0; err == nil && (t.now < end || t.next <= end && spins < mostLoads); {
		if spins++; t.next > t.now {
			spins = 0
		} else if spins > mostLoads { // Each timer sets another for the same instant.
			t.next = t.now + 1
		}
		err = t.tick(ctx, min(max(t.next, t.now), end))
	}
	return err
}

// longest is the most time on the page's clock that a script may wait for.
const longest = time.Minute

// Until moves the clock from one timer to the next, until a function returns true.
func (t *Tab) Until(ctx context.Context, function string, argument any) error {
	end, limit := t.now+longest.Milliseconds(), time.Now().Add(t.opt.Patience)
	for err := t.tick(ctx, t.now); ; {
		var holds bool
		if err == nil {
			err = t.Eval(ctx, "async argument => Boolean(await ("+function+"\n)(argument))", argument, &holds)
		}
		switch {
		case err != nil || holds:
			return err
		case t.next <= end:
			err, limit = t.tick(ctx, max(t.next, t.now)), time.Now().Add(t.opt.Patience)
		case time.Now().After(limit):
			return scriptError(fmt.Sprintf("it did not come about within %v on the page's clock", longest))
		default: // Only something real can bring it about.
			err = t.rest(ctx)
		}
	}
}

// Run is like [Tab.Eval], but moves the clock for as long as the function waits.
func (t *Tab) Run(ctx context.Context, function string, argument, result any) error {
	const start = `=> {
		const job = (__forkgap.job = {});
		(async () => (%s
		)(argument))().then((value) => ({ value }), (error) => ({ error: String(error) })).then((end) => { job.end = end });
	}`
	var end struct {
		Value json.RawMessage
		Error string
	}
	err := t.Eval(ctx, "argument "+fmt.Sprintf(start, function), argument, nil)
	if err == nil {
		err = t.Until(ctx, "() => !__forkgap.job || __forkgap.job.end", nil) // A new page has no job.
	}
	if err == nil {
		err = t.Eval(ctx, "() => __forkgap.job?.end", nil, &end)
	}
	switch {
	case navigated(err):
		return t.rest(ctx)
	case end.Error != "":
		return scriptError(end.Error)
	case err != nil || result == nil || end.Value == nil:
		return err
	}
	return json.Unmarshal(end.Value, result)
}
