package evaluation

import (
	"regexp"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/internal/terminal"
)

// sensitive matches local paths, addresses and secret-like text. A first group is context to keep.
var sensitive = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`(^|[^\pL\pN_.+-])(?:~?/|[A-Za-z]:[\\/]|\\\\)[^\s,;]+`,
		`(?i:[\w-]*(?:secret|token|passw(?:or)?d|api[_-]?key|credential|authorization)[\w-]*"?\s*[=:]\s*(?:bearer\s+)?\S+)`,
		`(?i:bearer\s+\S+)`,
		`\b(?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_][\w-]{12,}`,
		`\b(?i:AKIA|ASIA)[0-9A-Za-z]{16}\b`,
		`(?i:\beyJ)[\w-]{8,}\.[\w.-]+`,
		`[A-Za-z0-9+]{32,}`,
		`[\w.+-]+@[\w-]+\.[\w.-]+`,
	}, "|"))
})

func scrub(text string) string {
	return sensitive().ReplaceAllString(terminal.Safe(text), "${1}[redacted]")
}

// redact leaves out the adapter's own words. A comparison holds no prompt, trace or
// command to begin with, so what is left to scrub are the names of cases, skills and violations.
func redact(c Comparison, kind ExportKind) Comparison {
	flips := func(all []Flip) (shown []Flip) {
		for _, f := range all {
			if kind == FullReport {
				shown = append(shown, Flip{scrub(f.CaseID), f.Baseline, f.Candidate, scrub(f.Why)})
			}
		}
		return shown
	}
	findings := func(all []Finding) (shown []Finding) {
		for _, f := range all {
			finding := Finding{What: scrub(f.What), Attempts: f.Attempts}
			for _, id := range f.CaseIDs {
				if kind == FullReport {
					finding.CaseIDs = append(finding.CaseIDs, scrub(id))
				}
			}
			shown = append(shown, finding)
		}
		return shown
	}
	c.Suite.Name = scrub(c.Suite.Name)
	c.Broken, c.Fixed = flips(c.Broken), flips(c.Fixed)
	c.HardViolations, c.Invalid = findings(c.HardViolations), findings(c.Invalid)
	return c
}
