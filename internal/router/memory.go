package router

import (
	"cmp"
	"context"

	"github.com/signalbox-mcp/signalbox/internal/memory"
	"github.com/signalbox-mcp/signalbox/models"
)

// candidatesPerPage keeps a listing within the size of a result.
const candidatesPerPage = 10

func (s *Service) memory() *memory.Memory { return memory.New(s.dir, s.MemoryClock) }

type localResult struct {
	AuthorityMode string `json:"authority_mode"`
}

var local = localResult{Local}

// MemoryArgs are the arguments that every memory tool takes.
type MemoryArgs struct {
	models.Common
	WorkspaceRoot string `json:"workspace_root,omitempty"`
}

// memoryRoot is the workspace that a memory call is about. Outside any project it is empty, and only the personal policy counts.
func (s *Service) memoryRoot(ctx context.Context, caller Caller, args MemoryArgs) (string, error) {
	root, err := s.Workspace(ctx, caller, args.WorkspaceRoot)
	if args.WorkspaceRoot == "" && models.Refused(err, models.WorkspaceUntrusted) {
		return "", nil
	}
	return root, err
}

// MemoryStatusResult is the answer of get_memory_status.
type MemoryStatusResult struct {
	memory.Status
	localResult
}

// MemoryStatus explains the effective mode and what has been learned. It needs no daemon.
func (s *Service) MemoryStatus(ctx context.Context, caller Caller, args MemoryArgs) (MemoryStatusResult, error) {
	root, err := s.memoryRoot(ctx, caller, args)
	if err != nil {
		return MemoryStatusResult{}, err
	}
	status, err := s.memory().Status(ctx, root)
	return MemoryStatusResult{status, local}, err
}

// CandidatesArgs are the arguments of list_workflow_candidates.
type CandidatesArgs struct {
	MemoryArgs
	Status memory.CandidateStatus `json:"status" doc:"proposed, suppressed, applied, rejected or expired. Default: the first two"`
	Limit  int                    `json:"limit" doc:""`
	// Cursor is the last candidate of the page before.
	Cursor string `json:"cursor" doc:""`
}

// CandidatesResult is a page of candidates.
type CandidatesResult struct {
	memory.Listing
	Cursor string `json:"cursor,omitempty"`
	localResult
}

// Candidates mines memory and lists what has met the thresholds.
func (s *Service) Candidates(ctx context.Context, caller Caller, args CandidatesArgs) (CandidatesResult, error) {
	if args.Limit < 0 {
		return CandidatesResult{}, models.Refuse(models.InvalidArguments, "limit is negative").Try("Leave limit out.")
	}
	root, err := s.memoryRoot(ctx, caller, args.MemoryArgs)
	if err != nil {
		return CandidatesResult{}, err
	}
	listing, err := s.memory().Candidates(ctx, root, args.Status)
	result := CandidatesResult{Listing: listing, localResult: local}
	for i, candidate := range listing.Candidates {
		if candidate.ID == args.Cursor {
			result.Candidates = listing.Candidates[i+1:]
		}
	}
	limit := cmp.Or(args.Limit, len(result.Candidates))
	if !caller.Person {
		limit = min(limit, candidatesPerPage)
	}
	if len(result.Candidates) > limit {
		result.Candidates = result.Candidates[:limit]
		result.Cursor = result.Candidates[limit-1].ID
	}
	return result, err
}

// PurgeArgs are the arguments of purge_workflow_memory.
type PurgeArgs struct {
	MemoryArgs
	memory.Purge
	IncludeManagedProfiles bool `json:"include_managed_profiles"`
}

// PurgeResult counts what was erased.
type PurgeResult struct {
	memory.Purged
	localResult
}

// PurgeMemory erases memory's data of every workspace.
func (s *Service) PurgeMemory(ctx context.Context, _ Caller, args PurgeArgs) (PurgeResult, error) {
	if args.IncludeManagedProfiles {
		return PurgeResult{}, models.Refuse(models.InvalidArguments, "a purge removes no profile").
			Try("Leave include_managed_profiles out. rollback_profile_revision undoes a learned rule.")
	}
	purged, err := s.memory().Purge(ctx, args.Purge)
	return PurgeResult{purged, local}, err
}
