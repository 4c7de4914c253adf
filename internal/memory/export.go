package memory

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/envelope"
)

// Export is the history without what could tie it to a run, a place or a request:
// no IDs, hashes, tags, times of day or free text.
type Export struct {
	Kind         string        `json:"artifact_kind"`
	Activation   string        `json:"activation_status"`
	Observations []exportedRun `json:"observations"`
}

type exportedRun struct {
	Day string `json:"day"`
	// Workspace is an alias that holds within one export.
	Workspace  string     `json:"workspace,omitempty"`
	Risk       Risk       `json:"risk_class,omitempty"`
	SideEffect SideEffect `json:"side_effect_outcome,omitempty"`
	shape
	Feedback []exportedFeedback `json:"feedback,omitempty"`
}

type exportedFeedback struct {
	Type       FeedbackType `json:"feedback_type"`
	Phase      int          `json:"phase,omitempty"`
	Skill      string       `json:"corrected_skill_id,omitempty"`
	Reason     string       `json:"reason_code,omitempty"`
	Dimensions []string     `json:"correction_dimensions,omitempty"`
}

// Export reads everything that is stored, in any mode.
func (m *Memory) Export(ctx context.Context) (Export, error) {
	s, export := m.session(""), Export{Kind: "memory-export", Activation: intendedUnverified, Observations: []exportedRun{}}
	var observations []observation
	var remarks []feedback
	err := s.useIfAny(ctx, func() error {
		if err := s.db.Order("seq").Find(&observations).Error; err != nil {
			return err
		}
		return s.db.Order("seq").Find(&remarks).Error
	})
	if err != nil {
		return export, err
	}
	byRun, aliases := map[string][]exportedFeedback{}, map[string]string{"": ""}
	for _, f := range remarks {
		byRun[f.ObservationID] = append(byRun[f.ObservationID], exportedFeedback{f.Type, f.Phase, f.Skill, f.Reason, strings.Fields(f.Dimensions)})
	}
	for _, o := range observations {
		k, err := newKind(o.Shape)
		if err != nil {
			return export, s.explained(err)
		}
		if _, known := aliases[o.Workspace]; !known {
			aliases[o.Workspace] = "workspace-" + strconv.Itoa(len(aliases))
		}
		// A domain that the caller made up can name as much as a tag does.
		k.Domains, k.Tags, k.UserRule = keep(k.Domains, envelope.IsDomain), nil, ""
		export.Observations = append(export.Observations, exportedRun{
			time.Unix(o.EndedAt, 0).UTC().Format(time.DateOnly), aliases[o.Workspace], o.Risk, o.SideEffect, k.shape, byRun[o.ID],
		})
	}
	return export, nil
}
