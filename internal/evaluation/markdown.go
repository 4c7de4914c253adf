package evaluation

import (
	"fmt"
	"strings"
	"time"
)

// Verdict says in a few words whether the candidate may be released.
func (c Comparison) Verdict() string {
	if c.Eligible {
		return "eligible"
	}
	return "ineligible: " + strings.Join(c.Reasons, ", ")
}

// Markdown is the report for people.
func (r Report) Markdown() string {
	var out strings.Builder
	c, status := r.Comparison, r.Status
	if r.Attestation != nil {
		status += " on " + r.Attestation.AttestedAt.Format(time.DateOnly) + " as " + r.Attestation.Ref
	}
	fmt.Fprintf(&out, "# Evaluation of %s\n\n%s\n\n", code(c.Suite.Name), r.Meaning)
	fmt.Fprintf(&out, "- Status: %s\n- Candidate: %s, **%s**\n- Baseline: %s\n- Suite: %s\n", status, c.CandidateID, c.Verdict(), c.BaselineID, c.Suite.Digest)
	fmt.Fprintf(&out, "- Cases: %d paired of %d, %d broken, %d fixed\n\n| Metric | Baseline → candidate |\n| --- | --- |\n", c.PairedCount, c.Suite.Cases, c.BrokenCount, c.FixedCount)
	for _, metric := range Metrics {
		fmt.Fprintf(&out, "| %s | %s |\n", metric, c.Metrics[metric])
	}
	section(&out, "Hard violations", c.HardViolations, findingLine)
	section(&out, "Invalid attempts", c.Invalid, findingLine)
	section(&out, "Broken cases", c.Broken, flipLine)
	section(&out, "Fixed cases", c.Fixed, flipLine)
	return out.String()
}

func section[T any](out *strings.Builder, title string, items []T, line func(T) string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n## %s\n\n", title)
	}
	for _, item := range items {
		fmt.Fprintf(out, "- %s\n", line(item))
	}
}

func findingLine(f Finding) string {
	line := fmt.Sprintf("%s × %d", code(f.What), f.Attempts)
	if len(f.CaseIDs) > 0 {
		line += " in " + code(strings.Join(f.CaseIDs, ", "))
	}
	return line
}

func flipLine(f Flip) string {
	return fmt.Sprintf("%s, %.0f%% → %.0f%%: %s", code(f.CaseID), 100*f.Baseline, 100*f.Candidate, code(f.Why))
}

// code keeps other people's text from being read as Markdown or HTML.
func code(text string) string {
	return "`" + strings.Join(strings.Fields(strings.ReplaceAll(text, "`", "'")), " ") + "`"
}
