package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func skillsCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "skills",
		Short:   "Show the installed skills and what is wrong with them",
		Example: "  signalbox skills list --host claude\n  signalbox skills lint",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(skillsListCommand(a), skillsLintCommand(a))
	return cmd
}

// skillSource holds the flags that say which skills a command works on.
type skillSource struct{ dir, host string }

func (s *skillSource) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&s.dir, "skills", "", "use the skills in this folder, in place of the hosts' own")
	cmd.Flags().StringVar(&s.host, "host", "", fmt.Sprintf("see what one host sees: %v (default all of them)", models.Hosts))
	cmd.MarkFlagsMutuallyExclusive("skills", "host")
}

// router makes a router that sees these skills, and the site to ask it about.
func (s *skillSource) router(a *app) (*routing.Router, models.Site, error) {
	host := models.Host(s.host)
	if host != "" && !slices.Contains(models.Hosts, host) {
		return nil, models.Site{}, models.Refuse(models.InvalidArguments, "there is no host called %q", s.host).Try("Use one of %v.", models.Hosts)
	}
	dir, cfg, err := a.settings()
	if err != nil {
		return nil, models.Site{}, err
	}
	router := routing.New(dir, cfg)
	router.SkillsDir = s.dir
	here, err := site("", host)
	return router, here, err
}

func (s *skillSource) catalog(a *app) (*skills.Catalog, error) {
	router, here, err := s.router(a)
	if err != nil {
		return nil, err
	}
	return router.Catalog(here)
}

// skillReport's lists are never null in JSON.
type skillReport struct {
	Skills      []skills.Skill      `json:"skills"`
	Diagnostics []skills.Diagnostic `json:"diagnostics"`
}

func reportOn(catalog *skills.Catalog) skillReport {
	return skillReport{append([]skills.Skill{}, catalog.Skills()...), append([]skills.Diagnostic{}, catalog.Diagnostics()...)}
}

func skillsListCommand(a *app) *cobra.Command {
	var source skillSource
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the skills that were found, and those that were skipped",
		Example: "  signalbox skills list --host codex\n  signalbox skills list --skills ./skills --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := source.catalog(a)
			if err != nil {
				return err
			}
			return show(cmd, reportOn(catalog), func(w io.Writer, report skillReport) {
				for _, skill := range report.Skills {
					printSkill(w, skill)
				}
				report.printDiagnostics(w)
			})
		},
	}
	source.addFlags(cmd)
	addJSONFlag(cmd)
	return cmd
}

func skillsLintCommand(a *app) *cobra.Command {
	var source skillSource
	cmd := &cobra.Command{
		Use:     "lint",
		Short:   "Find skills that are skipped, that hosts may refuse or that are too alike",
		Long:    "Find skills that are skipped, that hosts may refuse or that are too alike to tell apart.\nIt fails when there is an error, and not for warnings or notes.",
		Example: "  signalbox skills lint\n  signalbox skills lint --skills ./skills",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := source.catalog(a)
			if err != nil {
				return err
			}
			report := reportOn(catalog)
			report.Diagnostics = append(report.Diagnostics, catalog.Alike()...)
			if err := show(cmd, report, func(w io.Writer, report skillReport) { report.printDiagnostics(w) }); err != nil {
				return err
			}
			if i := slices.IndexFunc(report.Diagnostics, func(d skills.Diagnostic) bool { return d.Severity == skills.Error }); i >= 0 {
				return fmt.Errorf("not everything could be loaded, starting with %s", report.Diagnostics[i].Path)
			}
			return nil
		},
	}
	source.addFlags(cmd)
	addJSONFlag(cmd)
	return cmd
}

func printSkill(w io.Writer, skill skills.Skill) {
	title := terminal.Bold(terminal.Safe(skill.ID))
	if skill.Disabled {
		title += terminal.Warn(" (disabled)")
	} else if skill.ManualOnly {
		title += terminal.Warn(" (manual only)")
	}
	terminal.Printf(w, "%s\n  %s\n  %s\n", title, terminal.Safe(models.Line(skill.Description, 110)), terminal.Dim(terminal.Safe(skill.Path)))
}

func (r skillReport) printDiagnostics(w io.Writer) {
	styles := map[skills.Severity]func(...string) string{skills.Error: terminal.Bad, skills.Warning: terminal.Warn, skills.Note: terminal.Dim}
	counts := map[skills.Severity]int{}
	for _, d := range r.Diagnostics {
		counts[d.Severity]++
		terminal.Printf(w, "%s %s\n  %s\n", styles[d.Severity](string(d.Severity)+":"), terminal.Safe(d.Path), terminal.Safe(d.Message))
	}
	terminal.Printf(w, "Skills: %d. Errors: %d. Warnings: %d.\n", len(r.Skills), counts[skills.Error], counts[skills.Warning])
	if len(r.Skills) == 0 {
		terminal.Printf(w, "A skill is a folder with a SKILL.md, such as ~/.claude/skills/NAME/SKILL.md or ~/.agents/skills/NAME/SKILL.md.\n")
	}
}
