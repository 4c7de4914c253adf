package workflows

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/signalbox-mcp/signalbox/models"
)

// Summary is an objective as the Temporal UI shows it beside a workflow.
func Summary(objective string) string { return asText(models.Line(objective, 150)) }

// childSummary labels a child on its parent's timeline, where the UI shows no workflow ID.
func childSummary(name, objective string) string { return Summary(name + ": " + objective) }

// asText keeps the UI, which renders Markdown, from making anything but text of users' text.
// Backslashes would not do: the UI also links bare addresses and turns --flag into a dash.
func asText(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if !isPlain(word) {
			words[i] = asCode(word)
		}
	}
	return strings.Join(words, " ")
}

// isPlain reports whether a word is one of ordinary prose, such as "built-in" or "done,".
func isPlain(word string) bool {
	const marks = ",.:;?!"
	last := len(word) - 1
	if '0' <= word[0] && word[0] <= '9' && word[last] == '.' {
		return false // it could begin a list
	}
	afterLetter := false
	for i, r := range word {
		letter := unicode.IsLetter(r) || unicode.IsDigit(r) || (r > unicode.MaxASCII && unicode.IsGraphic(r))
		joins := r == '-' || r == '\'' || (i == last && strings.ContainsRune(marks, r))
		if !letter && (!joins || !afterLetter) {
			return false
		}
		afterLetter = letter
	}
	return true
}

// asCode is a code span, without the characters with which text could reorder itself or end the line.
func asCode(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text) + fence
}

// runDetails says only what stays true until the phase ends, since a Run hears nothing of it before.
func runDetails(p *models.Phase) string {
	if p.RunStatus != models.RunRunning {
		return fmt.Sprintf("The run ended as %s in phase %s.", p.RunStatus, asText(p.Spec().Name))
	}
	approval := ""
	if p.Status == models.AwaitingApproval {
		approval = ", which needs approval before it starts,"
	}
	return fmt.Sprintf("Waiting for phase %d of %d%s to pass gate %s. Its workflow, %s, says how far it is and takes the signals.",
		p.Index+1, len(p.Run.Phases), approval, asCode(p.Spec().ExitGate), asCode(p.WorkflowID()))
}

func phaseDetails(p *models.Phase) string {
	pending := p.Consent.Pending()
	switch {
	case p.Status == models.AwaitingApproval:
		return "Waiting for a person's approval. " + howToDecide(ApprovalSignal, `{"action": "approve"}`)
	case pending != nil:
		return fmt.Sprintf("Waiting for consent to use %s. ", asCode(strings.Join(pending.SupportSkillIDs, ", "))) +
			howToDecide(ConsentSignal, fmt.Sprintf(`{"proposal_id": %s, "action": "approve"}`, models.JSON(pending.ID)))
	case p.Checking != nil:
		return "Running the gate's trusted checks."
	case p.Status == models.Paused:
		return "Paused; waiting for a resume event."
	case p.Status.Ended():
		return fmt.Sprintf("The phase is %s and the run is %s.", p.Status, p.RunStatus)
	}
	with := ""
	if skills := p.Route().SkillIDs(); len(skills) > 0 {
		with = ", working with " + asCode(strings.Join(skills, ", "))
	}
	return fmt.Sprintf("Waiting for the agent to pass gate %s (%s%s).", asCode(p.Spec().ExitGate), p.Status, with)
}

func howToDecide(signal, approving string) string {
	return fmt.Sprintf("Send the `%s` signal with %s, or with `\"reject\"` as the action.", signal, asCode(approving))
}

func goalDetails(outlook models.Outlook) string {
	progress := outlook.Progress
	standing := fmt.Sprintf("Plan revision %d: %d of %d items complete, %d being worked on, %d failed.",
		outlook.Revision, progress.Completed, progress.Total, progress.Active, progress.Failed)
	switch {
	case outlook.Status != models.RunRunning:
		return fmt.Sprintf("The goal is %s. %s", outlook.Status, standing)
	case outlook.Revision == 0:
		return "Waiting for work items. Send the `steer` signal, or call `plan_work` with `work_items`."
	case outlook.Candidate != nil && len(outlook.Candidate.BlockedBy) > 0:
		return "Waiting for a new plan through the `steer` signal or `plan_work`. Blocked: " + asText(strings.Join(outlook.Candidate.BlockedBy, "; "))
	case len(outlook.Offers) > 0:
		return "Waiting for an agent to claim " + asCode(outlook.Offers[0].Attempt.ID) + ". " + standing
	}
	return "Waiting for the items that are being worked on. " + standing
}
