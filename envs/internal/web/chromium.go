// Package web runs pages in Chromium so that they can be forked. It is what the
// browser and MobileGym adapters share.
//
// A page cannot be saved, so a fork is a reset and a replay. To make that exact, a
// script that runs first gives the page a logical clock and seeded randomness. The
// clock stands still while the page loads or computes, and a wait jumps from one
// timer to the next. So a slow machine gives the same page as a fast one.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // Zones are checked also where the system has none.

	"github.com/chromedp/chromedp"
)

// Options say what a page sees of its machine.
type Options struct {
	// Chromium is the program. If empty, it is looked for on PATH.
	Chromium string

	// URL is the site's. Hosts lists the others that may be reached, or * for all.
	URL   string
	Hosts []string

	// ReadOnly refuses requests that could change a server.
	ReadOnly bool

	Width, Height int
	Scale         float64
	Mobile        bool
	UserAgent     string
	Locale        string

	// Start is the time at a reset, and Zone the name of the page's time zone.
	Start time.Time
	Zone  string

	// Patience is how long the clock stands still for one request, in real time.
	Patience time.Duration

	Tree TreeOptions
}

// TreeOptions tell what a page's markup does not.
type TreeOptions struct {
	// Clocks and Controls select what changes by itself, and what can be clicked.
	Clocks   string `json:"clocks"`
	Controls string `json:"controls"`

	// Names lists attributes that name a control which shows no text.
	Names []string `json:"names"`
}

// Complete fills in the defaults, and reports the first value that is out of range.
func (o *Options) Complete() error {
	o.Scale, o.Zone, o.Locale, o.Patience = cmp.Or(o.Scale, 1), cmp.Or(o.Zone, "UTC"), cmp.Or(o.Locale, "en-US"), cmp.Or(o.Patience, 10*time.Second)
	o.Tree.Names = append([]string{}, o.Tree.Names...)
	if o.Start.IsZero() {
		o.Start = time.Date(2026, time.March, 25, 2, 0, 0, 0, time.UTC)
	}
	if _, err := time.LoadLocation(o.Zone); err != nil || o.Zone == "Local" {
		return fmt.Errorf("the time zone %q is unknown; name one such as UTC or Asia/Shanghai", o.Zone)
	}
	switch {
	case min(o.Width, o.Height) < 100 || max(o.Width, o.Height) > 8192:
		return fmt.Errorf("the screen is %d by %d; give 100 to 8,192 pixels each way", o.Width, o.Height)
	case !(0.25 <= o.Scale && o.Scale <= 4):
		return fmt.Errorf("the scale is %g; give 0.25 to 4", o.Scale)
	case o.Patience < 0:
		return errors.New("the patience is negative; give a time such as 10s")
	}
	for _, host := range o.Hosts {
		if host == "" || strings.ContainsAny(host, ",/ \t\n:") {
			return fmt.Errorf("%q is no host; give a bare name such as cdn.example.org, *.example.org or *", host)
		}
	}
	return nil
}

// CheckURL reports why a text cannot be the address of a site.
func CheckURL(address string) error {
	switch u, err := url.Parse(address); {
	case address == "":
		return errors.New("there is no URL; give the one that it is served at, such as http://127.0.0.1:4173")
	case err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || strings.Contains(u.Host, ","):
		return errors.New("the URL is not valid; start it with http:// or https:// and a host")
	case u.User != nil:
		return errors.New("the URL holds a user name, which errors would show; leave that out")
	}
	return nil
}

// Find returns the path of Chromium.
func Find(setting string) (string, error) {
	if setting != "" {
		path, err := exec.LookPath(setting)
		if err != nil {
			return "", fmt.Errorf("%w; correct connection.chromium, or leave it out to search PATH", err)
		}
		return path, nil
	}
	for _, name := range []string{
		"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		`C:\Program Files\Google\Chrome\Application\chrome.exe`,
	} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no Chromium is on PATH; install it, or give its path as connection.chromium")
}

// launch starts a browser, which lives until stop is called.
func launch(ctx context.Context, o *Options) (browser context.Context, stop func(), err error) {
	path, err := Find(o.Chromium)
	if err != nil {
		return nil, nil, err
	}
	flags := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]), chromedp.ExecPath(path), chromedp.ModifyCmdFunc(isolate), chromedp.DisableGPU,
		chromedp.Flag("disable-features", "Translate,BackForwardCache,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"))
	for _, name := range []string{"disable-component-update", "disable-quic", "disable-smooth-scrolling", "disable-partial-raster"} {
		flags = append(flags, chromedp.Flag(name, true))
	}
	if site, _ := url.Parse(o.URL); !slices.Contains(o.Hosts, "*") {
		rules := "MAP * ~NOTFOUND, EXCLUDE " + strings.Join(append([]string{site.Hostname()}, o.Hosts...), ", EXCLUDE ")
		flags = append(flags, chromedp.Flag("host-resolver-rules", rules), chromedp.Flag("no-proxy-server", true))
	}
	allocator, free := chromedp.NewExecAllocator(context.WithoutCancel(ctx), flags...)
	quiet := func(string, ...any) {}
	browser, cancel := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	stop = func() { cancel(); free() }
	defer context.AfterFunc(ctx, stop)()
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, nil, fmt.Errorf("starting %s: %w", path, err)
	}
	return browser, stop, nil
}
