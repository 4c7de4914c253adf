package host

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/signalbox-mcp/signalbox/internal/host/edit"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	hooksKey           = "hooks"
	hookTimeoutSeconds = 10
)

// group is an entry in an event's list of hooks.
type group struct {
	Matcher  string    `json:"matcher,omitempty"`
	Handlers []handler `json:"hooks"`
}

type handler struct {
	Name    string `json:"name,omitempty"`
	Type    string `json:"type"`
	Command string `json:"command"`
	If      string `json:"if,omitempty"`
	Timeout int    `json:"timeout"`
}

// subscription is our groups for one event.
type subscription struct {
	event  string
	groups []group
}

func subscriptions(host models.Host, program Program) []subscription {
	run := handler{Type: "command", Command: program.hookCommand(host), Timeout: hookTimeoutSeconds}
	if host == models.Gemini {
		run.Name, run.Timeout = name, hookTimeoutSeconds*1000
	}
	on := func(matcher string) []group { return []group{{matcher, []handler{run}}} }
	const ourTools = "mcp__signalbox__.*"
	switch host {
	case models.Claude:
		// The conditions spare every other read and command the cost of starting us.
		read, shell := run, run
		read.If, shell.If = "Read(//**/SKILL.md)", "Bash(*SKILL.md*)"
		return []subscription{
			{"SessionStart", on("")}, {"UserPromptSubmit", on("")}, {"UserPromptExpansion", on("")},
			{"PreToolUse", on(ourTools)},
			{"PostToolUse", append(on("^(Skill|"+ourTools+")$"), group{"Read|Bash", []handler{read, shell}})},
			{"Stop", on("")},
		}
	case models.Codex:
		return []subscription{
			{"SessionStart", on("")}, {"UserPromptSubmit", on("")},
			{"PostToolUse", on("^(Bash|" + ourTools + ")$")}, {"Stop", on("")},
		}
	default:
		return []subscription{
			{"SessionStart", on("")}, {"BeforeAgent", on("")},
			{"AfterTool", on("^(activate_skill|read_file|mcp_signalbox_.*)$")}, {"AfterAgent", on("")},
		}
	}
}

// setHooks makes wanted our only hooks in the settings.
func setHooks(host models.Host, text string, wanted []subscription) (string, error) {
	doc, err := edit.ParseJSON(text)
	if err != nil {
		return "", err
	}
	untouched := doc.String()
	for _, event := range doc.Keys(hooksKey) {
		if !slices.ContainsFunc(wanted, func(s subscription) bool { return s.event == event }) {
			wanted = append(wanted, subscription{event: event})
		}
	}
	for _, s := range wanted {
		if err := subscribe(doc, host, s); err != nil {
			return "", err
		}
	}
	if doc.String() == untouched {
		return text, nil
	}
	return doc.String(), nil
}

// subscribe replaces our groups where they stand and adds new ones last,
// because Codex stops trusting a hook whose position changes.
func subscribe(doc *edit.JSON, host models.Host, s subscription) error {
	if !doc.Has(hooksKey, s.event) && len(s.groups) > 0 {
		return doc.Set(models.JSON(s.groups), hooksKey, s.event)
	}
	if _, err := edit.Get[[]struct{}](doc, hooksKey, s.event); err != nil && len(s.groups) > 0 {
		return fmt.Errorf("%s.%s is not a list of hooks", hooksKey, s.event)
	}
	var surplus [][]string
	var err error
	for _, index := range doc.Keys(hooksKey, s.event) {
		ours := ourHandlers(doc, host, s.event, index)
		switch {
		case len(ours) == 0 || len(ours) < len(doc.Keys(hooksKey, s.event, index, hooksKey)):
			surplus = append(surplus, ours...)
		case len(s.groups) == 0:
			surplus = append(surplus, []string{hooksKey, s.event, index})
		default:
			err = errors.Join(err, doc.Set(models.JSON(s.groups[0]), hooksKey, s.event, index))
			s.groups = s.groups[1:]
		}
	}
	for _, g := range s.groups {
		err = errors.Join(err, doc.Set(models.JSON(g), hooksKey, s.event, strconv.Itoa(len(doc.Keys(hooksKey, s.event)))))
	}
	for _, path := range slices.Backward(surplus) {
		err = errors.Join(err, doc.Remove(path...), doc.Prune(hooksKey, s.event))
	}
	return err
}

// ourHandlers lists the paths of our handlers in one group.
func ourHandlers(doc *edit.JSON, host models.Host, event, index string) [][]string {
	var paths [][]string
	for _, at := range doc.Keys(hooksKey, event, index, hooksKey) {
		if command, _ := edit.Get[string](doc, hooksKey, event, index, hooksKey, at, "command"); isHookCommand(command, host) {
			paths = append(paths, []string{hooksKey, event, index, hooksKey, at})
		}
	}
	return paths
}
