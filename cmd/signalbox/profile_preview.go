package main

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

// profilePreview is what planning would decide, seen from the profiles.
type profilePreview struct {
	Decision  models.Decision      `json:"decision"`
	Domains   []string             `json:"domains,omitempty"`
	Source    models.RouteSource   `json:"route_source"`
	ProfileID string               `json:"profile_id,omitempty"`
	RuleID    string               `json:"matched_profile_rule_id,omitempty"`
	Tree      []models.SkillStep   `json:"planned_skill_tree,omitempty"`
	Routes    []routing.PhaseRoute `json:"routes,omitempty"`
	Rules     []profile.Verdict    `json:"rules,omitempty"`
}

func profilePreviewCommand(a *app) *cobra.Command {
	var request routing.Request
	var currentPhase string
	var explain bool
	cmd := &cobra.Command{
		Use:     "preview [OBJECTIVE]",
		Short:   "Show which rule would route a request, without starting anything",
		Example: "  signalbox profile preview --explain \"Add an orders API\"\n  signalbox profile preview --objective \"Fix the build\" --tag urgent --work-mode phased",
	}
	flags := cmd.Flags()
	flags.StringVar(&request.Objective, "objective", "", "the request")
	flags.StringVar((*string)(&request.Mode), "work-mode", "", "single, phased or managed-goal (default: as planning would classify it)")
	flags.StringSliceVar(&request.Domains, "domain", nil, "a domain besides those that the analyzer finds; may be repeated")
	flags.StringSliceVar(&request.Tags, "tag", nil, "a tag; may be repeated")
	flags.StringVar(&currentPhase, "current-phase", "", "show only this phase")
	flags.BoolVar(&explain, "explain", false, "say how every rule fared")
	return inWorkspace(a, cmd, func(dir datadir.Dir, site models.Site, args []string) error {
		if len(args) > 0 && request.Objective != "" {
			return models.Refuse(models.InvalidArguments, "the objective was given twice").Try("Put it in quotes, with or without --objective.")
		}
		if request.Mode != "" && !slices.Contains(models.Envelopes, request.Mode) {
			return models.Refuse(models.InvalidArguments, "--work-mode cannot be %q", request.Mode).Try("Use one of %v.", models.Envelopes)
		}
		request.Site, request.Objective = site, cmp.Or(request.Objective, strings.Join(args, " "))
		preview, err := previewProfiles(dir, request, explain)
		if err != nil {
			return err
		}
		if currentPhase != "" {
			preview.Routes = slices.DeleteFunc(preview.Routes, func(r routing.PhaseRoute) bool { return r.Name != currentPhase })
			if len(preview.Routes) == 0 {
				return models.Refuse(models.InvalidArguments, "the plan has no phase %q", currentPhase).Try("Leave --current-phase out to see its phases.")
			}
		}
		return show(cmd, preview, printProfilePreview)
	})
}

func previewProfiles(dir datadir.Dir, request routing.Request, explain bool) (profilePreview, error) {
	cfg, err := config.Load(dir)
	if err != nil {
		return profilePreview{}, err
	}
	router := routing.New(dir, cfg)
	planned, err := router.Preview(request)
	preview := profilePreview{Decision: planned.Decision, Domains: planned.Domains, Source: models.FromBuiltin, Routes: planned.Routes}
	if match := planned.Profile; match != nil {
		preview.Source, preview.ProfileID, preview.RuleID, preview.Tree = match.Source, match.ProfileID, match.RuleID, match.Tree
	}
	if err == nil && explain {
		preview.Rules, err = router.ExplainProfiles(request)
	}
	return preview, err
}

func printProfilePreview(w io.Writer, p profilePreview) {
	if p.Decision.ExecutionKind == models.ControlQuery {
		terminal.Printf(w, "This is a status or side question, which no profile routes.\n")
		return
	}
	if p.RuleID == "" {
		terminal.Printf(w, "No rule matches, so built-in ranking chooses the skills.\n")
	} else {
		terminal.Printf(w, "Rule %s of %s matches (%s).\n", terminal.Bold(p.RuleID), p.ProfileID, p.Source)
	}
	terminal.Printf(w, "Envelope: %s %s\nDomains:  %s\n", p.Decision.Envelope, terminal.Dim("("+string(p.Decision.Source)+")"),
		terminal.Safe(cmp.Or(strings.Join(p.Domains, ", "), "none")))
	for _, phase := range p.Routes {
		var skills []string
		for _, skill := range phase.Route.Skills {
			if skills = append(skills, terminal.Safe(skill.ID)); skill.Path == "" {
				skills[len(skills)-1] += terminal.Warn(" (not installed)")
			}
		}
		terminal.Printf(w, "  %s: %s %s\n", terminal.Bold(phase.Name), cmp.Or(strings.Join(skills, " + "), "no skill"),
			terminal.Dim("("+string(phase.Route.Source)+", gate "+phase.ExitGate+")"))
	}
	if len(p.Rules) > 0 {
		terminal.Printf(w, "\nRules, best-ranked first:\n")
	}
	winner := slices.IndexFunc(p.Rules, func(v profile.Verdict) bool { return v.Matched })
	for i, verdict := range p.Rules {
		outcome := terminal.Dim("ruled out by " + verdict.Unmet)
		if i == winner {
			outcome = terminal.Good("wins")
		} else if verdict.Matched {
			outcome = terminal.Warn("matches, but is outranked")
		}
		terminal.Printf(w, "  %s/%s (%s, priority %d): %s\n", verdict.ProfileID, verdict.RuleID, verdict.Source, verdict.Priority, outcome)
	}
}
