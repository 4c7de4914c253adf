// Package checklist reads a Markdown task list as the work items of a goal.
package checklist

import (
	"strings"

	"github.com/signalbox-mcp/signalbox/models"
)

// Item is one task of a list.
type Item struct {
	ID, Objective, Milestone string
	DependsOn, WriteScopes   []string
	Done                     bool
}

// List is a document's tasks in the order written.
type List struct {
	Title string
	Items []Item
}

// task is an item with what is needed to name it and to resolve its notes.
type task struct {
	Item
	line   int
	title  string
	number string // as written in a numbered list
	list   int    // tasks of one Markdown list share it
	parent *task
	// declaredID comes from an "id:" note. label opens the text, as in "T3 …" or
	// "api: …", and names the task only if no other task opens the same way.
	declaredID, label string
	notes             []dependencyNote
}

// Parse reads the checkboxes of a document or, when it has none, its plain
// lists. A document without a list has no items, which is no error.
func Parse(markdown string) (List, error) {
	if len(markdown) > models.MaxRequestBytes {
		return List{}, models.Refuse(models.LimitExceeded, "the task list is larger than %d MiB", models.MaxRequestBytes>>20).
			Try("Move long descriptions into files and name those in the tasks.")
	}
	markdown = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "", "\x00", "", "\u00a0", " ").Replace(markdown)
	title, tasks, err := readOutline(markdown)
	if err != nil {
		return List{}, err
	}
	if err := assignIDs(tasks); err != nil {
		return List{}, err
	}
	if err := link(tasks); err != nil {
		return List{}, err
	}
	list := List{Title: title}
	for _, t := range tasks {
		list.Items = append(list.Items, t.Item)
	}
	return list, nil
}
