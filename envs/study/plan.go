package study

import (
	"time"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/envs/recovery"
	"github.com/forkgap/forkgap/estim"
	"github.com/forkgap/forkgap/internal/strict"
)

// A Plan is a study file: all that is declared before any data exist. The manual's
// page on study files explains each key. Start from [DefaultPlan] or [ParsePlan].
type Plan struct {
	Format int    `yaml:"forkgap_format"`
	Name   string `yaml:"name"`
	Seed   uint64 `yaml:"rng_seed"`

	Environment Part   `yaml:"environment"`
	Agents      []Part `yaml:"agents"`

	// Judge, if set, verifies tasks in place of the environment.
	Judge *Part `yaml:"judge,omitempty"`

	// Tasks are patterns of task IDs, in which * stands for any text.
	Tasks      []string `yaml:"tasks"`
	Seeds      int      `yaml:"seeds"`
	Replicates int      `yaml:"replicates"`
	Adaptive   bool     `yaml:"adaptive"`

	// Alerts is how many of an episode's alerts are forked.
	Alerts int `yaml:"alerts"`

	// BranchSteps caps a branch. Zero leaves it what remains of its task's budget.
	BranchSteps int `yaml:"branch_steps"`

	// Trajectories is the number of replicates whose every step is kept.
	Trajectories int `yaml:"trajectories"`

	// Budget may change from run to run. It is no part of the study's identity.
	Budget BudgetPlan `yaml:"budget,omitempty"`

	Recovery RecoveryPlan `yaml:"recovery"`
	Injected InjectedPlan `yaml:"injected"`
	Pilot    PilotPlan    `yaml:"pilot"`
	Fidelity FidelityPlan `yaml:"fidelity"`
	Audit    AuditPlan    `yaml:"audit"`
	Gates    GatesPlan    `yaml:"gates"`
	Analysis AnalysisPlan `yaml:"analysis"`

	source strict.Document // For the lines that errors name.
}

// A Part is an environment, an agent, a judge or a piece of recovery, as the program
// that runs a plan knows it.
type Part struct {
	// Name is the agent's, or the benchmark's in place of the environment's own.
	Name string `yaml:"name,omitempty"`
	Kind string `yaml:"kind"`

	// Screenshots gives an agent one at every step. Without it, an agent gets one only
	// of a screen that has no element tree.
	Screenshots bool `yaml:"screenshots,omitempty"`

	// Settings holds whatever can change a result, and is frozen with the study.
	Settings map[string]any `yaml:"settings,omitempty"`

	// Connection says how this machine reaches the part. It may change from run to
	// run, and enters neither the bank nor an archive.
	Connection map[string]any `yaml:"connection,omitempty"`

	source strict.Document
}

// A BudgetPlan is the most that a study may spend, in all its runs and on all its workers
// together. A part that is nil has no limit.
type BudgetPlan struct {
	Steps  *int64   `json:"steps,omitempty" yaml:"steps,omitempty"` // The actions of agents and macros.
	Calls  *int64   `json:"calls,omitempty" yaml:"calls,omitempty"` // To models.
	Tokens *int64   `json:"tokens,omitempty" yaml:"tokens,omitempty"`
	Money  *float64 `json:"money,omitempty" yaml:"money,omitempty"` // At each part's connection.prices.
}

// A RecoveryPlan freezes the detector and the macros.
type RecoveryPlan struct {
	Macros    []string `yaml:"macros"`
	Baselines []string `yaml:"baselines"`

	// Fallback ranks the macros for the alerts within a branch. Without it, further
	// recovery is off.
	Fallback []string `yaml:"fallback"`

	// Selector is the file of one that is in charge of those alerts instead, and also
	// of the alerts before a later point.
	Selector string `yaml:"selector,omitempty"`

	Wait         time.Duration   `yaml:"wait"`
	WaitAblation []time.Duration `yaml:"wait_ablation"`

	Settle SettlePlan `yaml:"settle"`

	RepeatIrreversible bool `yaml:"repeat_irreversible"`

	// Composites defines further macros, each as others in turn.
	Composites map[string][]string `yaml:"composites"`

	// Parts lists outside code that replaces pieces of the kit, or adds macros.
	Parts []Part `yaml:"parts,omitempty"`

	// Budgets changes the records of macros.
	Budgets map[string]MacroPlan `yaml:"budgets"`
}

// A MacroPlan replaces those parts of a macro's record that it sets.
type MacroPlan struct {
	Steps    *int           `yaml:"steps,omitempty"`
	Calls    *int           `yaml:"model_calls,omitempty"`
	Tokens   *int           `yaml:"tokens,omitempty"`
	Timeout  *time.Duration `yaml:"timeout,omitempty"`
	Fallback string         `yaml:"fallback,omitempty"`
}

// An InjectedPlan is the episodes in which a fault is planted.
type InjectedPlan struct {
	Seeds  int      `yaml:"seeds"`
	Faults []string `yaml:"faults"`
}

// A PilotPlan is the size of the pilot.
type PilotPlan struct {
	Points     int `yaml:"points"`
	Replicates int `yaml:"replicates"`
}

// A FidelityPlan is the test of forks.
type FidelityPlan struct {
	Checkpoints int      `yaml:"checkpoints"`
	Restores    int      `yaml:"restores"`
	Exclude     []string `yaml:"exclude"` // Patterns of tasks that cannot be rolled back.
}

// An AuditPlan holds the shares that are sampled.
type AuditPlan struct {
	Alerts   float64 `yaml:"alerts"`
	Quiet    float64 `yaml:"quiet"`
	Branches float64 `yaml:"branches"`
}

// A GatesPlan holds the limits of the gates.
type GatesPlan struct {
	Divergence    float64 `yaml:"divergence"`
	Excluded      float64 `yaml:"excluded"`
	Lost          float64 `yaml:"lost_episodes"`
	AuditedAlerts int     `yaml:"audited_alerts"`
	AuditedQuiet  int     `yaml:"audited_quiet"`
}

// A SettlePlan is the rule of [recovery.Settle].
type SettlePlan struct {
	Delay time.Duration `yaml:"delay"`
	Poll  time.Duration `yaml:"poll"`
	Limit time.Duration `yaml:"limit"`
}

// An AnalysisPlan is the decision rule. Its thresholds are in percentage points.
type AnalysisPlan struct {
	Go         float64  `yaml:"go"`
	GoLower    float64  `yaml:"go_lower"`
	Kill       float64  `yaml:"kill"`
	Level      float64  `yaml:"level"`
	TaskCap    float64  `yaml:"task_cap"`
	Looks      int      `yaml:"looks"`
	MainStrata []string `yaml:"main_strata"`
	Lambda     float64  `yaml:"lambda"`
	Mu         float64  `yaml:"mu"`

	// Folds is the number of task folds for selectors.
	Folds int `yaml:"folds"`

	// Deterministic declares that a rerun of a branch cannot differ, so that one
	// replicate suffices and copies are no fault.
	Deterministic bool `yaml:"deterministic,omitempty"`

	// Resample says what the verdict is about: new tasks like these with
	// [bootstrap.Task], or these very tasks with [bootstrap.Seed].
	Resample bootstrap.Scheme `yaml:"resample,omitempty"`
}

// The protocols that can be forked as baselines.
const (
	escalation = "escalation"
	native     = "native"
)

// DefaultPlan returns the plan that an empty study file means. It lacks an
// environment and agents.
func DefaultPlan() *Plan {
	p := &Plan{Format: planFormat, Name: "study", Tasks: []string{"*"}, Seeds: 3, Replicates: 5, Alerts: 1, Trajectories: 3}
	kit, rule := recovery.DefaultKit(), estim.DefaultGapOptions()
	r := &p.Recovery
	for _, m := range kit.Macros {
		r.Macros = append(r.Macros, m.Name)
	}
	r.Baselines, r.Wait, r.WaitAblation = []string{escalation, native}, recovery.DefaultWindow, []time.Duration{time.Second, 8 * time.Second}
	r.Settle.Delay, r.Settle.Poll, r.Settle.Limit = kit.Settle.Delay, kit.Settle.Poll, kit.Settle.Limit
	p.Pilot.Points, p.Pilot.Replicates = 40, 4
	p.Fidelity.Checkpoints, p.Fidelity.Restores = 120, 2
	p.Audit.Alerts, p.Audit.Quiet, p.Audit.Branches = 1, 0.2, 0.01
	p.Gates.Divergence, p.Gates.Excluded, p.Gates.AuditedAlerts, p.Gates.AuditedQuiet = 0.05, 0.2, 50, 50
	p.Gates.Lost = 0.02
	p.Analysis = AnalysisPlan{
		Go: 8, GoLower: 3, Kill: 3, Level: rule.Level, TaskCap: rule.TaskCap, Looks: rule.Looks,
		MainStrata: rule.MainStrata, Lambda: rule.Lambda, Mu: rule.Mu, Folds: 5, Resample: rule.Scheme,
	}
	return p
}

// rule returns the plan's decision rule, without evidence.
func (p *Plan) rule() estim.GapOptions {
	o, a := estim.DefaultGapOptions(), p.Analysis
	o.Thresholds = estim.Thresholds{Go: a.Go / 100, GoLower: a.GoLower / 100, Kill: a.Kill / 100}
	o.Level, o.TaskCap, o.Looks, o.Lambda, o.Mu, o.Seed = a.Level, a.TaskCap, a.Looks, a.Lambda, a.Mu, p.Seed
	o.MainStrata = append([]string{}, a.MainStrata...)
	o.Deterministic, o.Scheme = a.Deterministic, a.Resample
	return o
}
