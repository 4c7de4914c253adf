package board

import (
	"context"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	// surveyEvery is the least time between two surveys that nobody asked for.
	surveyEvery = 5 * time.Second
	// surveyRest is how many times its own duration passes after a survey before the next.
	surveyRest     = 50
	surveyPatience = time.Minute
)

// survey is what memory proposed at one moment.
type survey struct {
	Proposals []router.PlacedProposal
	// Trouble is why some proposals may be missing.
	Trouble *models.Refusal
	// digest differs between surveys that would be shown differently.
	digest string
	stale  time.Time
}

// surveyor keeps the latest survey. Making one mines all that memory holds, which is too much for every page.
type surveyor struct {
	look    func(context.Context) ([]router.PlacedProposal, *models.Refusal)
	looking sync.Mutex
	latest  atomic.Pointer[survey]
}

// recent never waits. A survey that has gone stale is renewed for a later request.
func (s *surveyor) recent() survey {
	var latest survey
	if made := s.latest.Load(); made != nil {
		latest = *made
	}
	if time.Now().After(latest.stale) && s.looking.TryLock() {
		go func() {
			defer s.looking.Unlock()
			s.renew()
		}()
	}
	return latest
}

// fresh waits for a survey that began after the call.
func (s *surveyor) fresh() survey {
	s.looking.Lock()
	defer s.looking.Unlock()
	return s.renew()
}

func (s *surveyor) renew() (made survey) {
	ctx, cancel := context.WithTimeout(context.Background(), surveyPatience)
	defer cancel()
	began := time.Now()
	made.Proposals, made.Trouble = s.look(ctx)
	made.digest = models.ShortHash(12, string(models.JSON(made)))
	made.stale = time.Now().Add(max(surveyEvery, surveyRest*time.Since(began)))
	s.latest.Store(&made)
	return made
}

func (b *board) proposals(ctx context.Context) ([]router.PlacedProposal, *models.Refusal) {
	roots, err := b.service.Roots(ctx, shownWorkspaces)
	if err != nil {
		return nil, b.explain(err)
	}
	proposals, err := b.service.PlacedProposals(ctx, roots)
	return proposals, b.explain(err)
}

// review decides the very change that the form's page showed, or nothing.
func (b *board) review(ctx context.Context, form url.Values) error {
	result, err := b.service.DecideProposal(ctx, person, router.ReviewArgs{
		MemoryArgs: router.MemoryArgs{WorkspaceRoot: form.Get("root")},
		ProposalID: form.Get("decision"), Digest: form.Get("digest"), Action: form.Get("action"),
	}, models.ViaBoard)
	if err == nil && result.Status == models.ReviewBlocked {
		// The advice goes on to tell an agent what to call.
		cause, _, _ := strings.Cut(result.Fallback, ". ")
		return models.Refuse(models.StateConflict, "%s", strings.TrimSuffix(cause, "."))
	}
	return err
}

type diffLine struct{ Look, Text string }

// diffLines colours a unified diff, and leaves out the two lines that name its files.
func diffLines(diff string) []diffLine {
	var lines []diffLine
	for line := range strings.Lines(diff) {
		if len(lines) > 0 || strings.HasPrefix(line, "@@") {
			look := map[byte]string{'+': done.Look, '-': failed.Look, '@': "dim"}[line[0]]
			lines = append(lines, diffLine{look, strings.TrimSuffix(line, "\n")})
		}
	}
	return lines
}
