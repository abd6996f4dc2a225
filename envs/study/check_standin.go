package study

import (
	"context"
	"image"
	"image/color"

	"github.com/forkgap/forkgap/envs"
)

// A standIn is a screen that never changes. It lets the other parts be checked while
// the environment is down, and has only the methods that those checks call.
type standIn struct {
	envs.Driver
	envs.Env
}

func standInInfo() envs.Info {
	return envs.Info{Tasks: []envs.Task{{ID: "stand-in", MaxSteps: 10}}}
}

func standInTransition() *envs.Transition {
	button := envs.Element{ID: "next", Role: envs.RoleButton, Text: "Next", Clickable: true, Bounds: envs.Rect{Left: 100, Top: 280, Right: 260, Bottom: 360}}
	screen := &envs.Observation{Width: 360, Height: 640, Elements: []envs.Element{button}}
	screen.Screenshot = envs.ScreenshotOf(image.NewPaletted(image.Rect(0, 0, screen.Width, screen.Height), color.Palette{color.White}))
	return &envs.Transition{Before: screen, Action: envs.Action{Kind: envs.Tap, At: button.Bounds.Centre()}, After: screen}
}

func (s standIn) Open(context.Context) (envs.Env, error) { return s, nil }
func (standIn) Step(context.Context, envs.Action) error  { return nil }
func (standIn) Close() error                             { return nil }

func (standIn) Reset(context.Context, string, uint64) (string, error) {
	return "Tap the middle of the screen.", nil
}

func (standIn) Observe(context.Context, envs.Want) (*envs.Observation, error) {
	return standInTransition().Before, nil
}
