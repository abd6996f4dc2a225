package standin

import (
	"cmp"
	"database/sql"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	_ "modernc.org/sqlite" // The driver.
)

// serial gives the numbers that differ between equal states: of records, tasks and moments.
var serial atomic.Int64

func (c *command) getprop(args []string) error {
	if !fits(args, "_") {
		return errUsage
	} else if args[0] != "sys.boot_completed" || !strikes(&c.faults.Booting) {
		fmt.Fprint(c.stdout, c.Props[args[0]])
	}
	fmt.Fprintln(c.stdout)
	return nil
}

func (c *command) setprop(args []string) error {
	if !fits(args, "_ _") {
		return errUsage
	}
	c.Props[args[0]] = args[1]
	return nil
}

func (c *command) settings(args []string) error {
	switch {
	case fits(args, "get _ _"):
		fmt.Fprintln(c.stdout, cmp.Or(c.Settings[args[1]+"/"+args[2]], "null"))
	case fits(args, "put _ _ _"):
		c.Settings[args[1]+"/"+args[2]] = args[3]
	case fits(args, "list _"):
		for name, value := range c.Settings {
			if key, ok := strings.CutPrefix(name, args[1]+"/"); ok {
				fmt.Fprintf(c.stdout, "%s=%s\n", key, value)
			}
		}
	default:
		return errUsage
	}
	return nil
}

func (c *command) packages(args []string) error {
	if !fits(args, "list packages --show-versioncode") {
		return errUsage
	}
	for name, version := range c.Packages {
		fmt.Fprintf(c.stdout, "package:%s versionCode:%d\n", name, version)
	}
	return nil
}

const launcherIntent = "-a android.intent.action.MAIN -c android.intent.category.LAUNCHER"

func (c *command) query(args []string) error {
	switch {
	case !fits(args, "package query-activities --brief "+launcherIntent+" _"):
		return errUsage
	case args[len(args)-1] == Notes:
		fmt.Fprintf(c.stdout, "1 activities found:\n  Activity #0:\n    priority=0 preferredOrder=0 match=0x108000\n    %s\n", listScreen)
	default:
		fmt.Fprintln(c.stdout, "No activities found")
	}
	return nil
}

func (c *command) am(args []string) error {
	switch {
	case fits(args, "start "+launcherIntent+" -f 0x10200000 -n "+listScreen):
		fmt.Fprintln(c.stdout, "Starting: Intent { cmp="+listScreen+" }")
		c.openNotes()
	case fits(args, "broadcast -a ADB_INPUT_B64 --es msg _"):
		text, err := base64.StdEncoding.DecodeString(args[5])
		if c.Settings["secure/default_input_method"] == Keyboard {
			c.write(string(text))
		}
		fmt.Fprintln(c.stdout, "Broadcast completed: result=0") // Also if nothing took it.
		return err
	default:
		return errUsage
	}
	return nil
}

func (c *command) wm(args []string) error {
	if fits(args, "density") {
		fmt.Fprintln(c.stdout, "Physical density: 420")
	} else {
		fmt.Fprintf(c.stdout, "Physical size: 1080x2400\nOverride size: %dx%d\n", Width, Height)
	}
	return nil
}

func (c *command) dumpsys(args []string) error {
	switch {
	case fits(args, "activity activities"):
		record := func(activity string) string {
			return fmt.Sprintf("ActivityRecord{%x u0 %s} t%d}", serial.Add(1), activity, serial.Add(1))
		}
		for i, activity := range slices.Backward(c.Stack) {
			fmt.Fprintf(c.stdout, "    * Hist  #%d: %s\n", max(i-1, 0), record(activity))
		}
		fmt.Fprintf(c.stdout, "  topResumedActivity=%s\n", record(c.front()))
	case fits(args, "input_method"):
		fmt.Fprintf(c.stdout, "  mShowRequested=%[1]t mInputShown=%[1]t\n", c.Focused)
	case fits(args, "package _"):
		fmt.Fprintf(c.stdout, "    runtime permissions:\n      android.permission.CAMERA: granted=%t, flags=[ USER_SET]\n", c.Camera)
	default:
		return errUsage
	}
	return nil
}

// service prints the parcel of a clip: no exception, a description, and one item.
func (c *command) service(args []string) error {
	if !fits(args, "call clipboard 4 s16 com.android.shell") {
		return errUsage
	} else if c.Clip == "" || c.faults.SecretClip || c.user != "shell" {
		fmt.Fprintln(c.stdout, "Result: Parcel(00000000 00000000   '........')")
		return nil
	}
	var parcel []byte
	words := func(values ...int32) { parcel, _ = binary.Append(parcel, binary.LittleEndian, values) }
	text := func(data string, length int) {
		words(int32(length))
		parcel = append(parcel, data+strings.Repeat("\x00", 4-len(data)%4)...)
	}
	words(0, 1, 1, -1, 1)
	text("t\x00e\x00x\x00t\x00/\x00p\x00l\x00a\x00i\x00n\x00", 10)
	words(-1, int32(serial.Add(1))<<16, 0x18b, 0, int32(1+serial.Add(1)%3), 0, 0, 1, 1)
	text(c.Clip, len(c.Clip))
	words(-1, 0, 0)
	fmt.Fprint(c.stdout, "Result: Parcel(")
	for at := 0; at < len(parcel); at += 16 {
		fmt.Fprintf(c.stdout, "\n  0x%08x: ", at)
		for word := range slices.Chunk(parcel[at:min(at+16, len(parcel))], 4) {
			fmt.Fprintf(c.stdout, "%08x ", binary.LittleEndian.Uint32(word))
		}
		fmt.Fprint(c.stdout, "'................'")
	}
	fmt.Fprintln(c.stdout, ")")
	return nil
}

func (c *command) sqlite(args []string) error {
	if !fits(args, "_ _") {
		return errUsage
	} else if c.user != "root" {
		return errors.New("unable to open database file")
	}
	rows, err := c.SQL(args[0], args[1])
	for _, row := range rows {
		fmt.Fprintln(c.stdout, row)
	}
	return err
}

// SQL runs a statement on a database of the guest's, and returns the one column that
// it selects. As on a device, what it writes stays in the write-ahead log.
func (p *Phone) SQL(file, statement string, args ...any) (texts []string, err error) {
	dir, err := os.MkdirTemp("", "standin")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	copies := map[string]string{file: filepath.Join(dir, "db"), file + "-wal": filepath.Join(dir, "db-wal")}
	for name, path := range copies {
		err = errors.Join(err, os.WriteFile(path, []byte(p.Files[name]), 0o600))
	}
	db, failed := sql.Open("sqlite", copies[file]+"?_pragma=synchronous(off)&_pragma=journal_mode(wal)")
	if err = cmp.Or(err, failed); err != nil {
		return nil, err
	}
	defer db.Close()
	rows, err := db.Query(statement, args...)
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		texts = append(texts, "")
		err = errors.Join(err, rows.Scan(&texts[len(texts)-1]))
	}
	err = errors.Join(err, rows.Err(), rows.Close())
	for _, name := range slices.Sorted(maps.Keys(copies)) {
		data, failed := os.ReadFile(copies[name])
		p.Files[name], err = string(data), errors.Join(err, failed)
	}
	return texts, err
}
