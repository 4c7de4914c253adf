// Package skills finds the skills that an agent host has installed and ranks them for a request.
//
// A host's settings give a list of roots. Each root is scanned into a shelf, which workspaces
// share and which is kept on disk. A Catalog is the host's view of its shelves.
package skills

import (
	"fmt"
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// NormalizeID turns a skill's name into its ID, and leaves an ID as it is.
func NormalizeID(nameOrID string) string { return models.SkillPrefix + bareName(nameOrID) }

func bareName(nameOrID string) string {
	name, size := strings.TrimSpace(nameOrID), len(models.SkillPrefix)
	if len(name) >= size && strings.EqualFold(name[:size], models.SkillPrefix) {
		return strings.TrimSpace(name[size:])
	}
	return name
}

// Skill is one installed SKILL.md.
type Skill struct {
	// ID is unique in its catalog. A plugin's skill has the form skill:plugin:name.
	ID          string `json:"skill_id"`
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
	Bytes       int    `json:"bytes"`
	Digest      string `json:"digest"`
	// Disabled is true when the host's settings turn the skill off.
	Disabled bool `json:"disabled"`
	// ManualOnly is true when only the user may call for the skill.
	ManualOnly bool `json:"manual_only"`
}

// Severity says how much a diagnostic matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // something could not be loaded
	Warning Severity = "warning" // it loads here, but may trouble a host or the router
	Note    Severity = "note"    // it was left out on purpose
)

// Diagnostic says why a file was skipped, or what is wrong with one that loads.
type Diagnostic struct {
	Path     string   `json:"path"`
	Message  string   `json:"message"`
	Severity Severity `json:"severity"`
}

type diagnostics []Diagnostic

func (d *diagnostics) add(severity Severity, path, format string, args ...any) {
	*d = append(*d, Diagnostic{Path: path, Message: fmt.Sprintf(format, args...), Severity: severity})
}

func tooManySkills(where string) error {
	return models.Refuse(models.LimitExceeded, "there are more than %d skills in %s", models.MaxSkills, where).
		Try("Remove or move the skills that you do not use.")
}
