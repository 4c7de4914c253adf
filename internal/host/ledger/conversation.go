package ledger

import (
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/models"
)

// The most that one list of a record holds.
const keptEntries = 64

// Place is a phase of a run.
type Place struct {
	RunID   string `json:"run"`
	PhaseID string `json:"phase"`
}

// Load is a skill, with the content that it had as it entered a context.
type Load struct {
	SkillID string `json:"skill_id"`
	Digest  string `json:"digest"`
}

// Assignment is the phase that a conversation, or one of its subagents, was last handed.
type Assignment struct {
	Agent string `json:"agent,omitempty"`
	Place
}

// Conversation is what hooks have seen of one conversation.
type Conversation struct {
	// Host is empty until a hook has fired.
	Host models.Host `json:"host"`
	// SeenOn is the day of the last event, which keeps a conversation in use from being pruned.
	SeenOn string `json:"seen_on"`
	// Observed lists the kinds of event that hooks have reported.
	Observed    []string     `json:"observed"`
	Assignments []Assignment `json:"assignments,omitempty"`
	Loaded      []Load       `json:"loaded,omitempty"`
	// Unplaced are this turn's loads that came before any phase. The next phase handed out takes them.
	Unplaced []Load  `json:"unplaced,omitempty"`
	Reminded []Place `json:"reminded,omitempty"`
	// Interrupted is set from a reminder until the stop that follows it.
	Interrupted bool `json:"interrupted,omitempty"`
}

// Conversation reads a conversation's record.
func (l Ledger) Conversation(id string) (Conversation, error) {
	return read[Conversation](l.path(conversationsDir, id))
}

// Observe records that a hook fired, and whatever change makes of it.
func (l Ledger) Observe(host models.Host, id, kind string, now time.Time, change func(*Conversation)) error {
	return update(l, l.path(conversationsDir, id), func(c *Conversation) error {
		c.Host, c.SeenOn = host, now.UTC().Format(time.DateOnly)
		if !slices.Contains(c.Observed, kind) {
			c.Observed = append(c.Observed, kind)
		}
		change(c)
		return nil
	})
}

// Assigned is the phase that an agent was last handed. A subagent without one works on the conversation's.
func (c *Conversation) Assigned(agent string) (Place, bool) {
	for _, name := range []string{agent, ""} {
		if i := slices.IndexFunc(c.Assignments, func(a Assignment) bool { return a.Agent == name }); i >= 0 {
			return c.Assignments[i].Place, true
		}
	}
	return Place{}, false
}

// Assign notes the phase that an agent was handed.
func (c *Conversation) Assign(agent string, place Place) {
	others := slices.DeleteFunc(c.Assignments, func(a Assignment) bool { return a.Agent == agent })
	c.Assignments = keeping(others, Assignment{agent, place}, keptEntries)
}

// NoteLoad remembers a skill's latest load, and holds it for the next phase unless it has been placed in one.
func (c *Conversation) NoteLoad(load Load, placed bool) {
	earlier := func(l Load) bool { return l.SkillID == load.SkillID }
	c.Loaded = keeping(slices.DeleteFunc(c.Loaded, earlier), load, keptEntries)
	if c.Unplaced = slices.DeleteFunc(c.Unplaced, earlier); !placed {
		c.Unplaced = keeping(c.Unplaced, load, keptEntries)
	}
}

// Remind reports whether the conversation has yet to be reminded of a phase's gate, and notes that it now is.
func (c *Conversation) Remind(place Place) bool {
	if slices.Contains(c.Reminded, place) {
		return false
	}
	c.Reminded, c.Interrupted = keeping(c.Reminded, place, keptEntries), true
	return true
}

// Call is a hook's word that the host is about to call one of our tools.
type Call struct {
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	// Asked is the digest of the action that the host was to put to the user. The call arrives only after a yes.
	Asked string `json:"asked,omitempty"`
}

// Announce records a call that is on its way.
func (l Ledger) Announce(call Call) error {
	return update(l, l.Dir.Path("hosts", "calls"), func(calls *[]Call) error {
		*calls = keeping(slices.DeleteFunc(*calls, func(c Call) bool { return c.ID == call.ID }), call, keptEntries)
		return nil
	})
}

// Announced is the call with that ID, or the zero Call.
func (l Ledger) Announced(id string) (Call, error) {
	calls, err := read[[]Call](l.Dir.Path("hosts", "calls"))
	if i := slices.IndexFunc(calls, func(c Call) bool { return c.ID == id }); i >= 0 {
		return calls[i], nil
	}
	return Call{}, err
}
