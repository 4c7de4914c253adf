package profile

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/models"
)

// JSONSchema describes the file format to editors.
//
//go:embed routing-profile.schema.json
var JSONSchema string

// ReadFile reads a profile from anywhere. The error is a refusal that names the file, line and field.
func ReadFile(path string) (*Profile, string, error) {
	text, err := readText(path)
	if err != nil {
		return nil, "", err
	}
	profile, err := parse(path, text, scopesAt(path)...)
	return profile, text, err
}

// scopesAt is the scopes that a file at path may declare: any, unless it lies where profiles are loaded from.
func scopesAt(path string) []Scope {
	path, _ = filepath.Abs(path)
	folder := filepath.Dir(path)
	if slices.Contains(workspacePaths(filepath.Dir(folder)), path) {
		return []Scope{Workspace}
	}
	if strings.HasSuffix(filepath.ToSlash(folder), "/profiles/personal") {
		return []Scope{Personal}
	}
	return []Scope{Personal, Workspace}
}

func parse(path, text string, scopes ...Scope) (*Profile, error) {
	profile, problems := decode(text, scopes...)
	if len(problems) > 0 {
		return nil, invalid(path, "%s", problems[0].At(path))
	}
	return profile, nil
}

func invalid(path, format string, args ...any) error {
	return models.Refuse(models.ProfileInvalid, format, args...).
		Try("Have the user correct or remove %s; `signalbox profile lint` lists every problem. Naming skills explicitly bypasses profiles.", path)
}

func decode(text string, scopes ...Scope) (*Profile, []Issue) {
	doc := &document{text: text}
	fields := doc.root().object([]string{"schema_id", "schema_version", "artifact_kind", "profile_id", "scope", "enabled", "rules"}, "$schema")
	profile := &Profile{
		Schema:        fields["$schema"].text(func(string) bool { return true }, ""),
		SchemaID:      oneOf(fields["schema_id"], schemaID),
		SchemaVersion: oneOf(fields["schema_version"], schemaVersion),
		ArtifactKind:  oneOf(fields["artifact_kind"], artifactKind),
		Scope:         oneOf(fields["scope"], scopes...),
		Enabled:       fields["enabled"].boolean(),
	}
	if prefix := string(profile.Scope) + ":"; profile.Scope != "" {
		profile.ID = fields["profile_id"].text(func(id string) bool {
			name, scoped := strings.CutPrefix(id, prefix)
			return scoped && IsIdentifier(name)
		}, fmt.Sprintf("%q and then %s", prefix, identifierRule))
	}
	ids := map[string]bool{}
	profile.Rules = listOf(fields["rules"], 1, maxRules, func(n node) Rule { return n.rule(ids) })
	return profile, doc.problems
}

func (n node) rule(taken map[string]bool) Rule {
	fields := n.object([]string{"rule_id", "priority", "match", "route"})
	return Rule{
		ID:       fields["rule_id"].newIdentifier(taken, DuplicateRule),
		Priority: fields["priority"].integer(-maxPriority, maxPriority),
		Match:    fields["match"].conditions(),
		Route:    fields["route"].route(),
	}
}

func (n node) conditions() Conditions {
	fields := n.object([]string{"objective_keywords", "domains", "tags", "work_modes"}, "all_domains", "except_domains")
	return Conditions{
		Keywords:      setOf(fields["objective_keywords"], maxValues, node.keyword),
		Domains:       setOf(fields["domains"], maxValues, node.identifier),
		Tags:          setOf(fields["tags"], maxValues, node.identifier),
		WorkModes:     setOf(fields["work_modes"], maxValues, func(n node) models.Envelope { return oneOf(n, models.Envelopes...) }),
		AllDomains:    setOf(fields["all_domains"], maxValues, node.identifier),
		ExceptDomains: setOf(fields["except_domains"], maxValues, node.identifier),
	}
}

func (n node) route() Route {
	fields := n.object([]string{"work_mode", "skill_tree"})
	route := Route{WorkMode: oneOf(fields["work_mode"], append(slices.Clone(models.Envelopes), AsClassified)...)}
	phases := map[string]bool{}
	route.Tree = listOf(fields["skill_tree"], 1, models.MaxPhases, func(n node) models.SkillStep { return n.step(route.WorkMode, phases) })
	if route.WorkMode == models.Single && len(route.Tree) > 1 {
		fields["skill_tree"].fail("a single route has one phase, and this has %d", len(route.Tree))
	}
	return route
}

func (n node) step(mode models.Envelope, taken map[string]bool) models.SkillStep {
	fields := n.object([]string{"phase_id", "primary_skill_id", "support_skill_ids", "exit_gate"})
	step := models.SkillStep{
		PhaseID:         fields["phase_id"].newIdentifier(taken, ContractError),
		PrimarySkillID:  fields["primary_skill_id"].skill(),
		SupportSkillIDs: setOf(fields["support_skill_ids"], models.MaxSupports, node.skill),
		ExitGate:        fields["exit_gate"].identifier(),
	}
	if mode == AsClassified && step.PhaseID != "" {
		oneOf(fields["phase_id"], models.Stages...)
	}
	if step.PrimarySkillID != "" && slices.Contains(step.SupportSkillIDs, step.PrimarySkillID) {
		fields["support_skill_ids"].failAs(SamePrimarySupport, "%s is already the primary skill", step.PrimarySkillID)
	}
	return step
}

const identifierRule = "1 to 64 lower-case letters, digits, dots, hyphens or underscores"

func (n node) identifier() string { return n.text(IsIdentifier, identifierRule) }

func (n node) newIdentifier(taken map[string]bool, code IssueCode) string {
	id := n.identifier()
	if id != "" && taken[id] {
		n.failAs(code, "%q is used twice", id)
	}
	taken[id] = true
	return id
}

func (n node) skill() string {
	return n.text(IsSkillID, `"skill:" and then the skill's name, without spaces`)
}

func (n node) keyword() string {
	return n.text(func(text string) bool {
		return utf8.RuneCountInString(text) <= maxKeywordRunes && len(newWording(text).tokens) > 0
	}, fmt.Sprintf("a word or phrase of at most %d characters", maxKeywordRunes))
}
