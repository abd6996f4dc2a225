package envs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"sync"
)

// A Screenshot is a picture of the screen. It converts between pixels and PNG
// only when asked, and once. In JSON it is a PNG file in base 64.
type Screenshot struct {
	mu     sync.Mutex
	paint  func() image.Image // Nil once it has been called.
	pixels image.Image
	file   []byte
}

// ScreenshotOf returns the screenshot with these pixels, which may not change.
func ScreenshotOf(pixels image.Image) *Screenshot { return &Screenshot{pixels: pixels} }

// ScreenshotOnDemand returns the screenshot that paint will draw, if it is ever asked
// for. That may be later, and on another goroutine.
func ScreenshotOnDemand(paint func() image.Image) *Screenshot { return &Screenshot{paint: paint} }

// draw paints, if that is yet to be done. The caller holds the lock.
func (s *Screenshot) draw() {
	if s.paint != nil {
		s.pixels, s.paint = s.paint(), nil
	}
}

// ScreenshotFromPNG returns the screenshot in a PNG file, which may not change.
func ScreenshotFromPNG(file []byte) *Screenshot { return &Screenshot{file: file} }

// Image returns the pixels.
func (s *Screenshot) Image() (image.Image, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draw(); s.pixels == nil {
		pixels, err := png.Decode(bytes.NewReader(s.file))
		if err != nil {
			return nil, fmt.Errorf("reading a screenshot: %w", err)
		}
		s.pixels = pixels
	}
	return s.pixels, nil
}

// PNG returns the screenshot as a PNG file.
func (s *Screenshot) PNG() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draw(); s.file == nil && s.pixels != nil {
		var file bytes.Buffer
		if err := encoder.Encode(&file, s.pixels); err != nil {
			return nil, fmt.Errorf("writing a screenshot: %w", err)
		}
		s.file = file.Bytes()
	}
	return s.file, nil
}

// MarshalJSON implements [json.Marshaler].
func (s *Screenshot) MarshalJSON() ([]byte, error) {
	file, err := s.PNG()
	if err != nil {
		return nil, err
	}
	return json.Marshal(file)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Screenshot) UnmarshalJSON(data []byte) error {
	s.paint, s.pixels = nil, nil
	return json.Unmarshal(data, &s.file)
}

var encoder = png.Encoder{CompressionLevel: png.BestSpeed, BufferPool: new(buffers)}

// buffers spares each picture the megabyte that a compressor allocates.
type buffers struct{ pool sync.Pool }

func (b *buffers) Put(buffer *png.EncoderBuffer) { b.pool.Put(buffer) }

func (b *buffers) Get() *png.EncoderBuffer {
	buffer, _ := b.pool.Get().(*png.EncoderBuffer)
	return buffer
}
