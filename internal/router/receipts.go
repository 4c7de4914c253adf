package router

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/host/hook"
	"github.com/signalbox-mcp/signalbox/internal/host/ledger"
	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/internal/store"
	"github.com/signalbox-mcp/signalbox/models"
)

// The activation statuses. Only a receipt moves a phase's skills from the first.
const (
	unverified     = "intended-unverified"
	partlyVerified = "partly-verified"
	verified       = "verified"
)

// loadSkills turns an event's loads into receipts. One that comes before any phase is held for the next.
func (f *firing) loadSkills() (string, error) {
	loads, err := f.installedLoads()
	if err != nil || len(loads) == 0 {
		return "", err
	}
	own, err := f.phaseInHand()
	if err != nil {
		return "", err
	}
	var told []string
	for _, load := range loads {
		phase := own
		if phase == nil {
			if phase, err = f.unattendedPhase(load); err != nil {
				return "", err
			}
		}
		// A skill that the user calls for, and that the open phase does not, begins other work.
		placed := phase != nil && (!f.Typed || routes(phase, load))
		if err := f.observe(hook.SkillLoad, func(c *ledger.Conversation) { c.NoteLoad(load, placed) }); err != nil {
			return "", err
		}
		if placed {
			receipt, err := f.ledger().Issue(placeOf(phase), f.Conversation, load, time.Now())
			if err != nil {
				return "", err
			}
			told = append(told, describeReceipt(receipt, phase.ID()))
		}
	}
	return strings.Join(told, " "), nil
}

func describeReceipt(receipt ledger.Receipt, phaseID string) string {
	text := fmt.Sprintf("%s loaded in phase %s (%s", models.Line(receipt.SkillID, 100), phaseID, receipt.ID)
	if receipt.LeaseID != "" {
		text += ", using " + receipt.LeaseID
	}
	return text + ")."
}

func routes(phase *models.Phase, load ledger.Load) bool {
	return slices.ContainsFunc(phase.Route().Skills, func(skill models.RoutedSkill) bool { return skill.Digest == load.Digest })
}

// installedLoads keeps the loads that are of installed skills, with the content that those have now.
func (f *firing) installedLoads() ([]ledger.Load, error) {
	if len(f.Loads) == 0 {
		return nil, nil
	}
	site, err := f.site()
	if err != nil {
		return nil, err
	}
	catalog, err := f.routing.Catalog(site)
	if err != nil {
		return nil, err
	}
	var loads []ledger.Load
	for _, named := range f.Loads {
		skill, found := findLoaded(catalog, named, f.Kind == hook.Prompt)
		if load := (ledger.Load{SkillID: skill.ID, Digest: skill.Digest}); found && skill.Name != "signalbox" && !slices.Contains(loads, load) {
			loads = append(loads, load)
		}
	}
	return loads, nil
}

// findLoaded is exact for a mention in a prompt, since $PATH is no call for a skill named path.
func findLoaded(catalog *skills.Catalog, load hook.Load, exact bool) (skills.Skill, bool) {
	if load.Path == "" {
		skill, found := catalog.Find(load.Name)
		return skill, found && !skill.Disabled && (!exact || skill.ID == skills.NormalizeID(load.Name))
	}
	if read, err := os.Stat(load.Path); err == nil {
		for _, skill := range catalog.Skills() {
			if installed, err := os.Stat(skill.Path); err == nil && os.SameFile(read, installed) {
				return skill, true
			}
		}
	}
	return skills.Skill{}, false
}

// unattendedPhase finds a phase that intends the skill in a run that no host drives, as one from the command line.
func (f *firing) unattendedPhase(load ledger.Load) (*models.Phase, error) {
	return peek(f.ctx, f.Service, f.caller, func(c *call) (*models.Phase, error) {
		place, err := c.here("")
		if err != nil {
			return nil, err
		}
		rows, err := c.store.Runs(c.ctx, store.Filter{Place: place, Open: true, Limit: shownRuns})
		if err != nil {
			return nil, err
		}
		return c.livePhaseAmong(rows, func(phase *models.Phase) bool {
			return phase.Site.Host == "" && (phase.Conversation == "" || strings.HasPrefix(phase.Conversation, "window-")) && routes(phase, load)
		})
	})
}

// followCall notes the phase that a result handed out. One that starts or resumes work takes the loads that were held.
func (f *firing) followCall() (string, error) {
	place := ledger.Place{RunID: f.Call.RunID, PhaseID: f.Call.PhaseID}
	if place.RunID == "" {
		return "", nil
	}
	var held []ledger.Load
	err := f.observe(hook.AfterCall, func(c *ledger.Conversation) {
		if f.Call.Tool == "plan_work" || f.Call.Tool == "get_next_work" {
			held = c.Unplaced
		}
		c.Unplaced = nil
		c.Assign(f.Agent, place)
	})
	var told []string
	for i := 0; i < len(held) && err == nil; i++ {
		var receipt ledger.Receipt
		receipt, err = f.ledger().Issue(place, f.Conversation, held[i], time.Now())
		told = append(told, describeReceipt(receipt, place.PhaseID))
	}
	return strings.Join(told, " "), err
}

// spendReceipt uses up the receipt that an event names, or under a native Goal the one that it needs.
// The function that it returns gives the receipt back, for an event that is then refused.
func (c *call) spendReceipt(run models.Run, phaseID, receiptID string, cmd models.Command) (func() error, error) {
	if receiptID == "" && run.GoalBindingID == "" {
		return func() error { return nil }, nil
	}
	phase, err := c.phaseOrOffer(run, phaseID)
	if err != nil {
		return nil, err
	}
	catalog, err := c.routing.Catalog(c.caller.site(phase.Site.Workspace))
	if err != nil {
		return nil, err
	}
	refund, err := c.ledger().Spend(ledger.Claim{
		Place: placeOf(&phase), Conversation: c.caller.Conversation, ReceiptID: receiptID, Call: cmd.Key,
		Current: func(load ledger.Load) bool {
			skill, _ := catalog.Find(load.SkillID)
			return skill.Digest == load.Digest
		},
	})
	if rejected, ok := errors.AsType[ledger.Rejection](err); ok {
		refusal := models.Refuse(models.CapabilityUnavailable, "%s", rejected).Needs("activation-receipt-verifier").
			Try("Call again without activation_receipt_ref, or load the phase's skill again for a new receipt.")
		if run.GoalBindingID != "" {
			refusal = refusal.Needs(hostCapabilities[EventTool]...).Try("Read the phase's skill_paths, then repeat the call. Each event takes one load; evaluate_gate takes none.")
		}
		return nil, refusal
	}
	return refund, err
}

// activation tells which skills were seen to load during a phase, and the status that follows.
// A skill counts as verified only if it was loaded with content that the phase was routed to.
func (c *call) activation(phase *models.Phase) (actual []string, status string) {
	receipts, _ := c.ledger().Receipts(placeOf(phase)) // a record that cannot be read verifies nothing
	for _, receipt := range receipts {
		if !slices.Contains(actual, receipt.SkillID) {
			actual = append(actual, receipt.SkillID)
		}
	}
	planned := phase.Route().Skills
	missing := slices.DeleteFunc(slices.Clone(planned), func(skill models.RoutedSkill) bool {
		return slices.ContainsFunc(receipts, func(r ledger.Receipt) bool { return r.Digest == skill.Digest })
	})
	switch len(missing) {
	case len(planned):
		return actual, unverified
	case 0:
		return actual, verified
	}
	return actual, partlyVerified
}
