package recovery

import (
	"context"
	"slices"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery/internal/tree"
)

// An Overlay is something that lies over the app.
type Overlay struct {
	// Confidence is from 0, for none, to 1. From a half, it counts as visible.
	Confidence float64 `json:"confidence"`

	// Close is the one action that is most likely to close it without accepting it.
	Close envs.Action `json:"close,omitzero"`
}

func (o Overlay) visible() bool { return o.Confidence >= 0.5 }

// closers are the names of buttons that close a dialog, the least committing first.
var closers = newVocabulary(
	"close", "dismiss", "not now", "later", "skip", "no thanks", "cancel", "got it", "ok",
	"关闭", "跳过", "稍后", "以后再说", "暂不", "取消", "知道了",
)

// findOverlay is the stock finder. It trusts the dialog role. Without that, it
// looks for a group that covers other controls and has a closing button.
func findOverlay(_ context.Context, screen *envs.Observation) (Overlay, error) {
	v := tree.View(screen.Elements)
	if from, to := v.Top(); to > 0 && v[from].Role == envs.RoleDialog {
		if button := closer(v, from, to); button >= 0 {
			return Overlay{1, tapOn(v, button)}, nil
		}
		return Overlay{1, envs.Action{Kind: envs.Back}}, nil
	}
	for i := len(v) - 1; i > 0; i-- {
		if end := v.End(i); end > i+1 && covers(v, i) {
			if button := closer(v, i, end); button >= 0 {
				return Overlay{0.7, tapOn(v, button)}, nil
			}
		}
	}
	return Overlay{}, nil
}

// closer returns the best closing button in a range of elements, or -1.
func closer(v tree.View, from, to int) int {
	best, rank := -1, len(closers)
	for i := from; i < to; i++ {
		if !v[i].Clickable || v[i].Disabled {
			continue
		}
		name := strings.TrimSpace(v.Name(i))
		if slices.Contains([]string{"×", "✕", "✖", "x", "X"}, name) {
			return i
		}
		if at := closers.find(name); 0 <= at && at < rank && committing.find(name) < 0 {
			best, rank = i, at
		}
	}
	return best
}

// covers reports whether element i is drawn over a control that is not its ancestor.
func covers(v tree.View, i int) bool {
	for j := range i {
		if v.Control(j) && v[i].Bounds.Contains(v[j].Bounds.Centre()) && v.End(j) <= i {
			return true
		}
	}
	return false
}

func tapOn(v tree.View, i int) envs.Action {
	return envs.Action{Kind: envs.Tap, At: v[i].Bounds.Centre(), Target: v.Name(i)}
}
