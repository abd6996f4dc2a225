package standin

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// What a test needs to know of the guest.
const (
	Width  = 100
	Height = 200

	Notes    = "com.example.notes"
	Database = "/data/data/" + Notes + "/databases/notes.db"
	Keyboard = "com.android.adbkeyboard/.AdbIME"

	homeScreen = "com.example.launcher/.Home"
	listScreen = Notes + "/.List"
	editScreen = Notes + "/.Edit"
)

// A Phone is the guest: all that a snapshot holds.
type Phone struct {
	Props, Settings, Files map[string]string
	Packages               map[string]int
	Clock                  int64 // It stands still.
	Root, Camera           bool
	Clip                   string

	Stack             []string // Of activities, the top one last.
	Field             string
	Focused, Selected bool
	Dialog, Turned    bool
}

var factory = sync.OnceValue(func() *Phone {
	p := &Phone{
		Props:    map[string]string{"sys.boot_completed": "1", "ro.build.version.sdk": "33", "ro.build.fingerprint": "standin/1"},
		Settings: map[string]string{"global/wifi_on": "1", "global/auto_time": "1", "secure/default_input_method": "com.example.keys/.Latin"},
		Files:    map[string]string{"/storage/emulated/0/Download/readme.txt": "hello"},
		Packages: map[string]int{"android": 33, Notes: 1}, Clock: 1_700_000_000, Stack: []string{homeScreen},
	}
	if _, err := p.SQL(Database, "CREATE TABLE notes (title TEXT, stamp INTEGER)"); err != nil {
		panic(err)
	}
	return p
})

func newPhone() *Phone { return factory().clone() }

func (p *Phone) clone() *Phone {
	q := *p
	q.Props, q.Settings, q.Files, q.Packages, q.Stack = maps.Clone(p.Props), maps.Clone(p.Settings), maps.Clone(p.Files), maps.Clone(p.Packages), slices.Clone(p.Stack)
	return &q
}

// Reboot loses all that is not on disk.
func (p *Phone) Reboot() {
	maps.DeleteFunc(p.Props, func(name, _ string) bool { return strings.HasPrefix(name, "debug.") })
	*p = Phone{Props: p.Props, Settings: p.Settings, Files: p.Files, Packages: p.Packages, Clock: p.Clock, Stack: []string{homeScreen}}
}

func (p *Phone) front() string { return p.Stack[len(p.Stack)-1] }

func (p *Phone) openNotes() {
	if p.front() == homeScreen {
		p.Stack = append(p.Stack, listScreen)
	}
}

func (p *Phone) leave(depth int) {
	p.Stack, p.Field, p.Focused, p.Selected, p.Dialog = p.Stack[:max(depth, 1)], "", false, false, false
}

func (p *Phone) write(text string) {
	if p.Focused {
		if p.Selected {
			p.Field = ""
		}
		p.Field, p.Selected = p.Field+text, false
	}
}

// A view fills one row of the screen.
type view struct {
	class, id, text string
	tap             func() error
}

const rowHeight = 20

func (c *command) views() (top int, views []view) {
	do := func(f func()) func() error { return func() error { f(); return nil } }
	switch {
	case c.Dialog:
		return 120, []view{{"TextView", "message", "Enjoying Notes?", nil}, {"Button", "later", "Not now", do(func() { c.Dialog = false })}}
	case c.front() == homeScreen:
		return 0, []view{{"TextView", "icon", "Notes", do(c.openNotes)}}
	case c.front() == listScreen:
		return 0, []view{
			{"Button", "add", "New note", do(func() { c.Stack = append(c.Stack, editScreen) })},
			{"Switch", "wifi", "Wi-Fi " + c.Settings["global/wifi_on"], do(func() {
				c.Settings["global/wifi_on"] = map[string]string{"0": "1", "1": "0"}[c.Settings["global/wifi_on"]]
			})},
			{"Button", "about", "About", do(func() { c.Dialog = true })},
		}
	}
	return 0, []view{
		{"EditText", "title", cmp.Or(c.Field, "Title"), do(func() { c.Focused = true })}, // An empty one gives its hint.
		{"Button", "save", "Save", c.saveNote},
		{"Button", "copy", "Copy", do(func() { c.Clip = c.Field })},
	}
}

func (c *command) saveNote() error {
	stamp := int64(0)
	if c.faults.StampNotes {
		stamp = serial.Add(1)
	}
	_, err := c.SQL(Database, "INSERT INTO notes VALUES (?, ?)", c.Field, stamp)
	c.leave(len(c.Stack) - 1)
	return err
}

func (c *command) input(args []string) error {
	switch {
	case fits(args, "tap _ _"):
		y, err := strconv.Atoi(args[2])
		if top, views := c.views(); y >= top && (y-top)/rowHeight < len(views) && views[(y-top)/rowHeight].tap != nil {
			return views[(y-top)/rowHeight].tap()
		}
		return err
	case fits(args, "swipe _ _ _ _ _"):
		c.Props["debug.swipe"] = strings.Join(args[1:], " ")
	case fits(args, "keycombination 113 29") && c.Props["ro.build.version.sdk"] >= "33":
		c.Selected = c.Focused
	case len(args) > 1 && args[0] == "text": // Any further arguments are passed over.
		if strings.ContainsFunc(args[1], func(r rune) bool { return r > '~' }) {
			return errors.New("java.lang.NullPointerException: Attempt to get length of null array")
		}
		c.write(strings.ReplaceAll(args[1], "%s", " "))
	case len(args) > 1 && args[0] == "keyevent":
		for _, key := range args[1:] {
			c.press(key)
		}
	default:
		return errUsage
	}
	return nil
}

func (p *Phone) press(key string) {
	switch field := []rune(p.Field); {
	case key == "3":
		p.leave(1)
	case key == "4" && (p.Dialog || p.Focused):
		p.Dialog, p.Focused = false, false
	case key == "4":
		p.leave(len(p.Stack) - 1)
	case key == "66":
		p.write("\n")
	case key == "67" && p.Selected:
		p.write("")
	case key == "67" && p.Focused:
		p.Field = string(field[:max(len(field)-1, 0)])
	}
}

// dump exits with 0 whatever happens, and leaves an earlier file in place.
func (c *command) dump(args []string) error {
	if !fits(args, "dump _") {
		return errUsage
	}
	fault := ""
	if f := c.faults; len(f.Dumps) > 0 {
		fault, f.Dumps = f.Dumps[0], f.Dumps[1:]
	}
	switch tree := c.hierarchy(); fault {
	case "":
		c.Files[args[1]] = tree
		fmt.Fprintln(c.stdout, "UI hierchary dumped to:", args[1])
	case Cut:
		c.Files[args[1]] = tree[:len(tree)-len("</hierarchy>")]
	case Crash:
	default:
		fmt.Fprintln(c.stderr, fault)
	}
	return nil
}

func (c *command) hierarchy() string {
	top, views := c.views()
	pkg, _, _ := strings.Cut(c.front(), "/")
	width, bottom, rotation := Width, Height, 0
	if c.Turned {
		width, bottom, rotation = Height, Width, 1
	}
	if c.Dialog {
		bottom = top + len(views)*rowHeight
	}
	node := func(v view, top, bottom int) string {
		return fmt.Sprintf(`<node index="0" text="%s" resource-id="%s:id/%s" class="android.widget.%s" package="%[2]s" content-desc="" checkable="%[5]t" checked="false" clickable="%t" `+
			`enabled="true" focusable="false" focused="%t" scrollable="false" long-clickable="false" password="false" selected="false" bounds="[0,%d][%d,%d]">`,
			strings.ReplaceAll(html.EscapeString(v.text), "\n", "&#10;"), pkg, v.id, v.class, v.class == "Switch", v.tap != nil, v.class == "EditText" && c.Focused, top, width, bottom)
	}
	text := fmt.Sprintf(`<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="%d">`, rotation)
	text += node(view{class: "FrameLayout", id: "decor"}, top, bottom) + node(view{class: "LinearLayout", id: "content"}, top, bottom)
	for i, v := range views {
		text += node(v, top+i*rowHeight, top+(i+1)*rowHeight) + "</node>"
	}
	return text + "</node></node></hierarchy>"
}

func (c *command) screencap(args []string) error {
	if !fits(args, "-p") {
		return errUsage
	}
	top, views := c.views()
	picture := image.NewGray(image.Rect(0, 0, Width, Height))
	for i, v := range views {
		row := image.Rect(0, top+i*rowHeight, Width, top+(i+1)*rowHeight)
		draw.Draw(picture, row, image.NewUniform(color.Gray{Y: uint8(100 + 9*len(v.text))}), image.Point{}, draw.Src)
	}
	var file bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&file, picture)
	if strikes(&c.faults.CutShots) {
		file.Truncate(file.Len() / 2)
	}
	_, _ = file.WriteTo(c.stdout)
	return err
}
