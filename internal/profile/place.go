package profile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/internal/workspace"
	"github.com/signalbox-mcp/signalbox/models"
)

// Place is a profile file's path and the layer that it belongs to.
type Place struct {
	Source models.RouteSource `json:"route_source"`
	Path   string             `json:"path"`
}

// Scope is the scope that a profile in this place must declare.
func (p Place) Scope() Scope {
	if p.Source == models.FromWorkspace || p.Source == models.FromManagedWorkspace {
		return Workspace
	}
	return Personal
}

// Managed reports whether memory owns the file, and not the user.
func (p Place) Managed() bool {
	return p.Source == models.FromManagedWorkspace || p.Source == models.FromManagedPersonal
}

// WorkspaceKey names a workspace without giving away its path. A checkout's folders and worktrees share one.
func WorkspaceKey(root string) string {
	return models.ShortHash(32, "workspace", workspace.Repository(workspace.Root(root)))
}

// ManagedPersonalPlace is where memory keeps the rules that hold everywhere.
func ManagedPersonalPlace(dir datadir.Dir) Place {
	return Place{models.FromManagedPersonal, dir.Path("profiles", "managed", "personal.json")}
}

// ManagedWorkspacePlace is where memory keeps the rules of the workspace with that key.
func ManagedWorkspacePlace(dir datadir.Dir, key string) Place {
	return Place{models.FromManagedWorkspace, dir.Path("profiles", "managed", "workspace-"+key+".json")}
}

// PersonalPlace is where the user's personal profile of that name is installed.
func PersonalPlace(dir datadir.Dir, name string) Place {
	return Place{models.FromPersonal, dir.Path("profiles", "personal", name+".json")}
}

// WorkspacePlace is where a workspace has its profile, or would have it.
func WorkspacePlace(root string) (Place, error) {
	paths := workspacePaths(root)
	ours, theirs := paths[0], paths[1]
	switch {
	case !exists(theirs):
		return Place{models.FromWorkspace, ours}, nil
	case !exists(ours):
		return Place{models.FromWorkspace, theirs}, nil
	}
	return Place{}, models.Refuse(models.ProfileInvalid, "the workspace has two profiles, %s and %s", ours, theirs).
		Try("Have the user remove one of them.")
}

func workspacePaths(root string) []string {
	return []string{filepath.Join(root, ".signalbox", "profile.json"), filepath.Join(root, ".codex", "workflow-skill-router.json")}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !missing(err)
}

// missing also covers a file where a folder was expected, as some tools leave a file called .codex.
func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Places lists the profile files that apply in a workspace, strongest first. An empty root means none.
func Places(dir datadir.Dir, workspaceRoot string) ([]Place, error) {
	var places []Place
	if workspaceRoot != "" {
		own, err := WorkspacePlace(workspaceRoot)
		if err != nil {
			return nil, err
		}
		places = append(places, own, ManagedWorkspacePlace(dir, WorkspaceKey(workspaceRoot)))
	}
	personal, err := personalPlaces(dir, 0)
	places = append(append(places, personal...), ManagedPersonalPlace(dir))
	return slices.DeleteFunc(places, func(p Place) bool { return !exists(p.Path) }), err
}

// personalPlaces lists the personal profiles, provided that there is room for so many more.
func personalPlaces(dir datadir.Dir, more int) ([]Place, error) {
	folder := dir.Path("profiles", "personal")
	entries, err := os.ReadDir(folder)
	if err != nil && !missing(err) {
		return nil, invalid(folder, "%v", err)
	}
	var places []Place
	for _, entry := range entries {
		// Editors and file systems leave hidden companions such as ._name.json.
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, ".") {
			places = append(places, Place{models.FromPersonal, filepath.Join(folder, name)})
		}
	}
	if len(places)+more > maxPersonalFiles {
		return nil, models.Refuse(models.LimitExceeded, "%s holds %d profiles, and the limit is %d", folder, len(places), maxPersonalFiles).
			Try("Have the user merge or remove some of them.")
	}
	return places, nil
}

// File is what a place holds. Both parts are empty when it holds nothing.
type File struct {
	Text    string
	Profile *Profile
}

// Read reads the place's file, which may be missing.
func (p Place) Read() (File, error) {
	file, err := p.load()
	if file == nil {
		return File{}, err
	}
	return File{file.text, file.profile}, nil
}

// parsed is keyed by content, since an edit need not change a file's size or time.
var parsed = sync.OnceValue(func() *lru.Cache[parsedKey, *compiled] {
	cache, _ := lru.New[parsedKey, *compiled](2 * maxPersonalFiles) // fails only for a size below 1
	return cache
})

type parsedKey struct {
	scope Scope
	text  string
}

func (p Place) load() (*compiled, error) {
	info, err := os.Lstat(p.Path)
	if missing(err) {
		return nil, nil
	}
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, invalid(p.Path, "%s is a symbolic link, and a profile must be a regular file", p.Path)
	}
	text, err := readText(p.Path)
	if err != nil {
		return nil, err
	}
	key := parsedKey{p.Scope(), text}
	if file, found := parsed().Get(key); found {
		return file, nil
	}
	profile, err := parse(p.Path, text, p.Scope())
	if err != nil {
		return nil, err
	}
	file := compile(profile)
	file.text = text
	parsed().Add(key, file)
	return file, nil
}

// readText reads a profile file without judging its content.
func readText(path string) (string, error) {
	text, err := textfile.Read(path, models.MaxProfileBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return "", models.Refuse(models.LimitExceeded, "%v", err).Try("Have the user shorten or remove %s.", path)
	}
	if missing(err) {
		return "", models.Refuse(models.InvalidArguments, "there is no file %s", path).Try("Give the path of a profile.")
	}
	if err != nil {
		return "", invalid(path, "%v", err)
	}
	return text, nil
}
