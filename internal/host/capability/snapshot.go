// Package capability weighs what a host, the disk and the agent say can be
// used, and checks a proposed route against that. It does no I/O.
package capability

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	freshFor  = 5 * time.Minute
	skillKind = "skill"
	maxClaims = models.MaxSkills
	maxIDLen  = 200
)

// Risk is how much harm an action could do, from R0 to R3.
type Risk string

var risks = []Risk{"R0", "R1", "R2", "R3"}

// High reports whether the action needs a fresh snapshot and the host's approval.
func (r Risk) High() bool { return r == "R2" || r == "R3" }

// Source is who vouches for a capability.
type Source string

// The sources, the most trusted first.
const (
	FromHook  Source = "host-hook"
	FromDisk  Source = "filesystem"
	FromAgent Source = "agent-claim"
)

// Exposure says whether the agent is offered a capability.
type Exposure string

// The exposures.
const (
	Exposed         Exposure = "exposed"
	NotExposed      Exposure = "not-exposed"
	UnknownExposure Exposure = "unknown"
)

// Availability says whether a capability may be chosen at some risk.
type Availability string

// The availabilities. A route may use only the first two.
const (
	Available   Availability = "available"
	Degraded    Availability = "degraded"
	Stale       Availability = "stale"
	Unverified  Availability = "unknown"
	Unavailable Availability = "unavailable"
)

// Claim is the agent's own word on a capability.
type Claim struct {
	ID          string   `json:"canonical_id" doc:"" required:"true"`
	Kind        string   `json:"kind,omitempty" doc:"" enum:"skill,mcp-tool,plugin,app,host-tool"`
	Exposure    Exposure `json:"exposure,omitempty" doc:"" enum:"exposed,not-exposed,unknown"`
	DisplayName string   `json:"display_name,omitempty"`
	Aliases     []string `json:"aliases,omitempty"`
}

// CheckClaims refuses claims that cannot be weighed.
func CheckClaims(claims []Claim) error {
	if len(claims) > maxClaims {
		return models.Refuse(models.LimitExceeded, "agent_runtime_snapshot has %d capabilities; the limit is %d", len(claims), maxClaims).
			Try("Send only those that the route needs.")
	}
	for i, claim := range claims {
		if claim.ID == "" || len(models.JSON(claim.ID)) > maxIDLen ||
			!slices.Contains([]string{"", skillKind, "mcp-tool", "plugin", "app", "host-tool"}, claim.Kind) ||
			!slices.Contains([]Exposure{"", Exposed, NotExposed, UnknownExposure}, claim.Exposure) {
			return models.Refuse(models.InvalidArguments, "capabilities[%d] needs a canonical_id under %d bytes, and a kind and exposure from the schema", i, maxIDLen).
				Try(`Send {"canonical_id": "skill:name", "kind": "skill", "exposure": "exposed"}.`)
		}
	}
	return nil
}

// Capability is one entry of a snapshot.
type Capability struct {
	ID   string `json:"canonical_id"`
	Kind string `json:"kind"`
	// Fingerprint is the digest of a skill's content. Nothing that only the agent vouches for has one.
	Fingerprint string   `json:"capability_fingerprint,omitempty"`
	Provenance  []Source `json:"provenance"`
	Exposure    Exposure `json:"exposure"`
}

// Snapshot is the capabilities of one conversation at one moment, sorted by ID.
type Snapshot struct {
	ID           string       `json:"id"`
	TakenAt      time.Time    `json:"taken_at"`
	Capabilities []Capability `json:"capabilities"`
}

// Take weighs the installed skills, the digests at which hooks saw skills
// loaded, and the agent's claims. A claim can only withdraw what no hook has seen.
func Take(conversation string, installed []skills.Skill, loaded map[string]string, claims []Claim, now time.Time) Snapshot {
	byID := make(map[string]Capability, len(installed))
	for _, skill := range installed {
		c := Capability{ID: skill.ID, Kind: skillKind, Fingerprint: skill.Digest, Provenance: []Source{FromDisk}, Exposure: UnknownExposure}
		switch {
		case skill.Disabled:
			c.Exposure = NotExposed
		case loaded[skill.ID] == skill.Digest:
			c.Provenance, c.Exposure = []Source{FromHook, FromDisk}, Exposed
		}
		if _, shadowed := byID[skill.ID]; !shadowed {
			byID[skill.ID] = c
		}
	}
	for _, claim := range claims {
		if claim.Kind == skillKind || strings.HasPrefix(claim.ID, models.SkillPrefix) {
			claim.ID, claim.Kind = skills.NormalizeID(claim.ID), skillKind
		}
		c, known := byID[claim.ID]
		if !known {
			c = Capability{ID: claim.ID, Kind: cmp.Or(claim.Kind, "host-tool"), Exposure: UnknownExposure}
		}
		if !slices.Contains(c.Provenance, FromAgent) {
			c.Provenance = append(c.Provenance, FromAgent)
		}
		if claim.Exposure == NotExposed && c.Exposure == UnknownExposure {
			c.Exposure = NotExposed
		}
		byID[claim.ID] = c
	}
	s := Snapshot{TakenAt: now.UTC().Truncate(time.Second)}
	s.Capabilities = slices.SortedFunc(maps.Values(byID), func(a, b Capability) int { return cmp.Compare(a.ID, b.ID) })
	s.ID = "snapshot-" + models.ShortHash(16, conversation, string(models.JSON(s)))
	return s
}

// ExpiresAt is when the snapshot goes stale.
func (s Snapshot) ExpiresAt() time.Time { return s.TakenAt.Add(freshFor) }

// Stale reports whether the snapshot is too old for a high risk.
func (s Snapshot) Stale(now time.Time) bool { return !now.Before(s.ExpiresAt()) }

func (s Snapshot) find(id string) (Capability, bool) {
	i, found := slices.BinarySearchFunc(s.Capabilities, id, func(c Capability, id string) int { return cmp.Compare(c.ID, id) })
	if !found {
		return Capability{}, false
	}
	return s.Capabilities[i], true
}

// At is the capability's availability at a risk. A file on disk is enough for a
// low risk; a high one needs a hook to have seen the host load that very content.
func (c Capability) At(risk Risk, stale bool) Availability {
	switch {
	case c.Exposure == NotExposed:
		return Unavailable
	case c.Fingerprint == "", risk.High() && c.Exposure != Exposed:
		return Unverified
	case stale && risk.High():
		return Stale
	case stale:
		return Degraded
	}
	return Available
}

// ByRisk is the availability at every risk.
func (c Capability) ByRisk(stale bool) map[Risk]Availability {
	all := map[Risk]Availability{}
	for _, risk := range risks {
		all[risk] = c.At(risk, stale)
	}
	return all
}

// Drift is a difference between two snapshots.
type Drift struct {
	ID     string `json:"capability_id"`
	Change string `json:"change"`
}

// DriftSince lists what differs from an earlier snapshot, if there was one.
func (s Snapshot) DriftSince(earlier Snapshot) []Drift {
	if earlier.ID == "" {
		return nil
	}
	var drift []Drift
	for _, old := range earlier.Capabilities {
		switch c, found := s.find(old.ID); {
		case !found:
			drift = append(drift, Drift{old.ID, "removed"})
		case c.Fingerprint != old.Fingerprint:
			drift = append(drift, Drift{old.ID, "content-changed"})
		case c.Exposure != old.Exposure:
			drift = append(drift, Drift{old.ID, "exposure-changed"})
		}
	}
	for _, c := range s.Capabilities {
		if _, found := earlier.find(c.ID); !found {
			drift = append(drift, Drift{c.ID, "added"})
		}
	}
	return drift
}
