package profile

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// precedence lists the layers, strongest first.
var precedence = []models.RouteSource{models.FromWorkspace, models.FromManagedWorkspace, models.FromPersonal, models.FromManagedPersonal}

// Layers is every profile that applies in one workspace.
type Layers struct{ files []placed }

type placed struct {
	Place
	*compiled
}

// Load reads the four profile layers. One invalid file fails them all, since
// skipping it would route by rules that the user meant to override.
func Load(dir datadir.Dir, workspaceRoot string) (*Layers, error) {
	places, err := Places(dir, workspaceRoot)
	if err != nil {
		return nil, err
	}
	layers := &Layers{}
	for _, place := range places {
		file, err := place.load()
		if err != nil {
			return nil, err
		}
		if file != nil {
			layers.files = append(layers.files, placed{place, file})
		}
	}
	return layers, nil
}

// UserOwned is the layers that people write, without those that memory manages.
func (l *Layers) UserOwned() *Layers {
	return &Layers{slices.DeleteFunc(slices.Clone(l.files), func(f placed) bool { return f.Managed() })}
}

// Only is the layers with just the rules whose IDs pass.
func (l *Layers) Only(passes func(ruleID string) bool) *Layers {
	only := &Layers{}
	for _, file := range l.files {
		kept := *file.profile
		kept.Rules = slices.DeleteFunc(slices.Clone(kept.Rules), func(r Rule) bool { return !passes(r.ID) })
		only.files = append(only.files, placed{file.Place, compile(&kept)})
	}
	return only
}

// Rules yields every rule with its profile.
func (l *Layers) Rules(yield func(*Profile, *Rule) bool) {
	for e := range l.entries {
		if !yield(e.file.profile, e.rule()) {
			return
		}
	}
}

// With is the layers as they would be with profile in that place, or with the place empty if it is nil.
func (l *Layers) With(place Place, profile *Profile) *Layers {
	files := slices.DeleteFunc(slices.Clone(l.files), func(f placed) bool { return f.Place == place })
	if profile != nil {
		files = append(files, placed{place, compile(profile)})
	}
	return &Layers{files}
}
