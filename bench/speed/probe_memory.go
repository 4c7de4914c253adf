package main

import (
	"fmt"
	"time"
)

// memoryAnswer is what memory's tools answer, as far as the benchmark reads it.
type memoryAnswer struct {
	Candidates []struct {
		ID string `json:"candidate_id"`
	}
	Proposal struct {
		ID     string `json:"proposal_id"`
		Digest string `json:"proposal_digest"`
	}
	RevisionID string `json:"revision_id"`
}

func (a memoryAnswer) approval() obj {
	return obj{"proposal_id": a.Proposal.ID, "expected_proposal_digest": a.Proposal.Digest, "action": "approve"}
}

func (l *load) memory(name string, args obj) memoryAnswer {
	return call[memoryAnswer](l.session, name, args)
}

// teachMemory leaves one habit promoted and another as a candidate.
func (l *load) teachMemory() {
	l.write(l.data().Path("config", "workflow-memory.yaml"), `{schema_id: workflow-skill-router/memory-policy, schema_version: 1.0.0,
artifact_kind: memory-policy, policy_id: 'personal:speed', scope: personal, mode: reviewed, eligibility: {minimum_distinct_days_reviewed: 1}}`)
	for i := range 5 * l.scale {
		for _, request := range []string{"Fix migration %d", "Add the French translations of page %d"} {
			run := plan(l.session, fmt.Sprintf(request, i))
			l.memory("record_route_feedback", correction(run))
			pass(l.session, run)
			l.memory("remember_workflow", assessment(run))
		}
	}
	l.revision = l.memory("transition_profile_update", l.memory("preview_profile_update", l.candidate()).approval()).RevisionID
}

func correction(run step) obj {
	return run.address(obj{"feedback_type": "corrected", "corrected_skill_id": "test-writer"})
}

func assessment(run step) obj {
	return obj{"workflow_run_id": run.RunID, "risk_class": "r1", "side_effect_outcome": "none"}
}

func (l *load) candidate() obj {
	return obj{"candidate_id": l.memory("list_workflow_candidates", obj{"status": "proposed"}).Candidates[0].ID}
}

var memoryProbes = []probe{
	tool("get_memory_status", nil), tool("list_workflow_candidates", nil),
	{"record_route_feedback", func(l *load) time.Duration {
		return l.tool("record_route_feedback", correction(plan(l.session, oneStep)))
	}},
	{"remember_workflow", func(l *load) time.Duration {
		return l.tool("remember_workflow", assessment(step{RunID: threePhaseRun(l.session)}))
	}},
	{"preview_profile_update", func(l *load) time.Duration { return l.tool("preview_profile_update", l.candidate()) }},
	{"rollback_profile_revision", func(l *load) time.Duration {
		return l.tool("rollback_profile_revision", obj{"source_revision_id": l.revision})
	}},
	{"transition_profile_update", func(l *load) time.Duration {
		proposed := l.memory("rollback_profile_revision", obj{"source_revision_id": l.revision})
		return l.waiting(thinking/4, func() { l.revision = l.memory("transition_profile_update", proposed.approval()).RevisionID })()
	}},
	command("memory status"), command("memory candidates"), command("memory promote"), command("memory export"),
	command("profile list"), command("profile revisions"), command("profile diff"), command("profile preview migration"),
	tool("purge_workflow_memory", obj{"scope": "candidates-only", "confirmed": true}),
}
