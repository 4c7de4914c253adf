package checks

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	passedExcerptBytes = 300
	failedExcerptBytes = 1500
	// failureBytes is the part of a failed check's excerpt that goes to its first failures.
	failureBytes = 1000
	lineBytes    = 240
	linesBefore  = 1
	linesAfter   = 3
	gap          = "…"
)

var (
	escapeCodes = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\))`)
	})
	// passLine matches a runner's report of a test that passed or began, whatever the test is called.
	passLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\s*(ok\s|PASS\b|--- (PASS|SKIP)|=== |\?\s|[✓✔√])|\.\.\. ok$|\bPASSED\b`)
	})
	// failurePatterns go from what test runners and compilers print to what any program may log.
	failurePatterns = sync.OnceValue(func() []*regexp.Regexp {
		return []*regexp.Regexp{
			regexp.MustCompile(`\bFAIL(ED|URE)?\b|^\s*(not ok|E {3}|[✗✕✖×●] |panic:|Traceback|\w*(Error|Exception):)|panicked at|\berror(\[\w+\]| [A-Z]+\d+)?:|^\S+\.\w+:\d+:\d+: `),
			regexp.MustCompile(`(?i)\b(fail|error|fatal|exception|assert)`),
		}
	})
	// hints spare most lines of a long log the patterns: each line that they match has one, in lower case.
	hints = []string{"fail", "error", "panic", "fatal", "exception", "assert", "traceback", "not ok", "e   ", "✗", "✕", "✖", "×", "●"}
)

// excerpt is the part of a check's output that is worth an agent's context:
// the first failures, since later ones often follow from them, and the last lines.
func excerpt(output string, passed bool) string {
	var lines []string
	for line := range strings.Lines(output) {
		if line = plain(line); line != "" && (len(lines) == 0 || line != lines[len(lines)-1]) {
			lines = append(lines, line)
		}
	}
	chosen := selection{lines: lines, taken: map[int]bool{}}
	limit := passedExcerptBytes
	if !passed {
		limit = failedExcerptBytes
		chosen.takeFailures()
	}
	last := len(lines) - 1
	for last >= 0 && chosen.take(last, limit) {
		last--
	}
	return chosen.String()
}

// plain is a line as a terminal would leave it, without colours or overwritten progress bars.
func plain(line string) string {
	line = strings.TrimRight(line, " \t\r\n")
	line = models.Head(line[strings.LastIndexByte(line, '\r')+1:], 8*lineBytes)
	if strings.Contains(line, "\x1b") {
		line = escapeCodes().ReplaceAllString(line, "")
	}
	return models.Clip(terminal.Safe(strings.ToValidUTF8(line, "\uFFFD")), lineBytes)
}

type selection struct {
	lines []string
	taken map[int]bool
	bytes int
}

// take adds a line unless that would pass limit.
func (s *selection) take(i, limit int) bool {
	if s.taken[i] {
		return true
	}
	cost := len(s.lines[i]) + 1
	if !s.taken[i-1] && !s.taken[i+1] {
		cost += len(gap) + 1
	}
	if s.bytes+cost > limit {
		return false
	}
	s.taken[i], s.bytes = true, s.bytes+cost
	return true
}

func (s *selection) takeFailures() {
	for _, pattern := range failurePatterns() {
		for i, line := range s.lines {
			if !hinted(line) || passLine().MatchString(line) || !pattern.MatchString(line) {
				continue
			}
			if !s.take(i, failureBytes) {
				return
			}
			for j := max(0, i-linesBefore); j <= min(i+linesAfter, len(s.lines)-1); j++ {
				if !passLine().MatchString(s.lines[j]) {
					s.take(j, failureBytes)
				}
			}
		}
		if len(s.taken) > 0 {
			return
		}
	}
}

func hinted(line string) bool {
	lower := strings.ToLower(line)
	return strings.Count(line, ":") >= 3 || slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) })
}

func (s *selection) String() string {
	var out []string
	for i, line := range s.lines {
		switch {
		case s.taken[i]:
			out = append(out, line)
		case i == 0 || s.taken[i-1]:
			out = append(out, gap)
		}
	}
	return strings.Join(out, "\n")
}
