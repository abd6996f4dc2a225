package power

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/rng"
)

func synthesize(t *testing.T, w World, d Design, seed uint64) *outcome.Table {
	t.Helper()
	table, err := Synthesize(w, d, seed)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// The formulas that tune a world must agree with its own points, ranked by
// trying every order.
func TestWorldsHaveTheGapAskedFor(t *testing.T) {
	const macros, points = 5, 60_000
	for _, kind := range Kinds() {
		for i, w := range []World{{Gap: 0}, {Gap: 0.08}, {Gap: 0.05, Masks: 0.4, Dead: 0.3, SideEffects: 0.1}, {Gap: 0.12, Tied: true, Contrast: 1}} {
			w.Kind = kind
			n, g := w.nature(macros), newGrower(Design{Tasks: points, Seeds: 1, Macros: macros})
			if err := n.tune(w.Gap); err != nil {
				t.Fatal(err)
			}
			n.deterministic = i == 2 // That must not move the gap.
			r := rng.New(1)
			for _, task := range g.tasks {
				g.addTask(&n, "", task, g.agents, g.seeds, r)
			}
			if got := bruteHeadroom(g.q, macros) * (1 - w.SideEffects); math.Abs(got-w.Gap) > 0.004 {
				t.Errorf("%+v has a gap of %.4f", w, got)
			}
		}
	}
}

func TestSharedSeeds(t *testing.T) {
	for _, sharing := range []float64{0, 0.5, 1} {
		// All macros tie, so two rollouts of a replicate differ only if they drew apart.
		table := synthesize(t, World{Kind: Sparse, SharedSeeds: sharing}, Design{Tasks: 5000, Seeds: 1, Replicates: 2, Macros: 2}, 1)
		var within, across float64
		for rows := range slices.Chunk(table.Rows, 4) {
			within += math.Abs(rows[0].Success-rows[2].Success) + math.Abs(rows[1].Success-rows[3].Success)
			across += math.Abs(rows[0].Success-rows[3].Success) + math.Abs(rows[1].Success-rows[2].Success)
		}
		if got := 1 - within/across; math.Abs(got-sharing) > 0.04 {
			t.Errorf("sharing %g gives %.3f", sharing, got)
		}
	}
}

func TestAdaptiveDesignKeepsItsBudget(t *testing.T) {
	table := synthesize(t, World{Kind: Diffuse, Gap: 0.08, AlertRate: 0.5}, Design{Tasks: 4000, Seeds: 3, Replicates: 8, Adaptive: true}, 1)
	if err := table.Validate(); err != nil {
		t.Fatal(err)
	}
	least := slices.MinFunc(table.Points, func(a, b outcome.Point) int { return int(1e4 * (a.DeepenP - b.DeepenP)) }).DeepenP
	if points, mean := len(table.Points), float64(len(table.Rows))/float64(7*len(table.Points)); math.Abs(mean-8) > 0.4 || least < 0.08 || points < 5800 || points > 6200 {
		t.Errorf("%d points with %.2f replicates a cell, and a least probability of %g", points, mean, least)
	}
}

func TestOneSeedGivesOneResult(t *testing.T) {
	w, d := World{Kind: Sharp, Gap: 0.05, Masks: 0.2, SideEffects: 0.1, Steps: 9}, Design{Tasks: 20, Seeds: 2, Replicates: 5, Agents: 2, Adaptive: true}
	csv := func(seed uint64) string {
		var b bytes.Buffer
		if err := synthesize(t, w, d, seed).WriteCSV(&b); err != nil {
			t.Fatal(err)
		}
		return b.String()
	}
	if first := csv(1); first != csv(1) || first == csv(2) {
		t.Error("the seed does not decide the table")
	}
	simulate := func(workers int) string {
		opt := DefaultOptions()
		opt.Rule.Workers, opt.Studies = workers, 30
		studies, err := Simulate(t.Context(), w, d, opt)
		return fmt.Sprint(studies, err)
	}
	if simulate(1) != simulate(4) {
		t.Error("the number of workers changed a simulation")
	}
}

func TestRefusals(t *testing.T) {
	sound := Design{Tasks: 10, Seeds: 1, Replicates: 1}
	for name, c := range map[string]struct {
		w World
		d Design
	}{
		"unknown world":   {World{Kind: "flat"}, sound},
		"unreachable gap": {World{Kind: Sparse, Gap: 0.5, Dead: 0.5}, sound},
		"sharing":         {World{Kind: Rare, SharedSeeds: 80}, sound},
		"no tasks":        {World{Kind: Rare}, Design{Seeds: 1, Replicates: 1}},
		"too large":       {World{Kind: Rare}, Design{Tasks: 1 << 30, Seeds: 1 << 30, Replicates: 1 << 30}},
		"nothing to add":  {World{Kind: Rare}, Design{Tasks: 10, Seeds: 1, Replicates: 3, Adaptive: true}},
		"no alerts":       {World{Kind: Rare, AlertRate: 1e-9}, sound},
	} {
		if _, err := Synthesize(c.w, c.d, 0); !errors.Is(err, ErrInput) {
			t.Errorf("%s: got %v", name, err)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Simulate(ctx, World{Kind: Rare}, sound, DefaultOptions()); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: got %v", err)
	}
}
