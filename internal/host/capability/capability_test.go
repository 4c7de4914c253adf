package capability

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

var (
	noon      = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	installed = []skills.Skill{{ID: "skill:seen", Digest: "s"}, {ID: "skill:disk", Digest: "d"}, {ID: "skill:off", Digest: "o", Disabled: true}}
	loaded    = map[string]string{"skill:seen": "s", "skill:disk": "an older content"}
)

func TestClaimsNeverOutrankTheHost(t *testing.T) {
	bare := Take("c", installed, loaded, nil, noon)
	claim := rapid.Custom(func(t *rapid.T) Claim {
		return Claim{
			ID:       rapid.SampledFrom([]string{"skill:seen", "seen", "skill:disk", "skill:off", "skill:ghost", "mcp:x"}).Draw(t, "id"),
			Kind:     rapid.SampledFrom([]string{"", "skill", "mcp-tool"}).Draw(t, "kind"),
			Exposure: rapid.SampledFrom([]Exposure{Exposed, NotExposed, UnknownExposure}).Draw(t, "exposure"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, c := range Take("c", installed, loaded, rapid.SliceOf(claim).Draw(t, "claims"), noon).Capabilities {
			unclaimed, _ := bare.find(c.ID)
			for _, risk := range risks {
				got, without := c.At(risk, false), unclaimed.At(risk, false)
				if got == Available && without != Available || c.ID == "skill:seen" && got != Available {
					t.Fatalf("%s is %s at %s, and %s without claims", c.ID, got, risk, without)
				}
			}
		}
	})
}

func TestDriftNamesEachChange(t *testing.T) {
	before := Take("c", installed, nil, nil, noon)
	after := Take("c", []skills.Skill{installed[0], {ID: "skill:disk", Digest: "edited"}, {ID: "skill:new", Digest: "n"}}, loaded, nil, noon)
	want := []Drift{{"skill:disk", "content-changed"}, {"skill:off", "removed"}, {"skill:seen", "exposure-changed"}, {"skill:new", "added"}}
	if diff := cmp.Diff(want, after.DriftSince(before)); diff != "" || after.ID == before.ID || before.DriftSince(Snapshot{}) != nil {
		t.Error(diff)
	}
}

func TestValidate(t *testing.T) {
	lock := func(f *Facts, mode models.LockMode, ids ...string) {
		f.Phase.Run.Lock = models.Lock{Mode: mode, SkillIDs: ids}
	}
	grant := func(f *Facts, status models.ProposalStatus) {
		lock(f, models.LockUse, "skill:seen")
		f.Phase.Consent.Proposals = []models.Proposal{{ID: "g", Status: status, SupportSkillIDs: []string{"skill:disk"}}}
	}
	support := []Selection{{ID: "skill:disk"}}
	for name, c := range map[string]struct {
		change func(*Proposal, *Facts)
		want   []string
	}{
		"as routed":          {func(*Proposal, *Facts) {}, nil},
		"support, no lock":   {func(p *Proposal, _ *Facts) { p.Supports = support }, nil},
		"old, at a low risk": {func(_ *Proposal, f *Facts) { f.Now = noon.Add(time.Hour) }, nil},
		"approved":           {func(p *Proposal, f *Facts) { p.Risk, f.Approved = "R3", p.ActionDigest }, nil},
		"another's approval": {func(p *Proposal, f *Facts) { p.Risk, f.Approved = "R2", models.Digest(nil) }, []string{ApprovalRequired}},
		"old, at a high risk": {
			func(p *Proposal, f *Facts) { p.Risk, f.Approved, f.Now = "R2", p.ActionDigest, noon.Add(freshFor) },
			[]string{"snapshot-stale", "capability-unavailable"},
		},
		"never seen, at a high risk": {func(p *Proposal, _ *Facts) { p.Risk, p.Supports = "R2", support }, []string{ApprovalRequired, "capability-unavailable"}},
		"foreign snapshot":           {func(p *Proposal, _ *Facts) { p.SnapshotID = Take("other", installed, loaded, nil, noon).ID }, []string{"snapshot-identity-mismatch"}},
		"no action":                  {func(p *Proposal, _ *Facts) { p.ActionDigest = "sha256:x" }, []string{"action-digest-required"}},
		"old version":                {func(p *Proposal, _ *Facts) { p.StateVersion = new(1) }, []string{"state-version-invalid"}},
		"unknown":                    {func(p *Proposal, _ *Facts) { p.Primary.ID = "skill:none" }, []string{"capability-not-in-snapshot"}},
		"disabled":                   {func(p *Proposal, _ *Facts) { p.Primary.ID = "skill:off" }, []string{"capability-unavailable", "content-preflight-unavailable"}},
		"a claimed tool":             {func(p *Proposal, _ *Facts) { p.Primary.ID = "mcp:x" }, []string{"capability-unavailable", "runtime-contract-preflight-unavailable"}},
		"other content":              {func(p *Proposal, _ *Facts) { p.Primary.Fingerprint = "x" }, []string{"capability-fingerprint-mismatch"}},
		"edited since": {
			func(_ *Proposal, f *Facts) {
				f.Installed = func(id string) (skills.Skill, bool) { return skills.Skill{ID: id, Digest: "new"}, true }
			},
			[]string{"content-preflight-unavailable"},
		},
		"other policy":               {func(p *Proposal, _ *Facts) { p.Primary.PolicyDigest = "x" }, []string{"policy-digest-mismatch"}},
		"claimed the user":           {func(p *Proposal, _ *Facts) { p.Primary.Origin = "user-explicit" }, []string{"selection-authority-unverified"}},
		"claimed safety":             {func(p *Proposal, _ *Facts) { p.Primary.Origin = "safety-runtime-required" }, []string{"selection-authority-unverified"}},
		"from a profile":             {func(p *Proposal, _ *Facts) { p.Primary.Origin = "developer-required" }, nil},
		"not the user's":             {func(_ *Proposal, f *Facts) { lock(f, models.LockUse, "skill:disk") }, []string{"explicit-primary-mismatch"}},
		"locked by another spelling": {func(_ *Proposal, f *Facts) { lock(f, models.LockOnly, "skill:SEEN") }, nil},
		"only":                       {func(p *Proposal, f *Facts) { lock(f, models.LockOnly, "skill:seen"); p.Supports = support }, []string{"support-forbidden"}},
		"all":                        {func(_ *Proposal, f *Facts) { lock(f, models.LockAll, "skill:seen", "skill:disk") }, []string{"explicit-coverage-missing"}},
		"consented":                  {func(p *Proposal, f *Facts) { grant(f, models.ProposalApproved); p.Supports = support }, nil},
		"consent rejected": {
			func(p *Proposal, f *Facts) {
				grant(f, models.ProposalRejected)
				p.Supports = []Selection{{ID: "skill:disk", GrantRef: "g"}}
			},
			[]string{"consent-grant-not-bound", "support-consent-missing"},
		},
		"dispositions": {
			func(p *Proposal, f *Facts) {
				lock(f, models.LockUse, "skill:seen")
				p.Dispositions = []Disposition{{SkillID: "skill:seen", ScopeAnchor: "elsewhere"}}
			},
			[]string{"explicit-coverage-missing", "explicit-disposition-scope-mismatch", "explicit-disposition-missing"},
		},
	} {
		route := models.Route{Source: models.FromWorkspace, Skills: []models.RoutedSkill{{ID: "skill:seen"}, {ID: "skill:disk"}}}
		facts := Facts{
			Phase: &models.Phase{Version: 2, Routes: []models.Route{route}}, Now: noon,
			Snapshot: Take("c", installed, loaded, []Claim{{ID: "mcp:x", Kind: "mcp-tool", Exposure: Exposed}}, noon),
			Installed: func(id string) (skills.Skill, bool) {
				if i := slices.IndexFunc(installed, func(s skills.Skill) bool { return strings.EqualFold(s.ID, id) }); i >= 0 {
					return installed[i], true
				}
				return skills.Skill{}, false
			},
		}
		proposal := Proposal{SnapshotID: facts.Snapshot.ID, Primary: Selection{ID: "skill:seen"}, Risk: "R1", ActionDigest: models.Digest([]byte("edit"))}
		c.change(&proposal, &facts)
		var got []string
		for _, violation := range Validate(proposal, facts) {
			got = append(got, violation.Code)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
