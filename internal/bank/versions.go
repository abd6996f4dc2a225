package bank

import "encoding/json"

// A Version is the study as it was registered, or after an amendment.
type Version struct {
	Number       int
	Digest, Plan string
	Frozen       json.RawMessage
	Change       string
	Origin       string
	Finished     bool
}

// Versions lists the registration, and then the amendments.
func (b *Bank) Versions() ([]Version, error) {
	return all(b, "SELECT number, digest, plan, frozen, change, origin, finished FROM versions ORDER BY number", nil, func(v *Version) []any {
		return []any{&v.Number, &v.Digest, &v.Plan, text(&v.Frozen), &v.Change, &v.Origin, &v.Finished}
	})
}

// PutVersion adds a version. Of one that is there, it updates only the origin and
// whether it is finished.
func (b *Bank) PutVersion(v Version) error {
	return b.exec(`INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET origin = excluded.origin, finished = excluded.finished`,
		v.Number, v.Digest, v.Plan, text(&v.Frozen), v.Change, v.Origin, v.Finished)
}

// mainBranches counts the branches that a verdict rests on, errors included. It only
// grows, so it tells one state of the data from another.
const mainBranches = `(SELECT count(*) FROM episodes e JOIN points p ON p.episode = e.id JOIN branches ON point = p.id
	WHERE layer = 'natural' AND alert = 1)`

// PutLook records that a verdict can be had on the data as they stand, if there are any.
func (b *Bank) PutLook(version int) error {
	return b.exec("INSERT OR IGNORE INTO looks SELECT n, ? FROM (SELECT "+mainBranches+" n) WHERE n > 0", version)
}

// AsFinished reports whether the data are still those on which some version was finished.
func (b *Bank) AsFinished() (bool, error) {
	return b.one("SELECT 1 FROM looks JOIN versions ON number = version WHERE finished AND rollouts = "+mainBranches, nil, new(int))
}

// An Extent is how far a study has been run, its pilot aside.
type Extent struct {
	Seeds, InjectedSeeds, Replicates int
	Tasks                            []string
}

// Extent returns the highest seeds and replicate that are stored, and every task.
func (b *Bank) Extent() (e Extent, err error) {
	_, err = b.one(`SELECT coalesce(max(seed * (layer = 'natural')), 0), coalesce(max(seed * (layer = 'injected')), 0), json_group_array(DISTINCT task),
		(SELECT coalesce(max(replicate), 0) FROM episodes e JOIN points p ON p.episode = e.id JOIN branches ON point = p.id WHERE layer != 'pilot')
		FROM episodes WHERE layer != 'pilot'`, nil, &e.Seeds, &e.InjectedSeeds, text(&e.Tasks), &e.Replicates)
	return e, err
}

// A Probe is the test of one checkpoint in the fidelity gate.
type Probe struct {
	Task   string
	Number int
	Error  string
	Result json.RawMessage
}

// Probes lists the probes by task and number.
func (b *Bank) Probes() ([]Probe, error) {
	return all(b, "SELECT task, number, error, result FROM probes ORDER BY task, number", nil, func(p *Probe) []any {
		return []any{&p.Task, &p.Number, &p.Error, text(&p.Result)}
	})
}

// PutProbe stores a probe, unless one without an error is there.
func (b *Bank) PutProbe(p *Probe) error {
	return b.exec(`INSERT INTO probes VALUES (?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET error = excluded.error, result = excluded.result WHERE error != ''`,
		p.Task, p.Number, p.Error, text(&p.Result))
}

// Totals counts what a bank holds.
type Totals struct {
	// Looked is set if one of the looks was at the data as they stand.
	Looks  int
	Looked bool

	// Lost counts the natural episodes that failed.
	Lost int

	// Episodes and Points are by layer. Points counts first alerts, Later the rest,
	// and Forked the natural first alerts that have a branch.
	Episodes, Points map[Layer]int
	Later, Forked    int

	// Tasks counts those with a natural point.
	Tasks int

	// Alerts and Quiet count the transitions that the audit samples from.
	Alerts, Quiet int

	Branches, Replayed             int
	FailedEpisodes, FailedBranches int
	Steps, Calls, Tokens           int64

	// Failure is the commonest error.
	Failure string
}

// Totals counts what the bank holds.
func (b *Bank) Totals() (*Totals, error) {
	t := &Totals{Episodes: map[Layer]int{}, Points: map[Layer]int{}}
	var layer Layer
	var episodes, points int
	err := b.each(`SELECT layer, count(*), count(p.id) FROM episodes e LEFT JOIN points p ON p.episode = e.id AND p.alert = 1
		WHERE error = '' GROUP BY layer`, nil, func() error {
		t.Episodes[layer], t.Points[layer] = episodes, points
		return nil
	}, &layer, &episodes, &points)
	if err != nil {
		return nil, err
	}
	_, err = b.one(`SELECT
		(SELECT count(*) FROM looks), EXISTS (SELECT 1 FROM looks WHERE rollouts = `+mainBranches+`),
		(SELECT count(*) FROM episodes WHERE layer = 'natural' AND error != ''),
		(SELECT count(*) FROM points WHERE alert > 1),
		(SELECT count(*) FROM points p JOIN episodes e ON e.id = p.episode
			WHERE layer = 'natural' AND alert = 1 AND EXISTS (SELECT 1 FROM branches WHERE point = p.id)),
		(SELECT count(DISTINCT task) FROM points p JOIN episodes e ON e.id = p.episode WHERE layer = 'natural'),
		e.alerts, e.quiet, e.failed, b.n, b.replayed, b.failed, e.steps + b.steps, e.calls + b.calls, e.tokens + b.tokens,
		coalesce((SELECT error FROM (SELECT error FROM branches UNION ALL SELECT error FROM episodes)
			WHERE error != '' GROUP BY error ORDER BY count(*) DESC, error LIMIT 1), '')
	FROM
		(SELECT coalesce(sum(alerts * (layer != 'injected')), 0) alerts, coalesce(sum(quiet * (layer != 'injected')), 0) quiet,
			count(*) FILTER (WHERE error != '') failed, coalesce(sum(alerts + quiet), 0) steps,
			coalesce(sum(calls), 0) calls, coalesce(sum(tokens), 0) tokens FROM episodes) e,
		(SELECT count(*) n, coalesce(sum(replayed), 0) replayed, count(*) FILTER (WHERE error != '') failed,
			coalesce(sum(steps), 0) steps, coalesce(sum(calls), 0) calls, coalesce(sum(tokens), 0) tokens FROM branches) b`,
		nil, &t.Looks, &t.Looked, &t.Lost, &t.Later, &t.Forked, &t.Tasks, &t.Alerts, &t.Quiet, &t.FailedEpisodes,
		&t.Branches, &t.Replayed, &t.FailedBranches, &t.Steps, &t.Calls, &t.Tokens, &t.Failure)
	return t, err
}
