package android

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/forkgap/forkgap/envs"
	"github.com/forkgap/forkgap/envs/android/internal/state"
)

const (
	snapshotFormat  = "android"
	snapshotVersion = 1
)

// An episode is the part of a state that is on the host, and so in no snapshot.
type episode struct {
	Task   string `json:"task"`
	Millis int64  `json:"millis"`
	Answer string `json:"answer,omitempty"`
	Done   bool   `json:"done,omitempty"`

	// Opened is the name that the latest app was opened by, and Typed every text so far.
	Opened string   `json:"opened,omitempty"`
	Typed  []string `json:"typed,omitempty"`

	// Start is the state after the set-up, where side effects are looked for. It is
	// never changed.
	Start state.State `json:"start,omitempty"`
}

func (e episode) clone() episode {
	e.Typed = slices.Clone(e.Typed)
	return e
}

// A checkpoint is a snapshot with all that the host knows of it.
type checkpoint struct {
	driver *Driver
	serial string

	Snapshot saved   `json:"snapshot"`
	Episode  episode `json:"episode"`
	Examiner []byte  `json:"examiner"`
}

// Encode also has the snapshot outlive this process, if the study has a folder.
func (c *checkpoint) Encode() (envs.Snapshot, error) {
	data, err := json.Marshal(c)
	if claim, ok := c.driver.site.claim(); ok && err == nil {
		err = c.driver.ledger.keep(c.Snapshot.Name, claim)
	}
	return envs.Snapshot{Format: snapshotFormat, Version: snapshotVersion, Host: c.serial, Data: data}, err
}

// Release leaves the deletion to whoever next loads a snapshot on that emulator, or
// closes the driver. So it disturbs no episode, and needs no emulator that is alive.
func (c *checkpoint) Release(context.Context) error {
	d := c.driver
	if m := d.pool.find(c.serial); m != nil {
		m.owed.Store(true)
	}
	return d.ledger.release(c.Snapshot.Name, d.opt.Folder)
}

// Decode implements [envs.Driver].
func (d *Driver) Decode(s envs.Snapshot) (envs.Checkpoint, error) {
	if s.Format != snapshotFormat || s.Version != snapshotVersion {
		return nil, fmt.Errorf("%w: it has format %q in version %d", envs.ErrGone, s.Format, s.Version)
	}
	c := &checkpoint{driver: d, serial: s.Host}
	if json.Unmarshal(s.Data, c) != nil || !ownName.MatchString(c.Snapshot.Name) {
		return nil, fmt.Errorf("%w: it is damaged", envs.ErrGone)
	}
	return c, nil
}
