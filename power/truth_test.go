package power

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/forkgap/forkgap/bootstrap"
	"github.com/forkgap/forkgap/internal/rng"
)

// bruteHeadroom returns the headroom of points that weigh equally, by trying every
// ranking. At most three macros are masked, so four places decide a ranking.
func bruteHeadroom(values []float64, macros int) float64 {
	oracle, fixed := 0.0, 0.0
	for q := range slices.Chunk(values, macros) {
		oracle += slices.Max(slices.DeleteFunc(slices.Clone(q), math.IsNaN))
	}
	for _, ranking := range combin.Permutations(macros, 4) {
		total := 0.0
		for q := range slices.Chunk(values, macros) {
			total += q[ranking[slices.IndexFunc(ranking, func(a int) bool { return !math.IsNaN(q[a]) })]]
		}
		fixed = max(fixed, total)
	}
	return (oracle - fixed) / float64(len(values)/macros)
}

// The formulas must agree with a great many seeds of the same few tasks.
func TestOwnHeadroomIsThatOfManyNewSeeds(t *testing.T) {
	const macros = 5
	d := Design{Tasks: 6, Seeds: 5000, Macros: macros}
	for _, kind := range Kinds() {
		for _, w := range []World{{Gap: 0}, {Gap: 0.25}, {Gap: 0.1, Masks: 0.4, Dead: 0.3, SideEffects: 0.1}} {
			w.Kind = kind
			n, g, r := w.nature(macros), newGrower(d), rng.New(1)
			if err := n.tune(w.Gap); err != nil {
				t.Fatal(err)
			}
			n.forecast = n.forecaster()
			g.reset(&n)
			for i, task := range g.tasks {
				// Special tasks are too rare in Mixed to leave to chance.
				seed := r.Uint64()
				for n.drawTerm(&g.task, rng.New(seed)); i < 2 && w.Gap > 0 && !g.task.special; n.drawTerm(&g.task, rng.New(seed)) {
					seed++
				}
				g.addTask(&n, "", task, g.agents, g.seeds, rng.New(seed))
			}
			got, want := g.ownHeadroom(), bruteHeadroom(g.q, macros)*(1-w.SideEffects)
			if math.Abs(got-want) > 0.005 || w.Gap == 0 && got != 0 {
				t.Errorf("%+v: the tasks' headroom is %.4f, want %.4f", w, got, want)
			}
		}
	}
}

func TestTruthFollowsTheScope(t *testing.T) {
	// One special task in twenty holds 4 pp, which the ranking that starts with its
	// good macro takes whole. Only a second one can leave any headroom.
	w, d := World{Kind: Clustered, Gap: 0.04, SharedSeeds: 1}, Design{Tasks: 20, Seeds: 2, Replicates: 2}
	truths := func(scheme bootstrap.Scheme) map[float64]bool {
		opt := studies(60, 1)
		opt.Rule.Scheme = scheme
		results, err := Simulate(t.Context(), w, d, opt)
		if err != nil {
			t.Fatal(err)
		}
		seen := map[float64]bool{}
		for _, s := range results {
			seen[float64(s.Truth)] = true
		}
		return seen
	}
	if seen := truths(bootstrap.Task); len(seen) != 1 || !seen[0.04] {
		t.Errorf("for new tasks the truths are %v, want the world's gap", seen)
	}
	if seen := truths(bootstrap.Seed); !seen[0] || !seen[0.04] || !seen[0.08] {
		t.Errorf("for these tasks the truths are %v, want multiples of 0.04", seen)
	}
}

func TestLeaderAndMixedAreAsDefined(t *testing.T) {
	leader := World{Kind: Leader}.nature(7)
	if got := slices.Sorted(slices.Values(leader.effects)); !slices.Equal(got, []float64{-4, -3, -2.4, -2, -1.4, -1, 0}) || leader.taskSD != 2.8 || leader.pointSD != 2.8 {
		t.Errorf("leader is %+v", leader)
	}
	if got := slices.Sorted(slices.Values(World{Kind: Leader}.nature(20).effects)); got[18] != -1 {
		t.Errorf("with 20 macros the runner-up has %g", got[18])
	}
	// H = (share * 0.8 + (1 - share) * rate) * 6/7.
	for gap, want := range map[float64][2]float64{0.0305: {0.02, (0.0305*7/6 - 0.016) / 0.98}, 0.006: {0.00875, 0}} {
		n := World{Kind: Mixed}.nature(7)
		if err := n.tune(gap); err != nil || math.Abs(n.specialShare()-want[0]) > 1e-9 || math.Abs(n.thinRate()-want[1]) > 1e-9 {
			t.Errorf("mixed at %g has a share of %g and a rate of %g, want %v (%v)", gap, n.specialShare(), n.thinRate(), want, err)
		}
	}
}
