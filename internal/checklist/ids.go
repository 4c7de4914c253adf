package checklist

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	maxSlugWords = 6
	maxSlugBytes = 48
)

const idPattern = `[A-Za-z0-9][A-Za-z0-9._-]{0,63}`

var (
	validID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^` + idPattern + `$`) })
	// labelled matches "[api] …", "api: …", "**api** — …", "T003 …", "PAY-12 …", "#31 …", "2.1 …" and "Task 3: …".
	labelled = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[*_` + "`" + `]*(?:` +
			`(?i:task|step|item|任務|任务|步驟|步骤)\s*#?(\d[\d.]{0,9}?)[*_]*(?:\.?\s|[:：、])` +
			`|\[(` + idPattern + `)\][*_:]*\s` +
			`|(` + idPattern + `)[*_` + "`" + `]*(?::[*_]*\s|：|\s[—–]\s)` +
			`|([A-Z]{1,10}-\d{1,9}|[TM]\d{1,9}(?:\.\d{1,4})*)[*_.]*\s` +
			`|#(\d{1,9})[*_:]*\s` +
			`|(\d{1,4}(?:\.\d{1,4}){1,3})\.?[*_]*\s|(\d{1,4})[.)][*_]*\s` +
			`)[\s*_—–-]*`)
	})
)

// cutLabel splits the label that opens a task from its title.
func cutLabel(line string) (label, title string) {
	m := labelled().FindStringSubmatch(models.Head(line, 2*maxTitleBytes))
	if m == nil || len(m[0]) == len(line) {
		return "", line
	}
	return strings.Join(m[1:], ""), line[len(m[0]):]
}

// assignIDs names each task by what it says and never by where it stands, so
// that a task keeps its ID when the list around it is edited.
func assignIDs(tasks []*task) error {
	owners, labels := map[string]*task{}, map[string]int{}
	for _, t := range tasks {
		labels[strings.ToLower(t.label)]++
		if t.declaredID == "" {
			continue
		}
		if !validID().MatchString(t.declaredID) {
			return models.Refuse(models.InvalidArguments, "line %d: %q is not a valid ID", t.line, models.Clip(t.declaredID, maxTitleBytes)).
				Try("Use up to 64 letters, digits, dots, dashes and underscores, starting with a letter or digit.")
		}
		if first := owners[strings.ToLower(t.declaredID)]; first != nil {
			return models.Refuse(models.InvalidArguments, "line %d repeats the ID %q of line %d", t.line, t.declaredID, first.line).
				Try("Give each task its own ID.")
		}
		t.ID, owners[strings.ToLower(t.declaredID)] = t.declaredID, t
	}
	for _, t := range tasks {
		label := strings.ToLower(t.label)
		if t.ID == "" && label != "" && labels[label] == 1 && owners[label] == nil {
			t.ID, owners[label] = t.label, t
			t.Objective = t.title + t.Objective[strings.IndexByte(t.Objective+"\n", '\n'):]
		}
	}
	repeats := map[string]int{}
	for _, t := range tasks {
		if t.ID != "" {
			continue
		}
		base := slug(strings.TrimSpace(t.label + " " + t.title))
		for t.ID = base; owners[t.ID] != nil; {
			repeats[base]++
			t.ID = fmt.Sprintf("%s-%d", base, repeats[base]+1)
		}
		owners[t.ID] = t
	}
	return nil
}

// slug is a title's first words. Where those cannot tell it from another title,
// because it is longer or not in Latin letters, a digest of it follows.
func slug(title string) string {
	var words []string
	size, whole := 0, true
	for word := range strings.FieldsSeq(key(title)) {
		for _, latin := range strings.FieldsFunc(word, func(r rune) bool { return r > unicode.MaxASCII }) {
			if size += len(latin) + 1; size <= maxSlugBytes && len(words) < maxSlugWords {
				words = append(words, latin)
			} else {
				whole = false
			}
		}
		whole = whole && !strings.ContainsFunc(word, func(r rune) bool { return r > unicode.MaxASCII })
	}
	if len(words) == 0 {
		words, whole = []string{"task"}, false
	}
	if !whole {
		digest := sha256.Sum256([]byte(key(title)))
		words = append(words, fmt.Sprintf("%x", digest[:3]))
	}
	return strings.Join(words, "-")
}

// key is a name without case, accents, punctuation and articles.
func key(name string) string {
	name = strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r):
			return -1
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return ' '
	}, norm.NFKD.String(models.Head(name, 4*maxTitleBytes)))
	fields := strings.Fields(name)
	var words []string
	for i, word := range fields {
		if i == len(fields)-1 || word != "the" && word != "a" && word != "an" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}
