package workflows

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"

	"github.com/signalbox-mcp/signalbox/activities"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/models"
)

func TestAProposalExpiresAndNothingSchedulesAPass(t *testing.T) {
	const day = 24 * time.Hour
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env, root := suite.NewTestWorkflowEnvironment(), t.TempDir()
	m := memory.New(datadir.Dir(t.TempDir()), env.Now)
	if _, err := m.Enable(memory.Reviewed); err != nil {
		t.Fatal(err)
	}
	for i := range 3 {
		if err := m.Observe(t.Context(), memory.Run{
			ID: fmt.Sprint(i), Workspace: root, Envelope: models.Single, Domains: []string{"database"}, Completed: true, EndedAt: env.Now().AddDate(0, 0, -i),
			Phases: []memory.Phase{{Primary: "skill:sql", Source: models.FromLock, Gate: memory.GatePassed}},
		}); err != nil {
			t.Fatal(err)
		}
	}
	env.RegisterActivity(&activities.Activities{Memory: m, Hold: func() func() { return func() {} }})

	checked := 0
	expect := func(at time.Duration, signals, waiting, expired int) {
		env.RegisterDelayedCallback(func() {
			var state models.Promotion
			answer, err := env.QueryWorkflow(ExplainQuery)
			if checked++; err != nil || answer.Get(&state) != nil || state.Signals != signals || len(state.Waiting) != waiting || state.Expired != expired {
				t.Errorf("after %s: got %+v, %v", at, state, err)
			}
		}, at)
	}
	promote := func() { env.SignalWorkflow(PromoteSignal, models.PassRequest{}) }
	expect(9*day, 0, 0, 0)
	env.RegisterDelayedCallback(promote, 10*day)
	env.RegisterDelayedCallback(promote, 20*day)
	expect(39*day, 2, 1, 0)
	expect(41*day, 2, 0, 1)
	env.RegisterDelayedCallback(promote, 42*day)
	expect(43*day, 3, 0, 1)
	env.RegisterDelayedCallback(env.CancelWorkflow, 44*day)
	env.ExecuteWorkflow(Promotion, models.Promotion{Workspace: root})
	if checked != 4 {
		t.Errorf("the workflow ended early: %v", env.GetWorkflowError())
	}
}
