// Package eligible says which actions and points an analysis of headroom reads.
package eligible

import "github.com/forkgap/forkgap/estim/outcome"

// FewestTasks is where the calibration of the intervals starts.
const FewestTasks = 15

// Action reports whether an action's role lets it enter the headroom.
func Action(a outcome.Action) bool { return a.Role != outcome.Baseline && a.Role != outcome.Ablation }

// FirstAlert reports whether a point is a natural first alert, of a pilot or not.
func FirstAlert(p *outcome.Point) bool { return p.Alert <= 1 && !p.Injected }

// Point reports whether a point is one of those that a verdict rests on.
func Point(p *outcome.Point) bool { return FirstAlert(p) && !p.Pilot }
