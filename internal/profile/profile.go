// Package profile reads routing profiles, finds the rule that a request
// matches, and lints and compares them.
package profile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	schemaID      = "workflow-skill-router/routing-profile"
	schemaVersion = "1.0.0"
	artifactKind  = "routing-profile"

	maxRules         = 64
	maxValues        = 32
	maxKeywordRunes  = 128
	maxPriority      = 1000
	maxPersonalFiles = 32
)

// Scope says whether a file speaks for a person or for a workspace.
type Scope string

// The scopes.
const (
	Personal  Scope = "personal"
	Workspace Scope = "workspace"
)

// AsClassified is the work mode of a route that only supplies skills. Its
// steps are named after stages, and the request keeps its envelope and phases.
const AsClassified models.Envelope = "as-classified"

// Profile is one profile file. A loaded one is shared and must not be changed.
type Profile struct {
	Schema        string `json:"$schema,omitempty"`
	SchemaID      string `json:"schema_id"`
	SchemaVersion string `json:"schema_version"`
	ArtifactKind  string `json:"artifact_kind"`
	ID            string `json:"profile_id"`
	Scope         Scope  `json:"scope"`
	Enabled       bool   `json:"enabled"`
	Rules         []Rule `json:"rules"`
}

// Rule gives a route to the requests that meet its conditions.
type Rule struct {
	ID       string     `json:"rule_id"`
	Priority int        `json:"priority"`
	Match    Conditions `json:"match"`
	Route    Route      `json:"route"`
}

// Conditions must all hold. An empty list always holds, and any one value satisfies the first four.
type Conditions struct {
	Keywords  []string          `json:"objective_keywords"`
	Domains   []string          `json:"domains"`
	Tags      []string          `json:"tags"`
	WorkModes []models.Envelope `json:"work_modes"`
	// AllDomains must all be among the request's domains.
	AllDomains []string `json:"all_domains,omitempty"`
	// ExceptDomains must all be absent.
	ExceptDomains []string `json:"except_domains,omitempty"`
}

// Route is an envelope and the skills of its phases.
type Route struct {
	WorkMode models.Envelope    `json:"work_mode"`
	Tree     []models.SkillStep `json:"skill_tree"`
}

// New is an enabled profile that has no rules yet.
func New(scope Scope, name string) *Profile {
	return &Profile{
		SchemaID: schemaID, SchemaVersion: schemaVersion, ArtifactKind: artifactKind,
		ID: string(scope) + ":" + name, Scope: scope, Enabled: true,
	}
}

// Name is the profile's ID without its scope.
func (p *Profile) Name() string { return strings.TrimPrefix(p.ID, string(p.Scope)+":") }

// Rule is the rule with that ID, or nil. No profile has no rules.
func (p *Profile) Rule(id string) *Rule {
	if i := slices.IndexFunc(p.rules(), func(r Rule) bool { return r.ID == id }); i >= 0 {
		return &p.Rules[i]
	}
	return nil
}

func (p *Profile) rules() []Rule {
	if p == nil {
		return nil
	}
	return p.Rules
}

// Digest identifies what a profile says, however its file is laid out. No profile has the digest of nothing.
func (p *Profile) Digest() string {
	if p == nil {
		return models.Digest(nil)
	}
	content := *p
	content.Schema = ""
	return models.DigestOf(content)
}

// Text is the profile as a file, and empty for no profile.
func (p *Profile) Text() string {
	if p == nil {
		return ""
	}
	var out bytes.Buffer
	_ = json.Indent(&out, models.JSON(p), "", "  ") // the input is valid JSON
	return out.String() + "\n"
}

var (
	identifierPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`) })
	skillPattern      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^skill:[\p{L}\p{N}][\p{L}\p{M}\p{N}._:/-]{0,127}$`)
	})
)

// IsIdentifier reports whether text can name a rule, a phase, a gate, a domain or a tag.
func IsIdentifier(text string) bool { return identifierPattern().MatchString(text) }

// IsSkillID reports whether text can name a skill in a profile.
func IsSkillID(text string) bool { return skillPattern().MatchString(text) }
