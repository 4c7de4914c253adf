package host

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

const quotedString = `"(?:[^"\\\n]|\\.)*"|'[^'\n]*'`

// diff has no context lines and hides the user's values, since these files hold keys and an agent may be reading along.
func (f *file) diff() string {
	from, to, after := f.path, f.target, f.after
	if !f.existed {
		from = "/dev/null"
	}
	if f.remove {
		to, after = "/dev/null", ""
	}
	diff, _ := udiff.ToUnified(from, to, f.before, udiff.Lines(f.before, after), 0) // the edits fit: they were just computed
	// A name in capitals is a variable that the user gave our server.
	secret := regexp.MustCompile(`((?i:key|token|secret|password|authorization)[\w-]*"?\s*[:=,]\s*|\b[A-Z][A-Z0-9_]+"?\s*[:=]\s*)(` + quotedString + `)`)
	return secret.ReplaceAllString(hideKeptValues(strings.ReplaceAll(diff, "\r\n", "\n")), `$1"…"`)
}

// hideKeptValues hides the strings that are in a diff only because they share a line with a change.
func hideKeptValues(diff string) string {
	valueOrKey := regexp.MustCompile(`(?:` + quotedString + `)(?: *:)?`)
	removed, added := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(diff) {
		side := added
		if line[0] == '-' {
			side = removed
		}
		for _, text := range valueOrKey.FindAllString(line, -1) {
			side[text] = true
		}
	}
	return valueOrKey.ReplaceAllStringFunc(diff, func(text string) string {
		if removed[text] && added[text] && !strings.HasSuffix(text, ":") {
			return `"…"`
		}
		return text
	})
}
