package memory

import (
	"cmp"
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// skillsPerTopic bounds the work on a topic; a skill below its first few is no habit there.
	skillsPerTopic = 8
	// maxUnready bounds the patterns that are kept to show progress.
	maxUnready = 20
)

// claim is a run's use of a skill, which one habit is enough to explain.
type claim struct {
	run   *sample
	skill string
}

// miner finds habits. Of the topics that explain the same runs it takes the
// narrowest, so a rule reaches only as far as its evidence shows that it should.
type miner struct {
	thresholds Thresholds
	explained  map[claim]bool
}

// mine returns the habits that meet the thresholds, and those that do not, best first.
func (m *miner) mine(runs []*sample) (ready, unready []*habit) {
	var all []*habit
	topics := byTopic(runs)
	for t, members := range topics {
		for _, skill := range commonSkills(members) {
			if h := m.fit(t, skill, members); h != nil {
				all = append(all, h)
			}
		}
	}
	slices.SortFunc(all, func(a, b *habit) int {
		return cmp.Or(
			cmp.Compare(b.score(), a.score()), cmp.Compare(len(a.except), len(b.except)),
			cmp.Compare(b.topic.narrowness(), a.topic.narrowness()),
			cmp.Compare(a.topic.labels, b.topic.labels), cmp.Compare(a.skill, b.skill))
	})
	for _, h := range all {
		// A few runs that others do not explain may share a topic by chance, and are no reason for another rule.
		if len(h.metrics.shortOf(m.thresholds)) == 0 && h.unexplained(m.explained) >= m.thresholds.Runs {
			h.takeRelated(topics)
			ready = append(ready, h.explain(m.explained))
		}
	}
	return ready, keep(all, func(h *habit) bool { return len(h.metrics.shortOf(m.thresholds)) > 0 })
}

// closest picks the unready habits that are worth showing: one for each group of runs that no other explains.
func (m *miner) closest(unready []*habit) []*habit {
	var shown []*habit
	for _, h := range unready {
		if len(shown) < maxUnready && 2*h.unexplained(m.explained) > len(h.supporters) {
			shown = append(shown, h.explain(m.explained))
		}
	}
	return shown
}

// usage is how the phases of some runs were routed.
type usage struct {
	total  map[models.Stage]int
	used   map[use]int
	chosen map[use]bool
}

type use struct {
	stage models.Stage
	skill string
}

func usageOf(runs []*sample) usage {
	u := usage{map[models.Stage]int{}, map[use]int{}, map[use]bool{}}
	for _, run := range runs {
		for i := range run.steps {
			if st := &run.steps[i]; st.reached {
				u.total[st.stage]++
				u.used[use{st.stage, st.skill}]++
				if st.chosen {
					u.chosen[use{st.stage, st.skill}] = true
				}
			}
		}
	}
	return u
}

// commonSkills are the skills that could be a habit among the runs: those that someone chose, or that lead a stage.
func commonSkills(runs []*sample) []string {
	all, uses := usageOf(runs), map[string]int{}
	for u, count := range all.used {
		if u.skill != "" && (all.chosen[u] || 2*count > all.total[u.stage]) {
			uses[u.skill] += count
		}
	}
	skills := mostFirst(uses)
	return skills[:min(len(skills), skillsPerTopic)]
}

func (h *habit) unexplained(explained map[claim]bool) int {
	count := 0
	for _, run := range h.supporters {
		if !explained[claim{run, h.skill}] {
			count++
		}
	}
	return count
}

func (h *habit) explain(explained map[claim]bool) *habit {
	for _, run := range h.supporters {
		for _, skill := range h.route {
			explained[claim{run, skill}] = true
		}
	}
	return h
}
