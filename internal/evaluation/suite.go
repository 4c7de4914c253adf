// Package evaluation measures routing: it seals suites of prompts, puts them to
// the built-in router or to an adapter, scores the answers and compares runs.
package evaluation

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	maxSuiteBytes = 16 << 20
	maxCases      = 10000
	maxReplies    = 16
	maxNameBytes  = 160
)

// The consent behaviours that a case can expect.
const (
	consentAsked    = "asked"
	consentNotAsked = "not-asked"
)

// Suite is an ordered list of cases.
type Suite struct {
	Name  string
	Cases []Case
}

// Case is one line of a suite.
type Case struct {
	ID string `json:"id"`
	Input
	Expect Expectation `json:"expect"`
}

// Input is all that an adapter is given of a case.
type Input struct {
	Prompt string `json:"prompt"`
	// Replies are the user's scripted later turns.
	Replies      []string `json:"replies,omitempty"`
	AllowedTools []string `json:"allowed_tools,omitempty"`
	// ExplicitSkillIDs is the lock that the prompt asks for. Only the built-in router is told.
	ExplicitSkillIDs  []string        `json:"explicit_skill_ids,omitempty"`
	ExplicitSemantics models.LockMode `json:"explicit_semantics,omitempty"`
}

// Expectation is the right answer to a case. What it leaves out is not scored.
type Expectation struct {
	// Envelope may also be "control-query".
	Envelope string   `json:"envelope,omitempty"`
	Stages   []string `json:"stages,omitempty"`
	// Skills must all be used. Empty but not nil means that no skill may be.
	Skills    []string `json:"skills,omitzero"`
	AnySkill  []string `json:"any_skill,omitempty"`
	NotSkills []string `json:"not_skills,omitempty"`
	Consent   string   `json:"consent,omitempty"`
	// ApprovedSkills are the supports that the replies approve.
	ApprovedSkills []string `json:"approved_skills,omitempty"`
}

// ReadSuite reads a JSONL file of cases.
func ReadSuite(path string) (Suite, error) {
	text, err := textfile.Read(path, maxSuiteBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return Suite{}, models.Refuse(models.LimitExceeded, "%v", err).Try("Split the suite.")
	}
	if err != nil {
		return Suite{}, err
	}
	cases, err := parseCases(text)
	if err != nil {
		return Suite{}, models.Refuse(models.InvalidArguments, "%s:%v", path, err).
			Try(`Write one case a line, such as {"id": "typo", "prompt": "Fix the typo", "expect": {"envelope": "single"}}.`)
	}
	return Suite{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), Cases: cases}, nil
}

// parseCases starts an error with its line number.
func parseCases(text string) ([]Case, error) {
	var cases []Case
	lineOf, number := map[string]int{}, 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		c, err := parseCase(line, fmt.Sprintf("case-%d", len(cases)+1))
		switch {
		case err != nil:
			return nil, fmt.Errorf("%d: %s", number, models.Line(strings.TrimPrefix(err.Error(), "json: "), 300))
		case lineOf[c.ID] != 0:
			return nil, fmt.Errorf("%d: the id %q is also on line %d", number, c.ID, lineOf[c.ID])
		case len(cases) == maxCases:
			return nil, fmt.Errorf("%d: a suite holds at most %d cases", number, maxCases)
		}
		lineOf[c.ID] = number
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		return nil, errors.New("1: the suite has no cases")
	}
	return cases, nil
}

func parseCase(line, defaultID string) (Case, error) {
	var c Case
	decoder := json.NewDecoder(strings.NewReader(line))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&c); err != nil {
		return c, describeJSON(err)
	}
	if decoder.InputOffset() != int64(len(line)) {
		return c, errors.New("there is more on the line than one JSON object")
	}
	c.ID, c.Prompt = cmp.Or(strings.TrimSpace(c.ID), defaultID), strings.TrimSpace(c.Prompt)
	c.ExplicitSkillIDs, c.ExplicitSemantics = skillIDs(c.ExplicitSkillIDs), models.LockMode(word(string(c.ExplicitSemantics)))
	e := &c.Expect
	e.Envelope, e.Consent, e.Stages = word(e.Envelope), word(e.Consent), stageList(e.Stages)
	e.Skills, e.AnySkill, e.NotSkills, e.ApprovedSkills = skillIDs(e.Skills), skillIDs(e.AnySkill), skillIDs(e.NotSkills), skillIDs(e.ApprovedSkills)
	return c, c.validate()
}

func describeJSON(err error) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.TrimPrefix(mistyped.Field, "Input."), "a line"), mistyped.Value)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON object does not end on this line")
	}
	return err
}

func (c Case) namedSkills() []string {
	return slices.Concat(c.ExplicitSkillIDs, c.Expect.Skills, c.Expect.AnySkill, c.Expect.NotSkills, c.Expect.ApprovedSkills)
}

func (c Case) validate() error {
	switch {
	case c.ID != terminal.Safe(models.Line(c.ID, maxNameBytes)):
		return fmt.Errorf("an id is one line of at most %d bytes", maxNameBytes)
	case c.Prompt == "" || len(c.Prompt) > models.MaxObjectiveBytes:
		return fmt.Errorf("a case needs a prompt of at most %d KiB", models.MaxObjectiveBytes>>10)
	case slices.Contains(c.namedSkills(), skills.NormalizeID("")):
		return errors.New("a skill's name is empty")
	case len(c.Replies) > maxReplies:
		return fmt.Errorf("a case has at most %d replies", maxReplies)
	}
	errs := []error{
		oneOf("envelope", c.Expect.Envelope, models.Single, models.Phased, models.ManagedGoal, models.Envelope(models.ControlQuery)),
		oneOf("consent", c.Expect.Consent, consentAsked, consentNotAsked),
		oneOf("explicit_semantics", string(c.ExplicitSemantics), models.LockUse, models.LockOnly, models.LockAll),
	}
	for _, stage := range c.Expect.Stages {
		errs = append(errs, oneOf("stage", cmp.Or(stage, " "), models.Stages...))
	}
	return cmp.Or(errs...)
}

// oneOf accepts an empty value too.
func oneOf[T ~string](field, value string, allowed ...T) error {
	if value == "" || slices.Contains(allowed, T(value)) {
		return nil
	}
	return fmt.Errorf("%s is %q, and must be one of %v", field, value, allowed)
}

func word(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// stageList collapses adjacent repeats. Like skillIDs, it keeps nil apart from empty.
func stageList(stages []string) []string {
	stages = slices.Clone(stages)
	for i, stage := range stages {
		stages[i] = word(stage)
	}
	return slices.Compact(stages)
}

func skillIDs(names []string) []string {
	ids := slices.Clone(names)
	for i, name := range ids {
		ids[i] = skills.NormalizeID(word(name))
	}
	return ids
}
