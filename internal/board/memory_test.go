package board

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

func TestPagesShareASurveyAndNeverWaitForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const takes = time.Second
		surveys := 0
		s := surveyor{look: func(context.Context) ([]router.PlacedProposal, *models.Refusal) {
			time.Sleep(takes)
			surveys++
			return make([]router.PlacedProposal, surveys), nil
		}}
		shownAfter := func(wait time.Duration, want int) survey {
			t.Helper()
			time.Sleep(wait)
			synctest.Wait()
			shown := s.recent()
			if len(shown.Proposals) != want {
				t.Fatalf("survey %d is shown, want %d", len(shown.Proposals), want)
			}
			return shown
		}
		shownAfter(0, 0)
		shownAfter(0, 0)
		first := shownAfter(takes, 1)
		shownAfter(surveyRest*takes/2, 1)
		shownAfter(surveyRest*takes, 1)
		if second := shownAfter(takes, 2); second.digest == first.digest {
			t.Error("a poll would not notice the new proposal")
		}
		if got := len(s.fresh().Proposals); got != 3 {
			t.Errorf("the fresh survey is number %d", got)
		}
	})
}
