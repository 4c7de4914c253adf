package activities

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"

	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// A plan's text is also kept in history if it is no larger than this, plain and compressed.
const (
	maxBackupText  = 1 << 20
	maxBackupBytes = 128 << 10
)

// Revised is a checked plan that a goal can adopt.
type Revised struct {
	Nodes []models.Node `json:"nodes"`
	Diff  models.Diff   `json:"-"`
	// Plan is the digest under which the revision is stored. It is empty when nothing would change.
	Plan   string `json:"plan"`
	Backup []byte `json:"backup,omitempty"`
	// Consenting are the workflows of the phases that wait for a consent, which a new revision makes stale.
	Consenting []string `json:"consenting,omitempty"`
}

// Revise checks a list of items against a goal, and returns the plan with the texts to store for it.
func Revise(goal *models.Goal, current models.Plan, items []models.ItemSpec) (Revised, map[string][]byte, error) {
	plan, texts, err := goal.Revise(current, items)
	if err != nil {
		return Revised{}, nil, err
	}
	encoded := models.JSON(plan)
	revised := Revised{Nodes: plan.Nodes, Diff: plan.Diff, Plan: models.BlobKey(encoded)}
	texts[revised.Plan] = encoded
	revised.Backup, err = backUp(texts)
	return revised, texts, err
}

// NewItems is a new list of items for a goal: given outright, or stored under a digest since it may not fit a payload.
type NewItems struct {
	Items  []models.ItemSpec `json:"work_items,omitempty"`
	Stored string            `json:"stored,omitempty"`
}

// RevisePlan is Revise for a running goal. It stores the texts.
func (a *Activities) RevisePlan(ctx context.Context, goal *models.Goal, list NewItems) (Revised, error) {
	current, err := a.Store.Plan(ctx, goal.Run.ID, goal.Revision())
	if err == nil && list.Stored != "" {
		list.Items, err = store.Text[[]models.ItemSpec](ctx, a.Store, goal.Run.ID, list.Stored)
	}
	if err != nil {
		return Revised{}, err
	}
	if len(list.Items) == 0 {
		return Revised{}, Carry(models.Refuse(models.InvalidArguments, "work_items is empty").Try("Send the whole new graph, or cancel the goal."))
	}
	revised, texts, err := Revise(goal, current, list.Items)
	if err != nil {
		return Revised{}, Carry(err)
	}
	if revised.Diff.Empty() {
		// No revision is made, but sending a plan again restores texts that were lost with the database.
		delete(texts, revised.Plan)
		return Revised{}, a.Store.PutTexts(ctx, goal.Run.ID, texts)
	}
	waiting, err := a.Store.Waiting(ctx, goal.Run.ID)
	if err != nil {
		return Revised{}, err
	}
	for i := range waiting {
		if waiting[i].Consent.Pending() != nil {
			revised.Consenting = append(revised.Consenting, waiting[i].WorkflowID())
		}
	}
	return revised, a.Store.PutTexts(ctx, goal.Run.ID, texts)
}

func backUp(texts map[string][]byte) ([]byte, error) {
	size, raw := 0, make(map[string]json.RawMessage, len(texts))
	for digest, text := range texts {
		size, raw[digest] = size+len(text), text
	}
	if size > maxBackupText {
		return nil, nil
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write(models.JSON(raw)); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil || packed.Len() > maxBackupBytes {
		return nil, err
	}
	return packed.Bytes(), nil
}

// textsInHistory is a goal's backup or, for a plan too large to have one, its graph without text.
func textsInHistory(goal *models.Goal) (map[string][]byte, error) {
	texts := map[string][]byte{}
	if len(goal.Backup) == 0 {
		var plan models.Plan
		for _, item := range goal.Items {
			plan.Nodes, plan.Headings = append(plan.Nodes, item.Node), append(plan.Headings, models.Heading{Title: item.ID})
		}
		if len(plan.Nodes) > 0 {
			texts[goal.Revision().Plan] = models.JSON(plan)
		}
		return texts, nil
	}
	reader, err := gzip.NewReader(bytes.NewReader(goal.Backup))
	if err != nil {
		return nil, err
	}
	var raw map[string]json.RawMessage
	err = json.NewDecoder(reader).Decode(&raw)
	for digest, text := range raw {
		texts[digest] = text
	}
	return texts, err
}
