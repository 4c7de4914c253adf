package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

func memoryReviewCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "review [CANDIDATE]",
		Short:   "Show each proposal's diff and backtest, and ask",
		Example: "  signalbox memory review\n  signalbox memory review --json    # only print the proposals",
		Args:    cobra.MaximumNArgs(1),
	}
	return withReviewer(a, cmd, func(r reviewer, args []string) error {
		proposals, err := r.open(optionalArg(args))
		if err != nil {
			return err
		}
		if r.onlyPrints() || len(proposals) == 0 {
			return show(cmd, proposalList{proposals}, func(w io.Writer, _ proposalList) {
				terminal.Printf(w, "Nothing to review. `signalbox memory status` shows what is on its way.\n")
			})
		}
		for i, proposal := range proposals {
			// An earlier approval may have changed the profile that this one is bound to.
			if i > 0 && proposal.CandidateID != "" {
				fresh, err := r.open(proposal.CandidateID)
				if err != nil {
					return err
				}
				if proposal = fresh[0]; proposal.Status != models.ReviewPending {
					continue
				}
			}
			if err := r.review(proposal); err != nil {
				return err
			}
		}
		return nil
	})
}

type proposalList struct {
	Proposals []memory.Proposal `json:"proposals"`
}

// reviewer puts proposals to the person at the terminal.
type reviewer struct {
	cmd     *cobra.Command
	service *router.Service
	caller  router.Caller
	args    router.MemoryArgs
	yes     bool
}

// withReviewer gives cmd the flags of a review, and runs it with a reviewer.
func withReviewer(a *app, cmd *cobra.Command, run func(reviewer, []string) error) *cobra.Command {
	r := reviewer{cmd: cmd}
	cmd.Flags().BoolVar(&r.yes, "yes", false, "approve without asking; never enough for a profile of your own")
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if r.service, r.caller, err = a.service(); err != nil {
			return err
		}
		defer r.service.Close()
		return run(r, args)
	}
	return addMemoryFlags(cmd, &r.args)
}

func (r reviewer) printsJSON() bool {
	asJSON, _ := r.cmd.Flags().GetBool("json")
	return asJSON
}

func (r reviewer) onlyPrints() bool { return r.printsJSON() && !r.yes }

// explanations is where text for the person goes, so that it never mixes with JSON.
func (r reviewer) explanations() io.Writer {
	if r.printsJSON() {
		return r.cmd.ErrOrStderr()
	}
	return r.cmd.OutOrStdout()
}

// open is a candidate's proposal, or without a candidate all that are pending.
func (r reviewer) open(candidateID string) ([]memory.Proposal, error) {
	if candidateID == "" {
		proposals, err := r.service.Proposals(r.cmd.Context(), r.caller, r.args)
		return append([]memory.Proposal{}, proposals...), err
	}
	previewed, err := r.service.PreviewProposal(r.cmd.Context(), r.caller, router.PreviewArgs{MemoryArgs: r.args, CandidateID: candidateID})
	return []memory.Proposal{previewed.Proposal}, err
}

func (r reviewer) review(p memory.Proposal) error {
	printProposal(r.explanations(), p)
	if len(p.Reasons) > 0 {
		return errors.New(p.Reasons[0].Advice())
	}
	// A script's --yes is worth no more than an agent's word.
	decision, via := router.ReviewArgs{MemoryArgs: r.args, ProposalID: p.ID, Digest: p.Digest, Action: models.Approve}, models.ViaAgent
	if !r.yes {
		answer, err := terminal.Ask(r.cmd.OutOrStdout(), "Apply it? [y]es, [n]o and reject it, or Enter to decide later:")
		actions := map[string]string{"y": models.Approve, "yes": models.Approve, "n": models.Reject, "no": models.Reject}
		if decision.Action, via = actions[answer], models.ViaCLI; decision.Action == "" {
			return err
		}
	}
	result, err := r.service.DecideProposal(r.cmd.Context(), r.caller, decision, via)
	if err != nil {
		return err
	}
	if result.Status == models.ReviewBlocked {
		return errors.New(result.Fallback)
	}
	return r.showResult(result)
}

func (r reviewer) showResult(result router.ReviewResult) error {
	return show(r.cmd, result, func(w io.Writer, _ router.ReviewResult) {
		if result.Status == models.ReviewRejected {
			terminal.Printf(w, "Rejected.\n\n")
		} else {
			terminal.Printf(w, "%s Undo it with: signalbox profile rollback %s\n\n", terminal.Good("Applied."), result.RevisionID)
		}
	})
}

func printChangeTo(w io.Writer, place profile.Place, changes []profile.Change) {
	terminal.Printf(w, "%s %s\n", terminal.Bold("Change to the "+string(place.Source)), terminal.Dim(terminal.Safe(place.Path)))
	printChanges(w, changes)
}

func printProposal(w io.Writer, p memory.Proposal) {
	printChangeTo(w, p.Place, p.Changes)
	if p.Evidence != nil {
		printEvidence(w, *p.Evidence)
	}
	printField(w, "backtest", p.Backtest.String())
}
