package router

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// pageBytes is the room that a page of a list, or of text, takes in a result.
const pageBytes = 5500

// The kinds of cursor: into whatever list the other arguments select, or into a text.
const (
	listCursor = "list"
	textCursor = "text"
)

type cursor struct {
	kind    string
	offset  int
	phaseID string
}

func listCursorAt(offset int) string { return fmt.Sprintf("%s:%d", listCursor, offset) }

func parseCursor(text string) (cursor, error) {
	kind, rest, _ := strings.Cut(cmp.Or(text, listCursorAt(0)), ":")
	number, phaseID, _ := strings.Cut(rest, ":")
	offset, err := strconv.ParseUint(number, 10, 24)
	if err != nil || (kind != listCursor && kind != textCursor) {
		return cursor{}, models.Refuse(models.InvalidArguments, "cursor %q is not one of ours", models.Clip(text, 80)).Try("Pass a result's cursor unchanged, or leave it out.")
	}
	return cursor{kind: kind, offset: int(offset), phaseID: phaseID}, nil
}

// page is as much of a list, from offset on, as fits a result, with the cursor of the rest.
func page[T any](list []T, offset int, whole bool) ([]T, string) {
	list = list[min(offset, len(list)):]
	room := pageBytes
	for i := 0; i < len(list) && !whole; i++ {
		if room -= len(models.JSON(list[i])); room < 0 && i > 0 {
			return list[:i], listCursorAt(offset + i)
		}
	}
	return list, ""
}

// text pages through a run's objective, or through a phase's objectives and notes.
func (c *call) text(run models.Run, at cursor) (Status, error) {
	text := run.Objective
	if at.phaseID != "" {
		phase, err := c.phaseOrOffer(run, at.phaseID)
		if err != nil {
			return Status{}, err
		}
		parts := []string{phase.Objective()}
		if phase.Run.Item != nil && phase.Spec().Objective != "" {
			parts = append(parts, "The whole work item:\n"+phase.Run.Objective)
		}
		for _, note := range phase.AllNotes() {
			parts = append(parts, "Notes from "+note.From+":\n"+note.Text)
		}
		text = strings.Join(parts, "\n\n")
	}
	rest := text[min(at.offset, len(text)):]
	status := Status{Text: models.Head(rest, 8000), AuthorityMode: Local}
	for len(models.JSON(status.Text)) > 9000 {
		status.Text = models.Head(status.Text, len(status.Text)/2)
	}
	if len(status.Text) < len(rest) {
		status.Cursor = models.TextCursor(at.phaseID, at.offset+len(status.Text))
	}
	return status, nil
}

// phaseOrOffer is an entered phase, or the first phase of a goal's item that has only been offered.
func (c *call) phaseOrOffer(run models.Run, phaseID string) (models.Phase, error) {
	phase, err := c.entered(run, phaseID)
	attempt, inGoal := models.AttemptOf(phaseID)
	if !is[*models.Refusal](err) || !inGoal || !isGoal(run) {
		return phase, err
	}
	goal, _, goalErr := c.store.Goal(c.ctx, run.ID)
	if goalErr != nil {
		return phase, goalErr
	}
	if offer, _ := goal.Access(attempt, models.Holder{}); offer != nil {
		return c.prepare(run, *offer, models.Origin{})
	}
	return phase, err
}
