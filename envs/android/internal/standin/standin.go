// Package standin is an emulator for tests: a console, and a device that speaks the
// wire protocol of adbd to a real adb server. Both can fail as real ones are known to.
//
// The device is a small model in memory, with one app for notes. Its shell is a real
// interpreter that can run no program and open no file of the host's.
package standin

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

// Faults say how an emulator fails. Each count goes down as its fault strikes.
type Faults struct {
	// Replies replaces the console's answer to "save", "load", "delete" or "list",
	// which is then not done. It may also be HangUp or Silence.
	Replies map[string]string

	NoToken, BareLines bool // The console wants no token, or ends its lines without CR.
	Dead               bool // Both ports hang up at once.

	Steady    bool          // A load keeps the connection, which spares the server a quarter of a second.
	Reboots   int           // Loads that say OK, but restart the guest.
	Offline   time.Duration // How long the device stays away after a load.
	Stalls    int           // Loads after which the old connection stays, and is silent.
	Shy       bool          // The emulator does not tell the server that it is back.
	Booting   int           // Reads of the boot flag that find it unset.
	MoveClock bool          // A load sets the clock to the host's.
	LeakFiles bool          // A load leaves the files as they are.

	Dumps    []string // What the next runs of uiautomator say instead: Busy, NoRoot, Crash or Cut.
	CutShots int      // Screenshots that break off.
	Drops    int      // Commands at which the connection breaks.
	Hang     string   // Commands that hold this text never end.

	PlayStore  bool // Root is refused.
	SecretClip bool // The clipboard answers as if it were empty.
	StampNotes bool // A note holds a number that is never the same twice.
}

// Special replies of the console, and failures of uiautomator.
const (
	HangUp  = "hang up"
	Silence = "silence"

	Busy   = "ERROR: could not get idle state."
	NoRoot = "ERROR: null root node returned by UiTestAutomationBridge."
	Crash  = "crash"
	Cut    = "cut"
)

func strikes(count *int) bool {
	struck := *count > 0
	*count = max(*count-1, 0)
	return struck
}

// Base is the user's own snapshot, which every emulator starts with.
const Base = "clean"

// An Emulator listens on two loopback ports in a row.
type Emulator struct {
	Serial, TokenFile string

	server Server
	port   int
	token  string

	mu        sync.Mutex
	phone     *Phone
	faults    Faults
	snapshots map[string]*Phone
	links     map[*link]bool
	backAt    time.Time // Until then the device takes no connection.
	loads     int
}

// NewEmulator starts one for the length of a test. It joins the server, unless that
// is the zero Server.
func NewEmulator(t testing.TB, server Server) *Emulator {
	t.Helper()
	var console, daemon net.Listener
	for daemon == nil {
		console = listen(t, 0)
		if daemon = listen(t, console.Addr().(*net.TCPAddr).Port+1); daemon == nil {
			_ = console.Close()
		}
	}
	port := console.Addr().(*net.TCPAddr).Port
	e := &Emulator{
		Serial: fmt.Sprint("emulator-", port), TokenFile: filepath.Join(t.TempDir(), "token"),
		server: server, port: port, token: "5tAnd1n", phone: newPhone(), links: map[*link]bool{},
	}
	e.snapshots = map[string]*Phone{Base: e.phone.clone()}
	if err := os.WriteFile(e.TokenFile, []byte(e.token+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	t.Cleanup(func() {
		close(done)
		_, _ = console.Close(), daemon.Close()
		e.Fail(func(f *Faults) { f.Dead = true })
	})
	go e.accept(console, e.serveConsole)
	go e.accept(daemon, e.serveDaemon)
	if server.Port != 0 {
		go e.keepJoined(done)
	}
	return e
}

func (e *Emulator) accept(l net.Listener, serve func(net.Conn)) {
	for {
		conn, err := l.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			if !locked(e, func() bool { return e.faults.Dead }) {
				serve(conn)
			}
		}()
	}
}

func locked[T any](e *Emulator, f func() T) T {
	e.mu.Lock()
	defer e.mu.Unlock()
	return f()
}

// keepJoined tells the server of the device whenever it is not connected.
func (e *Emulator) keepJoined(done <-chan struct{}) {
	for {
		if locked(e, func() bool { return len(e.links) == 0 && !e.faults.Dead && !e.faults.Shy }) {
			if conn, err := net.Dial("tcp", loopback(e.server.Port)); err == nil {
				request := fmt.Sprint("host:emulator:", e.port+1)
				_, _ = fmt.Fprintf(conn, "%04x%s", len(request), request)
				_, _ = conn.Read(make([]byte, 1))
				_ = conn.Close()
			}
		}
		select {
		case <-done:
			return
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// Fail changes the faults.
func (e *Emulator) Fail(change func(*Faults)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if change(&e.faults); e.faults.Dead {
		e.disconnect()
	}
}

// Edit changes the guest behind the adapter's back.
func (e *Emulator) Edit(change func(*Phone)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(e.phone)
}

// Phone returns a copy of the guest.
func (e *Emulator) Phone() *Phone { return locked(e, func() *Phone { return e.phone.clone() }) }

// Snapshot saves the guest as its user would.
func (e *Emulator) Snapshot(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.snapshots[name] = e.phone.clone()
}

// Lose deletes a snapshot as its user would.
func (e *Emulator) Lose(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.snapshots, name)
}

// Snapshots lists them in order.
func (e *Emulator) Snapshots() []string { return locked(e, e.names) }

func (e *Emulator) names() (names []string) {
	for name := range e.snapshots {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Loads returns how many were asked for.
func (e *Emulator) Loads() int { return locked(e, func() int { return e.loads }) }
