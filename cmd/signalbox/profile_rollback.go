package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func profileRollbackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback REVISION",
		Short: "Return a profile to a revision, or undo the revision that it is at",
		Long: `Show the change, ask, and write it as a new revision. If the profile is already
as REVISION left it, that revision is undone. Where memory is in reviewed or
automatic mode, the change comes with its backtest.`,
		Example: "  signalbox profile rollback revision:4be0c1d2a9f3",
		Args:    cobra.ExactArgs(1),
	}
	return withReviewer(a, cmd, func(r reviewer, args []string) error {
		proposed, err := r.service.ProposeRollback(cmd.Context(), r.caller, router.RollbackArgs{MemoryArgs: r.args, RevisionID: args[0]})
		switch {
		case models.Refused(err, models.CapabilityUnavailable):
			return rollBackWithoutMemory(a, r, args[0])
		case err != nil:
			return err
		case r.onlyPrints():
			return show(cmd, proposed.Proposal, nil)
		}
		return r.review(proposed.Proposal)
	})
}

// rollBackWithoutMemory lets someone who has turned memory off, or never on, still undo what was written.
func rollBackWithoutMemory(a *app, r reviewer, revisionID string) error {
	dir, site, err := profileSite(a, r.args.WorkspaceRoot)
	if err != nil {
		return err
	}
	revision, err := profile.FindRevision(dir, site.Workspace, revisionID)
	if err != nil {
		return err
	}
	from, to, err := revision.Reversal()
	if err != nil {
		return err
	}
	if from.Text == to.Text {
		return errors.New("the profile is already so")
	}
	difference := profile.Between(from, to)
	if r.onlyPrints() {
		return show(r.cmd, difference, nil)
	}
	printChangeTo(r.explanations(), revision.Place, difference.Changes)
	via := models.ViaAgent
	if !r.yes || !revision.Managed() {
		via = models.ViaCLI
		if agreed, err := terminal.Confirm(r.explanations(), "Apply it?"); !agreed {
			return cmp.Or(err, errors.New("nothing was changed"))
		}
	}
	written, err := profile.Write{
		Revision: profile.Revision{Place: revision.Place, At: time.Now().UTC(), Cause: profile.Rollback, Text: to.Text},
		Expected: from.Text,
	}.Commit(dir)
	if err != nil {
		return err
	}
	result := router.ReviewResult{Status: models.ReviewApplied, RevisionID: written.ID, DecidedVia: via}
	result.AuthorityMode = router.Local
	return r.showResult(result)
}
