package estim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/forkgap/forkgap/estim/internal/pool"
	"github.com/forkgap/forkgap/estim/outcome"
	"github.com/forkgap/forkgap/internal/rng"
)

// An index is a sorted table whose points are numbered by their names, so that
// nothing built on it depends on the order of the input.
type index struct {
	*outcome.Table
	sites  []site // Ordered by benchmark, task, seed and agent.
	strata []stratumName
	tasks  int
}

type stratumName struct{ agent, benchmark string }

// A site is a point that has rows.
type site struct {
	*outcome.Point
	place    pool.Member
	from, to int32 // Its rows.
}

func newIndex(t *outcome.Table) (*index, error) {
	t, err := t.Sorted()
	if err != nil {
		return nil, err
	}
	ix := &index{Table: t, sites: make([]site, 0, len(t.Points))}
	for from, to, size := 0, 0, 1; from < len(t.Rows); from, size = to, to-from {
		// Most points have as many rows as the one before.
		point := t.Rows[from].Point
		if to = from + size; to > len(t.Rows) || t.Rows[to-1].Point != point {
			to = from
		}
		for to < len(t.Rows) && t.Rows[to].Point == point {
			to++
		}
		ix.sites = append(ix.sites, site{Point: &t.Points[point], from: int32(from), to: int32(to)})
	}
	slices.SortFunc(ix.sites, func(a, b site) int { return comparePoints(a.Point, b.Point) })

	names := map[stratumName]int32{}
	nameOf := func(i int) stratumName { return stratumName{ix.sites[i].Agent, ix.sites[i].Benchmark} }
	for i := range ix.sites {
		if i == 0 || nameOf(i) != nameOf(i-1) {
			names[nameOf(i)] = 0
		}
	}
	for name := range names {
		ix.strata = append(ix.strata, name)
	}
	slices.SortFunc(ix.strata, func(a, b stratumName) int {
		return cmp.Or(strings.Compare(a.agent, b.agent), strings.Compare(a.benchmark, b.benchmark))
	})
	for i, name := range ix.strata {
		names[name] = int32(i)
	}

	for i := range ix.sites {
		s := &ix.sites[i]
		if i > 0 {
			last := &ix.sites[i-1]
			s.place = last.place
			switch {
			case s.Benchmark != last.Benchmark:
				s.place.Benchmark++
				fallthrough
			case s.Task != last.Task:
				s.place.Task++
				fallthrough
			case s.Seed != last.Seed:
				s.place.Unit++
			}
		}
		if i == 0 || nameOf(i) != nameOf(i-1) {
			s.place.Stratum = names[nameOf(i)]
		}
	}
	ix.tasks = int(ix.sites[len(ix.sites)-1].place.Task) + 1
	return ix, nil
}

func comparePoints(a, b *outcome.Point) int {
	for _, pair := range [...][2]*string{{&a.Benchmark, &b.Benchmark}, {&a.Task, &b.Task}, {&a.Seed, &b.Seed}, {&a.Agent, &b.Agent}} {
		if c := strings.Compare(*pair[0], *pair[1]); c != 0 {
			return c
		}
	}
	switch {
	case a.Injected == b.Injected:
		return cmp.Compare(a.Alert, b.Alert)
	case a.Injected:
		return 1
	}
	return -1
}

// A span is a run of rows.
type span struct{ from, to int32 }

// eachCell visits the rows of every action at a site.
func (ix *index) eachCell(s *site, visit func(action int32, rows span)) {
	rows := ix.Rows[:s.to]
	for from, to := int(s.from), int(s.from); from < len(rows); from = to {
		action := rows[from].Action
		for to++; to < len(rows) && rows[to].Action == action; {
			to++
		}
		visit(action, span{int32(from), int32(to)})
	}
}

// cell returns the rows of one action at a site, which may be none.
func (ix *index) cell(s *site, action int32) span {
	first, _ := slices.BinarySearchFunc(ix.Rows[s.from:s.to], action, func(r outcome.Row, a int32) int { return int(r.Action - a) })
	c := span{s.from + int32(first), s.from + int32(first)}
	for c.to < s.to && ix.Rows[c.to].Action == action {
		c.to++
	}
	return c
}

func (n stratumName) String() string {
	var parts []string
	if n.agent != "" {
		parts = append(parts, "agent "+strconv.Quote(n.agent))
	}
	if n.benchmark != "" {
		parts = append(parts, "benchmark "+strconv.Quote(n.benchmark))
	}
	return cmp.Or(strings.Join(parts, " on "), "the stratum without a name")
}

// actionNamed returns the index of an action, or -1.
func (ix *index) actionNamed(name string) int32 {
	return int32(slices.IndexFunc(ix.Actions, func(a outcome.Action) bool { return a.Name == name }))
}

// shuffled returns a copy of the table with each cell's replicates renumbered
// at random.
func (ix *index) shuffled(seed uint64) *outcome.Table {
	t, r := *ix.Table, rng.New(seed, streamShuffle)
	t.Rows = slices.Clone(t.Rows)
	for i := range ix.sites {
		ix.eachCell(&ix.sites[i], func(_ int32, c span) {
			rows := t.Rows[c.from:c.to]
			r.Shuffle(len(rows), func(a, b int) { rows[a].Replicate, rows[b].Replicate = rows[b].Replicate, rows[a].Replicate })
		})
	}
	return &t
}
