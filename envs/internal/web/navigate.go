package web

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/chromedp/cdproto/page"
)

func origin(address string) string {
	u, _ := url.Parse(address) // CheckURL has passed it.
	return u.Scheme + "://" + u.Host
}

// Go loads a page, and fails unless the server gives one.
func (t *Tab) Go(ctx context.Context, address string) error {
	if err := t.announce(ctx, ""); err != nil {
		return err
	}
	t.status.Store(0)
	t.Expect()
	reply, err := Call(ctx, t, page.Navigate, page.NavigateParams{URL: address})
	if err != nil {
		return err
	} else if status := t.status.Load(); status >= 400 {
		return fmt.Errorf("%s gave HTTP %d; check the URL", address, status)
	} else if reply.ErrorText != "" {
		return fmt.Errorf("%s cannot be loaded (%s); start its server, or correct the URL", address, reply.ErrorText)
	}
	if err := t.rest(ctx); err != nil {
		return err
	} else if status := t.status.Load(); status >= 400 {
		return fmt.Errorf("%s gave HTTP %d; check the URL", address, status)
	}
	return nil
}

// Expect has the clock wait for a navigation that is about to be asked for.
func (t *Tab) Expect() { t.traffic.begin("asked", intention) }

// navigated reports whether an error only means that the page gave way to another.
func navigated(err error) bool {
	return err != nil && !Thrown(err) &&
		(strings.Contains(err.Error(), "navigated") || strings.Contains(err.Error(), "context was destroyed") || strings.Contains(err.Error(), "Cannot find"))
}
