package memory

import (
	"maps"
	"slices"

	"github.com/signalbox-mcp/signalbox/models"
)

const maxExceptions = 8

// habit is a skill that keeps being used on a topic, with the skills that go with it in other stages.
type habit struct {
	topic topic
	skill string
	// related are domains that the rule takes besides the topic's, and except those that it leaves out.
	related, except []string
	modes           []models.Envelope
	// inPhased is set if a habit seen only in singles may also take those stages of phased requests.
	inPhased bool
	route    route
	// phases is set if the habit is also to split such requests into these stages.
	phases []models.Stage
	target Target

	// runs are those that the habit's rule would match, and supporters those among them that prove it.
	runs, supporters []*sample
	metrics          Metrics
}

// score weighs a run that the rule would route wrongly above one that it would route well.
func (h *habit) score() int {
	return len(h.supporters) - 2*(h.metrics.Matched-h.metrics.followed)
}

// fit shapes the habit of using skill on a topic, given every run of that topic. It is nil if there is none.
func (m *miner) fit(t topic, skill string, runs []*sample) *habit {
	h := &habit{topic: t, skill: skill, route: route{}}
	for _, run := range runs {
		if run.proves() && run.uses(skill) {
			h.widen(run)
		}
	}
	widest, reached := len(h.route), m.reach(h, runs)
	h.route = m.settledRoute(h, reached)
	if len(h.route) > 0 && h.route.stagesOf(skill) < widest {
		// The runs of a stage that was dropped are no reason for an exception.
		reached = m.reach(h, runs)
	}
	if h.measure(reached); len(h.supporters) == 0 || t.family != nil && !m.holdsInEachDomain(h) {
		return nil
	}
	h.phases = h.imposedPhases(runs)
	// A stage is the same work alone as among others, unless a phased run has shown otherwise.
	h.inPhased = !slices.ContainsFunc(runs, func(run *sample) bool { return run.Envelope == models.Phased && h.contradictedBy(run) })
	return h
}

// takeRelated adds the close relatives of the topic that keep coming with it, as exports do with spreadsheets,
// and whose own requests have never gone another way.
func (h *habit) takeRelated(members map[topic][]*sample) {
	if h.phases != nil {
		return // a rule with phases takes every stage, which asks for more evidence
	}
	for _, domain := range h.topic.relatives() {
		together := keep(h.supporters, func(run *sample) bool { return slices.Contains(run.Domains, domain) })
		if len(together) > 1 && !slices.ContainsFunc(members[topic{labels: domain}], h.contradictedBy) {
			h.related = append(h.related, domain)
		}
	}
}

func (h *habit) contradictedBy(run *sample) bool {
	applies, followed, _ := h.route.fit(run)
	return applies && !followed && !overlap(run.Domains, h.except)
}

// imposedPhases is the stages that the user gives to requests on the topic, if they always give the same.
// A rule with phases takes requests of every stage, so every run of the topic has a say.
func (h *habit) imposedPhases(runs []*sample) []models.Stage {
	stages := h.supporters[0].request.Stages
	if len(stages) != len(h.route) || slices.ContainsFunc(stages, func(stage models.Stage) bool { return h.route[stage] == "" }) {
		return nil
	}
	imposed := 0
	for _, run := range runs {
		if !overlap(run.Domains, h.except) && !slices.Equal(run.request.Stages, stages) {
			return nil
		}
		imposed += oneIf(run.Imposed)
	}
	if 2*imposed <= len(runs) || len(slices.Compact(slices.Sorted(slices.Values(stages)))) < len(stages) {
		return nil
	}
	return stages
}

// reach is the runs that the habit has to answer for.
func (m *miner) reach(h *habit, runs []*sample) []*sample {
	runs = keep(runs, func(run *sample) bool {
		applies, _, _ := h.route.fit(run)
		return applies && slices.Contains(h.modes, run.Envelope)
	})
	return h.withoutExceptions(m.withoutSuperseded(h.skill, runs))
}

// holdsInEachDomain reports whether every domain of a family's topic has steady evidence that the others do not share.
func (m *miner) holdsInEachDomain(h *habit) bool {
	domains := h.topic.names()
	return !slices.ContainsFunc(domains, func(domain string) bool {
		others := keep(domains, func(other string) bool { return other != domain })
		own := func(run *sample) bool { return !overlap(run.Domains, others) }
		supporters := len(keep(h.supporters, own))
		return supporters < h.topic.family.ownRuns || ratio(supporters, len(keep(h.runs, own))) < m.thresholds.Consistency
	})
}

func (h *habit) widen(run *sample) {
	if !slices.Contains(h.modes, run.Envelope) {
		h.modes = append(h.modes, run.Envelope)
	}
	for i := range run.steps {
		if st := &run.steps[i]; st.reached && st.skill == h.skill {
			h.route[st.stage] = h.skill
		}
	}
}

// withoutExceptions notes the domains that mark requests which share the topic but went
// another way, and drops those runs. A domain seen only once excuses no run: that may be plain inconsistency.
func (h *habit) withoutExceptions(runs []*sample) []*sample {
	with, against := map[string]int{}, map[string]int{}
	for _, run := range runs {
		counts := against
		if run.uses(h.skill) {
			counts = with
		}
		for _, domain := range run.Domains {
			counts[domain]++
		}
	}
	maps.DeleteFunc(against, func(domain string, count int) bool {
		return count <= 4*with[domain] || slices.Contains(h.topic.names(), domain)
	})
	domains := mostFirst(against)
	h.except = slices.Sorted(slices.Values(domains[:min(len(domains), maxExceptions)]))
	settled := keep(h.except, func(domain string) bool { return against[domain] > 1 })
	return keep(runs, func(run *sample) bool { return !overlap(run.Domains, settled) })
}

// withoutSuperseded drops the runs from before a change of mind. Once the user keeps
// correcting to skill, earlier uses of what they keep correcting no longer count against it.
func (m *miner) withoutSuperseded(skill string, runs []*sample) []*sample {
	var corrections []int64
	abandoned := map[string]int{}
	for _, run := range runs {
		for i := range run.steps {
			if st := &run.steps[i]; st.skill != st.planned {
				if abandoned[st.planned]++; st.skill == skill {
					corrections = append(corrections, run.seq)
				}
			}
		}
	}
	if len(corrections) < m.thresholds.Runs {
		return runs
	}
	return keep(runs, func(run *sample) bool {
		return run.seq >= corrections[0] || run.uses(skill) ||
			!slices.ContainsFunc(run.steps, func(st step) bool { return abandoned[st.skill] >= m.thresholds.Runs })
	})
}

// settledRoute has the stages in which the habit's skill is the rule,
// and the other stages of the same runs that have a steady skill of their own.
func (m *miner) settledRoute(h *habit, runs []*sample) route {
	all := usageOf(runs)
	alongside := usageOf(keep(runs, func(run *sample) bool { return run.uses(h.skill) })).used
	most := 0
	for _, stage := range models.Stages {
		most = max(most, all.used[use{stage, h.skill}])
	}
	steady := route{}
	for u, count := range all.used {
		// One run in a stage of its own, beside many in another, is more likely misread than habitual.
		if count == 1 && most >= max(3, m.thresholds.Runs) {
			continue
		}
		// Where nobody chose the skill, a rule must not overrule what built-in ranking did even once.
		total := all.total[u.stage]
		regular := count == total || all.chosen[u] && 2*count > total && ratio(count, total) >= m.thresholds.Consistency
		if regular && u.skill != "" && (u.skill == h.skill || alongside[u] >= m.thresholds.Runs) {
			steady[u.stage] = u.skill
		}
	}
	switch {
	case steady.stagesOf(h.skill) > 0:
		return steady
	case slices.ContainsFunc(models.Stages, func(stage models.Stage) bool { return all.chosen[use{stage, h.skill}] }):
		return h.route // short of its thresholds, and shown as that
	}
	return nil
}
