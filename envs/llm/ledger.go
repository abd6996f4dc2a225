package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/forkgap/forkgap/envs/internal/stop"
	"github.com/forkgap/forkgap/internal/phrase"
	"github.com/forkgap/forkgap/internal/safefile"
)

const (
	ledgerFile   = "spending.json"
	ledgerFormat = 1

	// mostModels bounds the list of models that answered for one client.
	mostModels = 8
)

// A Ledger is what the clients of one study share: what each has spent, and which
// servers have asked for a pause. It is safe for concurrent use, by one process.
//
// A call is written down before it is made, at the most that it should cost, and
// corrected afterwards. So neither other workers nor a killed process escape a cap.
type Ledger struct {
	path string
	warn func(text string)

	mu       sync.Mutex
	accounts map[string]*account // Nil until the first call, when the study has its folder.
	pauses   map[string]*pause   // By host.
	warned   map[[2]string]bool
}

// An account is all that one client has spent, in every run.
type account struct {
	Calls  int64 `json:"calls"`
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`

	// Estimated counts the calls whose tokens no server reported.
	Estimated int64 `json:"estimated_calls"`

	// Money is the tokens' worth at the latest prices.
	Money float64 `json:"money"`

	// Replies counts the calls that were answered. Cut counts those that ran into their
	// limit of tokens, and Unreadable those that were of no use.
	Replies    int64 `json:"replies"`
	Cut        int64 `json:"cut_replies"`
	Unreadable int64 `json:"unreadable_replies"`

	// Models lists the names that the server gave for the model that answered.
	Models []string `json:"models,omitempty"`
}

// title returns what messages call an account, such as `agent "planner"`.
func title(id string) string {
	if role, name, ok := strings.Cut(id, "/"); ok {
		return fmt.Sprintf("%s %q", role, name)
	}
	return id
}

type ledgerJSON struct {
	Format   int                 `json:"forkgap_format"`
	Accounts map[string]*account `json:"accounts"`
}

// usage is the cost of one attempt, or with a negative sign the undoing of it.
type usage struct{ calls, input, output, estimated int64 }

func (a *account) add(sign int64, u usage) {
	a.Calls += sign * u.calls
	a.Input += sign * u.input
	a.Output += sign * u.output
	a.Estimated += sign * u.estimated
}

// NewLedger returns the ledger of a study's folder, which must exist by the first
// call. Without a folder it is kept in memory. warn is told what a person should
// know, from any goroutine, and may be nil.
func NewLedger(dir string, warn func(text string)) *Ledger {
	l := &Ledger{warn: warn, pauses: map[string]*pause{}, warned: map[[2]string]bool{}}
	if dir != "" {
		l.path = filepath.Join(dir, ledgerFile)
	}
	if warn == nil {
		l.warn = func(string) {}
	}
	return l
}

func (l *Ledger) load() error {
	file := ledgerJSON{ledgerFormat, map[string]*account{}}
	if data, err := os.ReadFile(l.path); l.path != "" && !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return stop.Errorf("what was spent cannot be read: %v", err)
		}
		file = ledgerJSON{}
		err = json.Unmarshal(data, &file)
		if file.Format > ledgerFormat {
			return stop.Errorf("%s has format %d, and this forkgap reads up to %d; upgrade it", l.path, file.Format, ledgerFormat)
		}
		damaged := func(a *account) bool { return a == nil || min(a.Calls, a.Input, a.Output) < 0 }
		if err != nil || file.Format < 1 || file.Accounts == nil || slices.ContainsFunc(slices.Collect(maps.Values(file.Accounts)), damaged) {
			return stop.Errorf("%s is damaged, so no cap could be kept; restore it, or remove it to count from zero", l.path)
		}
	}
	l.accounts = file.Accounts
	return nil
}

// update changes a client's account and stores it, unless the change fails.
func (l *Ledger) update(c *Client, change func(*account) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.accounts == nil {
		if err := l.load(); err != nil {
			return err
		}
	}
	var a account
	if old := l.accounts[c.id]; old != nil {
		a = *old
	}
	if err := change(&a); err != nil {
		return err
	}
	a.Money = c.conn.money(a.Input, a.Output)
	if l.accounts[c.id] = &a; l.path == "" {
		return nil
	}
	// A run that is being stopped has still spent it.
	if err := safefile.WriteJSON(context.Background(), l.path, ledgerJSON{ledgerFormat, l.accounts}); err != nil {
		return stop.Errorf("what is spent cannot be recorded: %v", err)
	}
	return nil
}

// reserve enters an attempt at its worst, unless that would break the cap.
func (l *Ledger) reserve(c *Client, worst usage) error {
	return l.update(c, func(a *account) error {
		was := *a
		a.add(1, worst)
		var key, spent string
		switch limit := c.conn.Cap; {
		case limit.Calls != nil && a.Calls > *limit.Calls:
			key, spent = "calls", phrase.Grouped(was.Calls)+" of its "+phrase.Count(*limit.Calls, "call")
		case limit.Tokens != nil && a.Input+a.Output > *limit.Tokens:
			key, spent = "tokens", phrase.Grouped(was.Input+was.Output)+" of its "+phrase.Count(*limit.Tokens, "token")
		case limit.Money != nil && c.conn.money(a.Input, a.Output) > *limit.Money:
			key, spent = "money", fmt.Sprintf("%.4f of its %g in money", c.conn.money(was.Input, was.Output), *limit.Money)
		default:
			return nil
		}
		return stop.Errorf("%s has used %s, and another call could break that cap; to go on, raise connection.cap.%s in the study file", c.name, spent, key)
	})
}

// settle replaces a reservation with what the attempt came to.
func (l *Ledger) settle(c *Client, reserved usage, r *attempt) error {
	var models []string
	err := l.update(c, func(a *account) error {
		a.add(-1, reserved)
		if a.add(1, r.usage); r.err != nil {
			return nil
		}
		if a.Replies++; r.cut {
			a.Cut++
		}
		if r.served.Model != "" && !slices.Contains(a.Models, r.served.Model) && len(a.Models) < mostModels {
			a.Models = append(a.Models, r.served.Model)
		}
		models = a.Models
		return nil
	})
	if len(models) > 1 {
		l.warnOnce(c, "was answered by more than one model: %q. If they differ, this study mixes agents.", models)
	}
	return err
}

// warnOnce gives each kind of warning once for each client.
func (l *Ledger) warnOnce(c *Client, format string, args ...any) {
	l.mu.Lock()
	key := [2]string{c.id, format}
	again := l.warned[key]
	l.warned[key] = true
	l.mu.Unlock()
	if !again {
		l.warn(c.name + " " + fmt.Sprintf(format, args...))
	}
}

// Close warns of estimates and of useless replies, if this run made any call.
func (l *Ledger) Close() error {
	var warnings []string
	l.mu.Lock()
	for _, id := range slices.Sorted(maps.Keys(l.accounts)) {
		a, name := l.accounts[id], title(id)
		if a.Estimated > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: the tokens of %s of %s are estimates, as the server reported none.", name, phrase.Grouped(a.Estimated), phrase.Count(a.Calls, "call")))
		}
		if a.Unreadable > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %s of its replies could not be read, out of %s, and %s ran into the limit of tokens. They count as its own failures.",
				name, phrase.Grouped(a.Unreadable), phrase.Grouped(a.Replies), phrase.Grouped(a.Cut)))
		}
	}
	l.mu.Unlock()
	for _, text := range warnings {
		l.warn(text)
	}
	return nil
}

// countUnreadable enters a reply that was of no use.
func (c *Client) countUnreadable(modelReply) error {
	return c.ledger.update(c, func(a *account) error {
		a.Unreadable++
		return nil
	})
}
