package workflows

import (
	"fmt"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// Summary is an objective as the Temporal UI shows it beside a workflow.
func Summary(objective string) string { return asText(models.Line(objective, 150)) }

// asText keeps the UI, which renders Markdown, from making links, images or markup of users' text.
func asText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>&#|~", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func phaseDetails(p *models.Phase) string {
	pending := p.Consent.Pending()
	switch {
	case p.Status == models.AwaitingApproval:
		return "Waiting for a person's approval. Send the `approval` signal with `{\"action\": \"approve\"}`."
	case pending != nil:
		return fmt.Sprintf("Waiting for consent to use %s. Send the `consent` signal for proposal %s.",
			asText(strings.Join(pending.SupportSkillIDs, ", ")), asText(pending.ID))
	case p.Checking != nil:
		return "Running the gate's trusted checks."
	case p.Status == models.Paused:
		return "Paused; waiting for a resume event."
	case p.Status.Ended():
		return fmt.Sprintf("The phase is %s and the run is %s.", p.Status, p.RunStatus)
	}
	with := ""
	if skills := p.Route().SkillIDs(); len(skills) > 0 {
		with = ", working with " + asText(strings.Join(skills, ", "))
	}
	return fmt.Sprintf("Waiting for the agent to pass gate %s (%s%s).", asText(p.Spec().ExitGate), p.Status, with)
}

func goalDetails(outlook models.Outlook) string {
	progress := outlook.Progress
	switch {
	case outlook.Revision == 0:
		return "Waiting for work items. Send the `steer` signal, or call plan_work with work_items."
	case outlook.Candidate != nil && len(outlook.Candidate.BlockedBy) > 0:
		return "Blocked: " + asText(strings.Join(outlook.Candidate.BlockedBy, "; "))
	}
	return fmt.Sprintf("Plan revision %d: %d of %d items complete, %d being worked on, %d failed.",
		outlook.Revision, progress.Completed, progress.Total, progress.Active, progress.Failed)
}
