package router

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

// Workspace resolves a workspace_root argument, or the default when it is empty, to a trusted canonical folder.
func (s *Service) Workspace(ctx context.Context, caller Caller, requested string) (string, error) {
	start, inGit := workspace.Default(caller.StartDir)
	if requested == "" {
		if inGit || caller.Person {
			return cmp.Or(start, caller.StartDir), nil
		}
		roots, err := caller.roots(ctx)
		if roots = append(roots, start); err != nil || roots[0] != "" {
			return roots[0], err
		}
		return "", models.Refuse(models.WorkspaceUntrusted, "the server was started in %s, which is no project, and the client names no roots", caller.StartDir).
			Try("Start the agent in the project's folder, or add that folder to workspace_roots in the Signalbox config and pass it as workspace_root.")
	}
	if !filepath.IsAbs(requested) {
		base, err := s.Workspace(ctx, caller, "")
		if err != nil {
			return "", err
		}
		requested = filepath.Join(base, requested)
	}
	root, missing := workspace.Canonical(requested)
	if missing != nil {
		root = filepath.Clean(requested)
	}
	// Trust comes first, so that a refusal says nothing of what exists elsewhere.
	if err := s.checkTrusted(ctx, caller, root); err != nil {
		return "", err
	}
	if missing != nil {
		return "", models.Refuse(models.InvalidArguments, "workspace_root %s is not a folder", models.Clip(requested, 300)).
			Try("Pass an existing folder, or leave workspace_root out.")
	}
	return root, nil
}

func (c Caller) roots(ctx context.Context) ([]string, error) {
	if c.Roots == nil {
		return nil, nil
	}
	roots, err := c.Roots(ctx)
	return canonical(roots), err
}

func canonical(dirs []string) []string {
	var existing []string
	for _, dir := range dirs {
		if dir, err := workspace.Canonical(dir); err == nil {
			existing = append(existing, dir)
		}
	}
	return existing
}

func (s *Service) checkTrusted(ctx context.Context, caller Caller, dir string) error {
	vouches := func(root string) bool { return workspace.Vouches(root, dir) }
	start, _ := workspace.Default(caller.StartDir)
	if caller.Person || vouches(start) || slices.ContainsFunc(canonical(s.cfg.WorkspaceRoots), vouches) {
		return nil
	}
	roots, err := caller.roots(ctx)
	if err != nil || slices.ContainsFunc(roots, vouches) {
		return err
	}
	return models.Refuse(models.WorkspaceUntrusted, "%s is outside the client's roots, the server's start directory and the configured roots", models.Clip(dir, 300)).
		Try("Leave workspace_root out, or ask the user to open that folder or add it to workspace_roots in the Signalbox config.")
}

func (c Caller) site(root string) models.Site { return workspace.Site(root, c.StartDir, c.Host) }

func (c *call) place(root string) models.Place {
	place := models.Place{Machine: c.machine, Root: workspace.Root(root), Workspace: root}
	if c.cfg.Database != "" {
		identity, known := c.repositories.Load(place.Root)
		if !known {
			identity = workspace.Identity(c.ctx, place.Root)
			c.repositories.Store(place.Root, identity)
		}
		place.Repository, _ = identity.(string)
	}
	return place
}

// here is the place that a workspace_root argument names.
func (c *call) here(requested string) (models.Place, error) {
	root, err := c.Workspace(c.ctx, c.caller, requested)
	if err != nil {
		return models.Place{}, err
	}
	return c.place(root), nil
}
