package board

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/models"
)

// words are the functions that templates call.
func words(workflows string) template.FuncMap {
	return template.FuncMap{
		"workflows":  func() string { return workflows },
		"workflow":   func(id string) string { return workflows + "/" + url.PathEscape(id) },
		"runsOf":     func(root string) string { return "./" + RunsOf(root) },
		"runAddress": runAddress,
		"itemOf":     itemOf,
		"phaseState": phaseState,
		"base":       filepath.Base,
		"join":       strings.Join,
		"key":        func(id string) string { return models.ShortHash(16, id) },
		"skill":      func(id string) string { return strings.TrimPrefix(id, models.SkillPrefix) },
		"diffLines":  diffLines,
		"share":      func(rate float64) string { return fmt.Sprintf("%.0f%%", 100*rate) },
		"say":        say,
		"sentence":   sentence,
		"count":      count,
		"percent":    func(part, whole int) string { return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1))) },
		"sum":        func(a, b int) int { return a + b },
		"ago":        func(t time.Time) string { return ago(time.Since(t)) },
		"clock":      func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04:05") },
		"between":    func(from, to time.Time) string { return span(to.Sub(from)) },
		"lasted":     func(ms int64) string { return span(time.Duration(ms) * time.Millisecond) },
	}
}

func runAddress(runID, itemID string) string { return address("run", "id", runID, "item", itemID) }

var decisionWords = map[string]string{models.Approve: "Approved.", models.Reject: "Rejected."}

// phrases put codes into words.
var phrases = map[string]string{
	string(models.Single):      "Single",
	string(models.Phased):      "Phased",
	string(models.ManagedGoal): "Goal",

	string(models.ByNativeGoal): "the host's own goal",
	string(models.ByCaller):     "the agent",
	string(models.ByAnalyzer):   "the analyzer",
	string(models.ByProfile):    "a profile",
	string(models.ByFallback):   "default",

	string(models.FromLock):             "You named the skills for this run",
	string(models.FromWorkspace):        "The workspace's profile",
	string(models.FromManagedWorkspace): "What memory learned in this workspace",
	string(models.FromPersonal):         "Your personal profile",
	string(models.FromManagedPersonal):  "What memory learned from your runs",
	string(models.FromBuiltin):          "Built-in ranking",

	string(memory.ManagedPersonal):  "what memory has learned for all your workspaces",
	string(memory.ManagedWorkspace): "what memory has learned for this workspace",
	string(memory.UserPersonal):     "your own personal profile",
	string(memory.WorkspaceFile):    "the profile in this checkout",

	string(models.OnEntry):      "on entry",
	string(models.OnResume):     "after a pause",
	string(models.OnFailedGate): "after a failed gate",
	string(models.OnConsent):    "after a consent decision",
	string(models.OnApproval):   "after approval",

	string(models.ReportedEvidence): "on the agent's word alone",
	string(models.ExecutedEvidence): "by checks that Signalbox ran",
	string(models.TickedEvidence):   "marked as done in the plan",

	models.ViaAgent:       "as relayed by the agent",
	models.ViaElicitation: "in the agent's window",
	models.ViaCLI:         "on the command line",
	models.ViaBoard:       "on the board",
	models.ViaSignal:      "by a Temporal signal",

	string(models.ProposalPending): "waiting",
	string(models.ProposalStale):   "never decided",

	"missing-local-check": "the agent did not report",
	"reported-failure":    "the agent reported a failure",
	"check-failed":        "check",
}

// say is a code, such as "check-failed:tests", in words. One that has no phrase loses its hyphens.
func say(code string) string {
	kind, subject, _ := strings.Cut(code, ":")
	return strings.TrimSpace(cmp.Or(phrases[kind], strings.ReplaceAll(kind, "-", " ")) + " " + subject)
}

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func ago(age time.Duration) string {
	if age < time.Minute {
		return "just now"
	}
	return span(age) + " ago"
}

func span(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	default:
		return fmt.Sprintf("%d days", d/(24*time.Hour))
	}
}
