package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

// queryRow names skills by their folders. Any of Gold is a hit.
type queryRow struct {
	ID, Query string
	Gold      []string
}

// mean weighs each source the same, however many queries it has.
type mean []evaluation.Rate

func (m mean) Share() float64 {
	var sum float64
	for _, rate := range m {
		sum += rate.Share()
	}
	return sum / float64(len(m))
}

func (m mean) String() string { return fmt.Sprintf("%.1f%% (%d sources)", 100*m.Share(), len(m)) }

func (b *bench) skills() error {
	files, _ := fs.Glob(os.DirFS(b.data), "skills/*/queries.jsonl")
	if len(files) == 0 {
		return fmt.Errorf("%s has no skills/*/queries.jsonl", b.data)
	}
	var first, three mean
	var stillFit evaluation.Rate
	for _, file := range files {
		source := path.Base(path.Dir(file))
		results, err := b.rank(source, source)
		if err != nil {
			return err
		}
		first, three = append(first, results.Metrics[evaluation.HitAt1]), append(three, results.Metrics[evaluation.HitAt3])
		b.row(source+": Hit@1", results.Metrics[evaluation.HitAt1])
		b.row(source+": Hit@3", results.Metrics[evaluation.HitAt3])
		for _, attempt := range results.Attempts {
			if attempt.Right[evaluation.HitAt1] {
				stillFit.Add(attempt.Observed.Candidates[0].Fits)
			}
		}
	}
	b.atLeast("Hit@1, mean of sources", first, 88)
	b.atLeast("Hit@3, mean of sources", three, 96)
	b.atLeast("right first picks that fit", stillFit, 80)
	return errors.Join(b.acrossLanguages(), b.acrossFields())
}

func (b *bench) acrossLanguages() error {
	results, err := b.rank("addy-zh", "addy")
	return b.ifPresent(err, "addy-zh queries on the addy pool: Hit@1", results.Metrics[evaluation.HitAt1], 50)
}

func (b *bench) acrossFields() error {
	results, err := b.rank("golang", "pm-skills")
	var abstained evaluation.Rate
	for _, attempt := range results.Attempts {
		abstained.Add(!slices.ContainsFunc(attempt.Observed.Candidates, func(c evaluation.Candidate) bool { return c.Fits }))
	}
	return b.ifPresent(err, "golang queries on the pm-skills pool: nothing fits", abstained, 90)
}

// ifPresent judges a figure that needs two particular sources, which other data may lack.
func (b *bench) ifPresent(err error, name string, rate evaluation.Rate, percent float64) error {
	if errors.Is(err, fs.ErrNotExist) {
		b.row(name, evaluation.Rate{})
		return nil
	}
	if err == nil {
		b.atLeast(name, rate, percent)
	}
	return err
}

// rank puts the queries of one source that have a right answer to the skills of another, or of the same.
func (b *bench) rank(source, poolSource string) (evaluation.Results, error) {
	rows, err := readRows[queryRow](filepath.Join(b.data, "skills", source, "queries.jsonl"))
	if err != nil {
		return evaluation.Results{}, err
	}
	router := *b.router
	router.SkillsDir = filepath.Join(b.data, "skills", poolSource, "skills")
	catalog, err := router.Catalog(models.Site{})
	if err != nil {
		return evaluation.Results{}, err
	}
	idOfFolder := map[string]string{}
	for _, skill := range catalog.Skills() {
		idOfFolder[filepath.Base(filepath.Dir(skill.Path))] = strings.ToLower(skill.ID)
	}
	var cases []evaluation.Case
	for _, row := range rows {
		c := evaluation.Case{ID: row.ID, Input: evaluation.Input{Prompt: row.Query}}
		for _, folder := range row.Gold {
			c.Expect.AnySkill = append(c.Expect.AnySkill, cmp.Or(idOfFolder[folder], skills.NormalizeID(folder)))
		}
		if len(row.Gold) > 0 {
			cases = append(cases, c)
		}
		if source == poolSource {
			b.queries = append(b.queries, row.Query)
		}
	}
	return b.evaluate(source+" on "+poolSource, cases, router.SkillsDir)
}
