package recovery

import (
	"image"
	"image/color"

	"github.com/forkgap/forkgap/envs"
)

const (
	// faintChange is the share of a screen that a clock or a caret may change.
	faintChange = 0.002

	// pixelGrid is the number of pixels that are sampled along each side.
	pixelGrid = 128
)

// pixelChange returns the share of the screen whose colour clearly changed, and
// whether both observations have a screenshot to tell it from.
func pixelChange(before, after *envs.Observation) (share float64, known bool, err error) {
	if before.Screenshot == nil || after.Screenshot == nil {
		return 0, false, nil
	}
	a, err := before.Screenshot.Image()
	if err != nil {
		return 0, false, err
	}
	b, err := after.Screenshot.Image()
	if err != nil {
		return 0, false, err
	}
	first, second, changed := newSampler(a), newSampler(b), 0
	for row := range pixelGrid {
		was, is := first.row(row), second.row(row)
		for i, p := range was {
			if q := is[i]; p != q && abs(int(p.R)-int(q.R))+abs(int(p.G)-int(q.G))+abs(int(p.B)-int(q.B)) > 48 {
				changed++
			}
		}
	}
	return float64(changed) / (pixelGrid * pixelGrid), true, nil
}

// A sampler reads a picture at the centres of the grid's cells.
type sampler struct {
	image.Image
	columns [pixelGrid]int
	palette [256]color.RGBA // If it has one, which is many times faster to read by.
	colours [pixelGrid]color.RGBA
}

func newSampler(img image.Image) *sampler {
	s, r := &sampler{Image: img}, img.Bounds()
	for i := range s.columns {
		s.columns[i] = centre(i, r.Min.X, r.Dx())
	}
	if p, ok := img.(*image.Paletted); ok {
		for i, c := range p.Palette[:min(len(p.Palette), len(s.palette))] {
			s.palette[i] = eightBits(c)
		}
	}
	return s
}

func centre(cell, from, length int) int { return from + (2*cell+1)*length/(2*pixelGrid) }

func eightBits(c color.Color) color.RGBA { return color.RGBAModel.Convert(c).(color.RGBA) }

// row returns a row's colours, which the next call replaces.
func (s *sampler) row(row int) *[pixelGrid]color.RGBA {
	r := s.Bounds()
	y := centre(row, r.Min.Y, r.Dy())
	if p, ok := s.Image.(*image.Paletted); ok && !r.Empty() {
		pixels := p.Pix[p.PixOffset(r.Min.X, y):]
		for i, x := range &s.columns {
			s.colours[i] = s.palette[pixels[x-r.Min.X]]
		}
		return &s.colours
	}
	for i, x := range &s.columns {
		s.colours[i] = eightBits(s.At(x, y))
	}
	return &s.colours
}

func abs(x int) int { return max(x, -x) }
