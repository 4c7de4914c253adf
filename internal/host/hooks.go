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
	hooksKey = "hooks"
	// versionKey is what Cursor needs beside its hooks.
	versionKey = "version"
)

// setHooks makes wanted our only hooks in the settings.
func setHooks(host models.Host, text string, wanted []subscription) (string, error) {
	doc, err := edit.ParseJSON(text)
	if err != nil {
		return "", err
	}
	untouched := doc.String()
	if host == models.Cursor && len(wanted) > 0 && !doc.Has(versionKey) {
		if err := doc.Set(models.JSON(1), versionKey); err != nil {
			return "", err
		}
	}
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
	if host == models.Cursor && slices.Equal(doc.Keys(), []string{versionKey}) {
		err = doc.Remove(versionKey)
	}
	return doc.String(), err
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
	paths := [][]string{{hooksKey, event, index}}
	for _, at := range doc.Keys(hooksKey, event, index, hooksKey) {
		paths = append(paths, []string{hooksKey, event, index, hooksKey, at})
	}
	return slices.DeleteFunc(paths, func(path []string) bool {
		command, _ := edit.Get[string](doc, append(path, "command")...)
		return !isHookCommand(command, host)
	})
}
