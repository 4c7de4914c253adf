package memory

import (
	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/internal/database"
	"github.com/signalbox-mcp/signalbox/models"
)

// Times are Unix seconds.

// observation is what one ended run leaves.
type observation struct {
	Seq int64 `gorm:"primaryKey"`
	// ID is a hash of the run's, which may be readable.
	ID                 string
	EndedAt, ExpiresAt int64
	Workspace          string
	// Wording is a few bits of the objective's hash, enough to count different ones.
	Wording string
	// Ceiling is the mode of the workspace's policy, which binds this evidence wherever it is mined.
	Ceiling    Mode
	Target     Target
	Risk       Risk
	SideEffect SideEffect
	// Shape is a shape as JSON.
	Shape string
}

// shape is a run without its identity.
type shape struct {
	Envelope  models.Envelope `json:"envelope"`
	Domains   []string        `json:"domains,omitempty"`
	Tags      []string        `json:"tags,omitempty"`
	Completed bool            `json:"completed"`
	Phases    []phaseShape    `json:"phases"`
	Imposed   bool            `json:"phases_imposed,omitempty"`
	// UserRule is the ruleKey of the user's own rule that matched the request, whose words are gone by the time of mining.
	UserRule string `json:"user_rule,omitempty"`
}

type phaseShape struct {
	Stage        models.Stage       `json:"stage"`
	Primary      string             `json:"primary_skill_id,omitempty"`
	Supports     []string           `json:"support_skill_ids,omitempty"`
	Source       models.RouteSource `json:"route_source,omitempty"`
	UnknownSkill bool               `json:"unknown_skill,omitempty"`
	Gate         GateResult         `json:"gate"`
	GateFailures int                `json:"gate_failures,omitempty"`
}

// feedback is one typed remark on a run, which may not have ended yet.
type feedback struct {
	Seq           int64 `gorm:"primaryKey"`
	ObservationID string
	At, ExpiresAt int64
	Type          FeedbackType
	// Phase counts from 1, and 0 is the whole run.
	Phase                    int
	Skill                    string
	UnknownSkill             bool
	Reason, Dimensions, Text string
}

// verdict is what became of a candidate. The candidate itself is mined again on every call.
type verdict struct {
	ID     string `gorm:"primaryKey"`
	Status CandidateStatus
	Since  int64
	// Place is the placeKey of the candidate's profile.
	Place, RuleID, Skill string
	// RuleDigest is that of the rule as it was written.
	RuleDigest string
	// Newest is the Seq of the latest observation that the status took into account.
	Newest int64
	// RejectedAt outlasts a return to review, and keeps the skill from automatic writes.
	RejectedAt int64
}

// rollback is a proposal to return to a revision, waiting for review.
type rollback struct {
	ID         string `gorm:"primaryKey"`
	RevisionID string
	At         int64
}

// tally counts something that memory did. These are its only stored analytics.
type tally struct {
	Name   string `gorm:"primaryKey"`
	Count  int64
	LastAt int64
}

const (
	passesRun = "promotion-passes"
	expired   = "observations-past-retention"
)

func (s *session) count(tx *gorm.DB, name string, n int64) error {
	if n == 0 {
		return nil
	}
	return tx.Exec(`INSERT INTO tallies VALUES (?, ?, ?)
		ON CONFLICT (name) DO UPDATE SET count = count + excluded.count, last_at = excluded.last_at`, name, n, s.now.Unix()).Error
}

var migrations = []database.Migration{func(tx *gorm.DB) error {
	return tx.Exec(`
		CREATE TABLE observations (
			seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, ended_at INTEGER NOT NULL, expires_at INTEGER NOT NULL,
			workspace TEXT NOT NULL, wording TEXT NOT NULL, ceiling TEXT NOT NULL, target TEXT NOT NULL,
			risk TEXT NOT NULL, side_effect TEXT NOT NULL, shape TEXT NOT NULL);
		CREATE INDEX observations_ended ON observations (ended_at);
		CREATE INDEX observations_expiry ON observations (expires_at);
		CREATE TABLE feedbacks (
			seq INTEGER PRIMARY KEY AUTOINCREMENT, observation_id TEXT NOT NULL, at INTEGER NOT NULL, expires_at INTEGER NOT NULL,
			type TEXT NOT NULL, phase INTEGER NOT NULL, skill TEXT NOT NULL, unknown_skill INTEGER NOT NULL,
			reason TEXT NOT NULL, dimensions TEXT NOT NULL, text TEXT NOT NULL, UNIQUE (observation_id, type, phase));
		CREATE INDEX feedbacks_expiry ON feedbacks (expires_at);
		CREATE TRIGGER feedback_goes_with_its_run AFTER DELETE ON observations BEGIN
			DELETE FROM feedbacks WHERE observation_id = old.id;
		END;
		CREATE TABLE verdicts (
			id TEXT PRIMARY KEY, status TEXT NOT NULL, since INTEGER NOT NULL, place TEXT NOT NULL, rule_id TEXT NOT NULL,
			skill TEXT NOT NULL, rule_digest TEXT NOT NULL, newest INTEGER NOT NULL, rejected_at INTEGER NOT NULL);
		CREATE TABLE rollbacks (id TEXT PRIMARY KEY, revision_id TEXT NOT NULL, at INTEGER NOT NULL);
		CREATE TABLE tallies (name TEXT PRIMARY KEY, count INTEGER NOT NULL, last_at INTEGER NOT NULL)`).Error
}}
