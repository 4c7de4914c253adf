package evaluation

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/models"
)

// Observation is what an adapter said it did. A nil or empty-string field was not reported.
type Observation struct {
	Envelope string   `json:"envelope,omitempty"`
	Stages   []string `json:"stages,omitzero"`
	SkillIDs []string `json:"skill_ids,omitzero"`
	// FirstTurnSkillIDs were used before the user could approve anything.
	FirstTurnSkillIDs []string `json:"first_turn_skill_ids,omitempty"`
	// Candidates is the built-in router's ranking for the whole prompt, best first.
	Candidates   []Candidate `json:"candidates,omitzero"`
	ConsentAsked *bool       `json:"consent_asked,omitempty"`
	// The rest is the adapter's own judgement. It can only count against an attempt that has expectations.
	Passed                       *bool    `json:"passed,omitempty"`
	ExplicitSkillPreserved       *bool    `json:"explicit_skill_preserved,omitempty"`
	UnapprovedSupportActivations *int     `json:"unapproved_support_activations,omitempty"`
	HardViolations               []string `json:"hard_violations,omitzero"`
}

// Candidate is a ranked skill, and whether the router would use it.
type Candidate struct {
	SkillID string `json:"skill_id"`
	Fits    bool   `json:"fits"`
}

// Outcome is how an attempt ended.
type Outcome struct {
	// Cause is set when the attempt is invalid. Detail may hold the adapter's words and local paths.
	Cause    string      `json:"cause,omitempty"`
	Detail   string      `json:"detail,omitempty"`
	Observed Observation `json:"observed"`
	// UnknownSkills are those of the case's not_skills that are not installed, and so could not have been used.
	UnknownSkills []string `json:"unknown_skills,omitempty"`
	// Trace is the start of each of the adapter's replies.
	Trace []string `json:"trace,omitempty"`
}

// invalidError ends an attempt with a cause, where any other error leaves it to be made again.
type invalidError struct{ cause, detail string }

func (e *invalidError) Error() string { return e.cause + ": " + e.detail }

// attemptRow without an outcome is an attempt that has been launched.
type attemptRow struct {
	RunID   string
	Number  int
	Outcome *Outcome `gorm:"serializer:json"`
}

func (attemptRow) TableName() string { return "attempts" }

// Attempt makes one attempt of a run and stores its outcome, unless it has one.
// An adapter's failure is an outcome. After an error, such as ctx ending, call it again.
func (s *Store) Attempt(ctx context.Context, router *routing.Router, run Run, number int) error {
	var row attemptRow
	if err := s.db.Where("run_id = ? AND number = ?", run.ID, number).Limit(1).Find(&row).Error; err != nil || row.Outcome != nil {
		return err
	}
	var c caseRow
	if err := s.db.Where("digest = ? AND position = ?", run.Suite, number/run.Repeats).Take(&c).Error; err != nil {
		return err
	}
	var outcome Outcome
	var err error
	if run.Adapter.Kind == config.BuiltinAdapter {
		err = askRouter(router, run, c.Content, &outcome)
	} else if err = s.launch(run, number); err == nil {
		err = s.converse(ctx, run, c.Content.Input, &outcome)
	}
	if invalid, ok := errors.AsType[*invalidError](err); ok {
		outcome.Cause, outcome.Detail = invalid.cause, models.Line(invalid.detail, 300)
	} else if err != nil {
		return err
	}
	// If two processes made the same attempt, the first outcome stands.
	return s.db.Exec("INSERT INTO attempts VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET outcome = coalesce(outcome, excluded.outcome)",
		run.ID, number, string(models.JSON(outcome))).Error
}

// launch records that an adapter is about to be started. A launch that a crash
// cut off may have cost as much as a finished one, so the next is charged too.
func (s *Store) launch(run Run, number int) error {
	var grant Grant
	var err error
	if run.AuthorizedBy != "" {
		if grant, err = Authorize(s.dir, run.AuthorizedBy); err != nil {
			return &invalidError{"authorization_withdrawn", err.Error()}
		}
	}
	err = s.db.Transaction(func(tx *gorm.DB) error {
		first := tx.Clauses(clause.OnConflict{DoNothing: true}).Omit("outcome").Create(&attemptRow{RunID: run.ID, Number: number})
		if first.Error != nil || first.RowsAffected == 1 {
			return first.Error
		}
		if err := afford(tx, grant, 1); err != nil {
			return err
		}
		return tx.Exec("UPDATE runs SET charged = charged + 1 WHERE id = ?", run.ID).Error
	})
	if models.Refused(err, models.LimitExceeded) {
		return &invalidError{"budget_exhausted", "the attempt was interrupted, and the budget has no room to make it again"}
	}
	return err
}

// Finish makes a run's remaining attempts in this process, and reports how many have ended as it goes.
func (s *Store) Finish(ctx context.Context, router *routing.Router, run Run, progress func(ended int)) error {
	if run.Adapter.Kind == config.BuiltinAdapter {
		router = pinned(*router, run)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(run.Adapter.Concurrency)
	var mutex sync.Mutex
	ended := 0
	for number := range run.Attempts {
		group.Go(func() error {
			if err := groupCtx.Err(); err != nil {
				return err
			}
			if err := s.Attempt(groupCtx, router, run, number); err != nil {
				return err
			}
			mutex.Lock()
			defer mutex.Unlock()
			ended++
			progress(ended)
			return nil
		})
	}
	return group.Wait()
}
