package evaluation

import (
	"cmp"
	"crypto/rand"
	"time"

	"gorm.io/gorm"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	maxRepeats = 20
	// modelRepeats is the default for an adapter, whose answers vary. The built-in router's do not.
	modelRepeats = 3
)

// Request asks for a run of a sealed suite.
type Request struct {
	Grant Grant
	Suite string
	// Repeats is nil for the adapter's default.
	Repeats *int
	Site    models.Site
	// IdempotencyKey makes a repeated request return the same run, finished or not.
	IdempotencyKey string
	// Join returns an unfinished run of the same request, if one was started with Join too.
	Join bool
}

// Run is one pass over a suite. Its attempts are numbered from 0, case by case.
type Run struct {
	ID           string
	AuthorizedBy string
	// Request is the digest of what was asked for.
	Request           string
	Suite             string
	Adapter           config.Adapter `gorm:"serializer:json"`
	Site              models.Site    `gorm:"serializer:json"`
	Repeats, Attempts int
	// Charged is what the run has taken from its budget: every attempt, and one more for each restart.
	Charged   int
	CreatedAt time.Time
}

// Start records a run and takes all its attempts from the budget. It makes none of them.
func (s *Store) Start(r Request) (run Run, isNew bool, err error) {
	if run, err = s.draft(r); err != nil {
		return Run{}, false, err
	}
	err = s.db.Transaction(func(tx *gorm.DB) error {
		same := tx.Where("id = ?", run.ID)
		if r.Join && r.IdempotencyKey == "" {
			same = tx.Where("request = ? AND attempts > (SELECT count(outcome) FROM attempts WHERE run_id = runs.id)", run.Request)
		}
		var earlier Run
		switch err := same.Limit(1).Find(&earlier).Error; {
		case err != nil:
			return err
		case earlier.Request == run.Request:
			run = earlier
			return nil
		case earlier.ID != "":
			return models.Refuse(models.IdempotencyConflict, "this idempotency_key started a different evaluation").Try("Use a new key.")
		}
		if err := afford(tx, r.Grant, run.Attempts); err != nil {
			return err
		}
		isNew = true
		return tx.Create(&run).Error
	})
	return run, isNew, err
}

func (s *Store) draft(r Request) (Run, error) {
	repeats := 1
	if r.Repeats != nil {
		repeats = *r.Repeats
	} else if r.Grant.adapter.Kind == config.SubprocessAdapter {
		repeats = modelRepeats
	}
	if repeats < 1 || repeats > maxRepeats {
		return Run{}, models.Refuse(models.InvalidArguments, "repeats is %d", repeats).Try("Give 1 to %d, or leave it out.", maxRepeats)
	}
	suite, err := s.findSuite(r.Suite)
	if err != nil {
		return Run{}, err
	}
	if _, err := s.cases(suite.Digest); err != nil {
		return Run{}, err
	}
	run := Run{AuthorizedBy: r.Grant.name, Suite: suite.Digest, Adapter: r.Grant.adapter, Site: r.Site, Repeats: repeats}
	run.Request = models.DigestOf(struct {
		Run
		Join bool
	}{run, r.Join})
	run.ID = "evaluation:" + models.ShortHash(12, cmp.Or(r.IdempotencyKey, rand.Text()))
	run.Attempts = suite.Cases * run.Repeats
	run.Charged, run.CreatedAt = run.Attempts, time.Now().UTC()
	return run, nil
}

// afford refuses attempts that would pass a grant's budget.
func afford(tx *gorm.DB, grant Grant, attempts int) error {
	if grant.name == "" {
		return nil
	}
	var spent int
	if err := tx.Model(&Run{}).Where("authorized_by = ?", grant.name).Select("coalesce(sum(charged), 0)").Scan(&spent).Error; err != nil {
		return err
	}
	if left := max(0, grant.budget-spent); attempts > left {
		return models.Refuse(models.LimitExceeded, "authorization %q has %d of its %d attempts left, and this needs %d", grant.name, left, grant.budget, attempts).
			Try("Use fewer repeats or a smaller suite, or ask the user to raise the budget.")
	}
	return nil
}

// Run finds a run by its ID.
func (s *Store) Run(id string) (Run, error) {
	var run Run
	if err := s.db.Where("id IN (?, ?)", id, "evaluation:"+id).Limit(1).Find(&run).Error; err != nil || run.ID != "" {
		return run, err
	}
	var latest []string
	if err := s.db.Model(&Run{}).Order("created_at DESC").Limit(5).Pluck("id", &latest).Error; err != nil {
		return run, err
	}
	return run, models.Refuse(models.InvalidArguments, "there is no evaluation run %q", models.Line(id, 80)).
		Try("Use an evaluation_run_id. The latest are [%s].", few(latest))
}

// LatestPair is the newest run and the one before it on the same suite.
func (s *Store) LatestPair() (baselineID, candidateID string, err error) {
	var ids []string
	err = s.db.Model(&Run{}).Where("suite = (SELECT suite FROM runs ORDER BY created_at DESC LIMIT 1)").
		Order("created_at DESC").Limit(2).Pluck("id", &ids).Error
	if err != nil {
		return "", "", err
	}
	if len(ids) < 2 {
		return "", "", models.Refuse(models.InvalidArguments, "there are not yet two runs of the latest suite").
			Try("Run `signalbox eval run SUITE` before and after your change.")
	}
	return ids[1], ids[0], nil
}
