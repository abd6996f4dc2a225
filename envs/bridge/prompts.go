package bridge

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A prompt may be called anything, such as output_format.txt or history.txt. To miss one
// gives a wrong result, while to watch an output only stops a run with a remedy. So a file
// that looks like a prompt is left out only if it is plainly written by the program.
var (
	promptName = regexp.MustCompile(`(?i)prompt|instruction|template|\.(j2|jinja2?|tmpl)$`)

	// logName matches a name that ends in such a word, as prompt_log.txt and cache_dir do.
	logName = regexp.MustCompile(`(?i)(^|[^a-z])(log|cache|dump|out)s?([_-]?(file|path|dir))?(\.\w+)?$`)

	// quoted leaves the closing quote to the next match, so that a stray one hides nothing.
	quoted = regexp.MustCompile(`["']([^"'\n]{3,400})`)

	// writing matches what follows a path that is opened for writing.
	writing = regexp.MustCompile(`^["'](,\s*(mode=)?["'][wax][bt+]*["']\s*[,)]|\)\.(write_|open\(["'][wax]))`)
)

// longestCode is the size beyond which a file is taken to be a binary.
const longestCode = 1 << 20

// fromHere drops the folders that a path shares with the program's, whose names say nothing of it.
func (f *finder) fromHere(path string) string {
	if rel, err := filepath.Rel(filepath.Dir(f.resolve("any")), f.resolve(path)); err == nil && filepath.IsAbs(path) {
		return rel
	}
	return path
}

// isLog reports whether a path that looks like a prompt's is rather that of a record of
// prompts. Nothing in a folder of prompts is, but for a file of the type .log.
func isLog(path string) bool {
	base, parent := filepath.Base(path), filepath.Base(filepath.Dir(path))
	return filepath.Ext(base) == ".log" || logName.MatchString(parent) || logName.MatchString(base) && !promptName.MatchString(parent)
}

// addQuotedPrompts adds the files of prompts whose paths are written in some code: in full,
// from its own folder, or from the program's.
func (f *finder) addQuotedPrompts(code string) {
	if info, err := os.Stat(code); err != nil || info.Size() > longestCode {
		return
	}
	text, _ := os.ReadFile(code) // Digesting it reports an error.
	for _, at := range quoted.FindAllSubmatchIndex(text, -1) {
		path := fixedPart(string(text[at[2]:at[3]]))
		if !promptName.MatchString(path) || writing.Match(text[at[3]:]) {
			continue
		}
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
			path = filepath.Join(home, path[2:])
		}
		for _, path := range []string{filepath.Join(filepath.Dir(code), path), path} {
			if name := f.fromHere(path); promptName.MatchString(name) && !isLog(name) {
				f.addNamed("prompt", path)
			}
		}
	}
}

// fixedPart returns what is known of a path with placeholders: for "{here}/prompts/{name}.txt",
// that is "prompts".
func fixedPart(path string) string {
	if strings.HasPrefix(path, "{") {
		_, path, _ = strings.Cut(path, "}/")
	}
	if i := strings.IndexAny(path, "{%*"); i >= 0 {
		return filepath.Dir(path[:i])
	}
	return path
}
