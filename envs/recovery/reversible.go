package recovery

import (
	"context"
	"strings"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/recovery/internal/tree"
)

// Reversibility says whether an action can be undone.
type Reversibility string

// An action is masked unless it is known to be reversible.
const (
	Reversible   Reversibility = "reversible"
	Irreversible Reversibility = "irreversible"
	Unknown      Reversibility = "unknown"
)

var (
	committing = newVocabulary(
		"submit", "send", "pay", "delete", "remove", "erase", "buy", "purchase", "place order", "order now", "checkout", "check out",
		"transfer", "confirm", "post", "publish", "book", "donate", "subscribe", "uninstall", "reset", "discard",
		"提交", "发送", "支付", "付款", "删除", "清空", "购买", "下单", "转账", "确认", "确定", "发布", "卸载",
	)
	searching = newVocabulary("search", "find", "filter", "搜索", "查找")
)

// classify is the stock check. It reads the name of what the action lands on, so
// it misses a button that commits under an innocent name.
func classify(_ context.Context, a envs.Action, screen *envs.Observation) (Reversibility, error) {
	v := tree.View(screen.Elements)
	if a.Kind == envs.Type && strings.Contains(a.Text, "\n") { // A device presses Enter there.
		a.Kind = envs.Enter
	}
	switch i := intended(v, a, screen.Width); a.Kind {
	case envs.Type, envs.Swipe, envs.Back, envs.Home, envs.OpenApp, envs.Wait, envs.Answer:
		return Reversible, nil
	case envs.Enter: // It submits whatever form has the focus.
		if i >= 0 && searching.find(v[i].Name()) >= 0 {
			return Reversible, nil
		}
	case envs.Tap, envs.LongPress:
		switch {
		case i >= 0 && v[i].Role == envs.RoleInput:
			return Reversible, nil
		case committing.find(a.Target) >= 0, i >= 0 && committing.find(v.Name(i)) >= 0:
			return Irreversible, nil
		case i >= 0 && len(words(v.Name(i))) > 0:
			return Reversible, nil
		}
	}
	return Unknown, nil
}
