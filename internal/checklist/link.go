package checklist

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/signalbox-mcp/signalbox/models"
)

var (
	comma       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[,，、]`) })
	conjunction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\band\b|[&+和與与及跟]`) })
	numbered    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:task|step|item|no|issue)s? ?|任務|任务|步驟|步骤|第)? ?(\d+(?: \d+)*|[一二三四五六七八九十]) ?[項项步]?$`)
	})
	span = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\S*\d)\s*(?:-|–|~|\.\.|to|through|到|至)\s*(\S*\d)$`)
	})
	// idLike is a reference that cannot be prose: "#4", "T12", "PAY-7", "task 3".
	idLike = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:#|T|[A-Z]+-|(?i:task|step|item) #?|任[務务] ?)\d+$`)
	})
)

// index finds tasks by the names that notes use for them.
type index struct {
	tasks                       []*task
	position                    map[*task]int
	ids                         map[string]*task
	numbers, titles, milestones map[string][]*task
	sortedTitles                []string
}

func newIndex(tasks []*task) *index {
	x := &index{tasks: tasks, position: map[*task]int{}, ids: map[string]*task{},
		numbers: map[string][]*task{}, titles: map[string][]*task{}, milestones: map[string][]*task{}}
	for i, t := range tasks {
		x.position[t], x.ids[strings.ToLower(t.ID)] = i, t
		for _, number := range slices.Compact([]string{t.number, key(t.label)}) {
			if number != "" && number[0] <= '9' {
				x.numbers[number] = append(x.numbers[number], t)
			}
		}
		for _, title := range slices.Compact([]string{key(t.title), key(t.label + " " + t.title)}) {
			x.titles[title] = append(x.titles[title], t)
		}
		// "Phase 1: Setup" also answers to "Phase 1".
		short, _, _ := strings.Cut(strings.ReplaceAll(t.Milestone, "：", ":"), ":")
		for _, name := range slices.Compact([]string{key(t.Milestone), key(short)}) {
			x.milestones[name] = append(x.milestones[name], t)
		}
	}
	if len(x.numbers) == 0 {
		for i, t := range tasks {
			x.numbers[strconv.Itoa(i+1)] = []*task{t}
		}
	}
	x.sortedTitles = slices.Sorted(maps.Keys(x.titles))
	return x
}

// link resolves the notes. A sub-task also waits for what its parent waits for,
// and a parent for its sub-tasks.
func link(tasks []*task) error {
	x := newIndex(tasks)
	for _, t := range tasks {
		var needs []*task
		for _, note := range t.notes {
			found, unknown := x.resolveAll(t, note.references)
			if unknown == "" {
				needs = append(needs, found...)
			} else if note.certain || len(found) > 0 && idLike().MatchString(unknown) || idLike().MatchString(note.references) {
				return models.Refuse(models.InvalidArguments, "line %d depends on %q, which names no single task in the list", t.line, models.Clip(unknown, maxTitleBytes)).
					Try("Name the task by its ID, number or title, or give it an ID with (id: name).")
			}
			if len(needs) > len(tasks) {
				needs = x.inOrder(needs)
			}
		}
		if t.parent != nil {
			for _, id := range t.parent.DependsOn {
				if need := x.ids[strings.ToLower(id)]; !need.within(t.parent) {
					needs = append(needs, need)
				}
			}
		}
		for _, need := range x.inOrder(needs) {
			// A parent ends last, so a sub-task cannot wait for it.
			if need == t || !t.within(need) {
				t.DependsOn = append(t.DependsOn, need.ID)
			}
		}
	}
	for _, t := range tasks {
		if t.parent != nil && !t.parent.Done && !slices.Contains(t.parent.DependsOn, t.ID) {
			t.parent.DependsOn = append(t.parent.DependsOn, t.ID)
		}
	}
	return nil
}

func (t *task) within(ancestor *task) bool {
	return t != nil && (t == ancestor || t.parent.within(ancestor))
}

func (x *index) inOrder(tasks []*task) []*task {
	slices.SortFunc(tasks, func(a, b *task) int { return x.position[a] - x.position[b] })
	return slices.Compact(tasks)
}

// resolveAll reads a list of references, and also returns the first that names
// nothing. A title may itself hold a comma or an "and", so each part is tried whole first.
func (x *index) resolveAll(from *task, references string) (found []*task, unknown string) {
	references = strings.TrimSpace(references)
	if found, ok := x.resolve(from, references); ok {
		return found, ""
	}
	parts := comma().Split(references, -1)
	if len(parts) == 1 {
		parts = conjunction().Split(references, -1)
	}
	if len(parts) == 1 && (strings.HasPrefix(references, "#") || idLike().MatchString(strings.Fields(references)[0])) {
		parts = strings.Fields(references)
	}
	if len(parts) == 1 {
		return nil, references
	}
	for _, part := range parts {
		tasks, missing := x.resolveAll(from, part)
		if missing != "" {
			return found, missing
		}
		if found = append(found, tasks...); len(found) > 2*len(x.tasks) {
			found = x.inOrder(found)
		}
	}
	return found, ""
}

func (x *index) resolve(from *task, reference string) ([]*task, bool) {
	if len(reference) > 4*maxTitleBytes {
		return nil, false
	}
	if t := x.named(from, reference); t != nil {
		return []*task{t}, true
	}
	name, at := key(reference), x.position[from]
	switch name {
	case "", "none", "nothing", "n a", "無", "无":
		return nil, true
	case "previous", "previous task", "previous step", "above", "上一項", "上一项", "上一步":
		return x.tasks[max(0, at-1):at], at > 0
	case "all above", "all of above", "everything above", "以上全部":
		return x.tasks[:at], true
	}
	if tasks := x.milestones[name]; tasks != nil {
		return slices.DeleteFunc(slices.Clone(tasks), func(t *task) bool { return t == from }), true
	}
	if m := span().FindStringSubmatch(reference); m != nil {
		if first, last := x.named(from, m[1]), x.named(from, m[2]); first != nil && last != nil && x.position[first] <= x.position[last] {
			return x.tasks[x.position[first] : x.position[last]+1], true
		}
	}
	if t := x.startingWith(from, name); t != nil {
		return []*task{t}, true
	}
	return nil, false
}

// named finds the task with that ID, number or title.
func (x *index) named(from *task, reference string) *task {
	if t := x.ids[strings.ToLower(strings.Trim(reference, "#`*\"'[]“”「」"))]; t != nil {
		return t
	}
	name := key(reference)
	if m := numbered().FindStringSubmatch(name); m != nil {
		if i := strings.Index("一二三四五六七八九十", m[1]); i >= 0 {
			m[1] = strconv.Itoa(i/len("一") + 1)
		}
		if t := nearest(from, x.numbers[m[1]]); t != nil {
			return t
		}
	}
	if name == "" {
		return nil
	}
	return nearest(from, x.titles[name])
}

// startingWith finds the one other task whose title starts with these words.
func (x *index) startingWith(from *task, words string) *task {
	if isLatin(words[len(words)-1]) {
		words += " "
	}
	var found *task
	first, _ := slices.BinarySearch(x.sortedTitles, words)
	for _, title := range x.sortedTitles[first:] {
		if !strings.HasPrefix(title, words) {
			break
		}
		for _, t := range x.titles[title] {
			if t != from && found != nil && t != found {
				return nil
			} else if t != from {
				found = t
			}
		}
	}
	return found
}

// nearest settles a name that several tasks share in favour of the same list.
func nearest(from *task, candidates []*task) *task {
	if len(candidates) > 1 {
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(t *task) bool { return t == from || t.list != from.list })
	}
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0]
}
