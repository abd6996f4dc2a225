package estim

import "slices"

// Evidence is what a study showed beyond its outcome table.
type Evidence struct {
	FidelityFailed bool `json:"fidelity_failed"` // Forks were not shown to be equivalent.
	AuditShort     bool `json:"audit_short"`     // The detector's audit fell short.
	SimulatorOnly  bool `json:"simulator_only"`  // No emulator or device took part.

	// EpisodesLost is set if too many episodes broke down before they gave a point.
	EpisodesLost bool `json:"episodes_lost"`

	// Unfinished is set for a study that stopped early, and has taken no declared look at these data.
	Unfinished bool `json:"unfinished"`

	// Partial is set if the evidence does not vouch for every row, or if the rule
	// is not the one that was declared. The verdict is then provisional.
	Partial bool `json:"partial"`

	// Faults lists what went wrong in a study so that no claim stands, such as rollouts
	// from two models. Each is one or more whole sentences, with the remedy.
	Faults []string `json:"faults,omitempty"`

	// Blind lists what could have hidden headroom, such as a macro that never ran.
	// It blocks a Kill alone, and is written as Faults is.
	Blind []string `json:"blind,omitempty"`
}

// Join returns the evidence for the rows of two studies together.
func (e Evidence) Join(other Evidence) Evidence {
	return Evidence{
		FidelityFailed: e.FidelityFailed || other.FidelityFailed,
		AuditShort:     e.AuditShort || other.AuditShort,
		SimulatorOnly:  e.SimulatorOnly && other.SimulatorOnly,
		EpisodesLost:   e.EpisodesLost || other.EpisodesLost,
		Unfinished:     e.Unfinished || other.Unfinished,
		Partial:        e.Partial || other.Partial,
		Faults:         slices.Concat(e.Faults, other.Faults),
		Blind:          slices.Concat(e.Blind, other.Blind),
	}
}
