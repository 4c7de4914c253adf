package memory

import (
	"cmp"
	"maps"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

// loadVerdicts also takes a written rule that is gone or changed as rejected: someone undid it.
func (v *survey) loadVerdicts() error {
	var rows []verdict
	if err := v.db.Find(&rows).Error; err != nil {
		return err
	}
	files := map[string]profile.File{}
	for _, target := range keep(Targets, func(t Target) bool { return !t.local() || v.key != "" }) {
		place, err := v.place(target)
		if err == nil {
			files[placeKey(place)], err = place.Read()
		}
		if err != nil {
			return err
		}
	}
	v.verdicts = map[string]verdict{}
	for _, row := range rows {
		if file, here := files[row.Place]; here && row.Status == Applied && models.DigestOf(file.Profile.Rule(row.RuleID)) != row.RuleDigest {
			row = v.rejected(row)
		}
		v.verdicts[row.ID] = row
	}
	return nil
}

func (v *survey) rejected(row verdict) verdict {
	row.Status, row.Since, row.RejectedAt = Rejected, v.now.Unix(), v.now.Unix()
	if len(v.samples) > 0 {
		row.Newest = v.samples[len(v.samples)-1].seq
	}
	return row
}

// verdictOf is the candidate's verdict with a status that begins now.
func (v *survey) verdictOf(c *Candidate, status CandidateStatus) verdict {
	return verdict{
		ID: c.ID, Status: status, Since: v.now.Unix(), Place: placeKey(c.place), RuleID: c.rule.ID, Skill: c.habit.skill,
		RuleDigest: models.DigestOf(c.file.Profile.Rule(c.rule.ID)), Newest: c.habit.newest(), RejectedAt: v.verdicts[c.ID].RejectedAt,
	}
}

// saveVerdicts records what the survey found, which starts a new candidate's time for review.
func (v *survey) saveVerdicts() error {
	for _, c := range v.candidates {
		switch last, written := v.verdicts[c.ID], c.file.Profile.Rule(c.rule.ID) != nil; {
		case c.Status == Applied && written && last.Status != Applied,
			c.Status == Proposed && last.Status != Applied && (last.Status != Proposed || last.Newest < c.habit.newest()):
			v.verdicts[c.ID] = v.verdictOf(c, c.Status)
		}
	}
	return v.db.Transaction(func(tx *gorm.DB) error {
		if rows := slices.Collect(maps.Values(v.verdicts)); len(rows) > 0 {
			if err := tx.Clauses(clause.Insert{Modifier: "OR REPLACE"}).CreateInBatches(rows, 500).Error; err != nil {
				return err
			}
		}
		return cmp.Or(v.pruneDecisions(tx), v.prune(tx))
	})
}

// turnedDown reports whether the user lately rejected or undid a rule for one of the habit's skills.
func (v *survey) turnedDown(h *habit) bool {
	skills := slices.Collect(maps.Values(h.route))
	for _, row := range v.verdicts {
		if row.RejectedAt > v.daysAgo(v.SuppressionDays) && slices.Contains(skills, row.Skill) {
			return true
		}
	}
	return false
}

func placeKey(place profile.Place) string { return models.ShortHash(16, place.Path) }
