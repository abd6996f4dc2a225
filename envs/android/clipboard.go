package android

import (
	"bytes"
	"context"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// clipboard returns the texts in the clip, without bringing any app to the front.
// The service answers alike when it has none and when it will not tell, so then the
// result is nil, and the channel is unchecked.
func (g *guest) clipboard(ctx context.Context) ([]string, error) {
	const fourth = 31 // The API level from which getPrimaryClip is the service's fourth method.
	if g.api < fourth {
		return nil, nil
	}
	call := "service call clipboard 4 s16 com.android.shell" // The arguments that are left out read as zero.
	if g.root {
		call = "su shell " + call // It answers only the user that the package belongs to.
	}
	out, err := g.try(ctx, call)
	return parseClip(string(out.Stdout)), err
}

var parcelLine = regexp.MustCompile(`(?m)(?:Parcel\(|^\s*0x[0-9a-f]{8}: )((?:\s*[0-9a-f]{8} )+)`)

// parseClip finds the texts in a printed parcel, each a length, UTF-8 and a zero. The
// rest differs between versions of Android, and holds the time of the copy.
func parseClip(printed string) (texts []string) {
	var data []byte
	for _, m := range parcelLine.FindAllStringSubmatch(printed, -1) {
		for word := range strings.FieldsSeq(m[1]) {
			n, _ := strconv.ParseUint(word, 16, 32)
			data = binary.LittleEndian.AppendUint32(data, uint32(n))
		}
	}
	if !bytes.HasPrefix(data, []byte{0, 0, 0, 0, 1, 0, 0, 0}) { // No exception, and a clip.
		return nil
	}
	for rest := data[8:]; len(rest) > 4; rest = rest[4:] {
		if n := int64(binary.LittleEndian.Uint32(rest)); 0 < n && n < int64(len(rest)-4) && rest[4+n] == 0 {
			text := rest[4 : 4+n]
			if utf8.Valid(text) && !bytes.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
				texts = append(texts, string(text))
			}
		}
	}
	return texts
}
