package profile

import (
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// Install copies the personal profile at path into the data directory. A
// profile that it replaces stays among the revisions.
func Install(dir datadir.Dir, path string, now time.Time) (Place, *Profile, error) {
	profile, text, err := ReadFile(path)
	if err != nil {
		return Place{}, nil, err
	}
	if profile.Scope != Personal {
		return Place{}, nil, models.Refuse(models.InvalidArguments, "%s is a workspace profile, and only personal ones are installed", path).
			Try("Save it in the workspace as .signalbox/profile.json.")
	}
	place, err := installedAt(dir, profile)
	if err != nil {
		return place, nil, err
	}
	current, err := place.Read()
	switch {
	case err != nil || current.Text == text:
	case current.Profile != nil && current.Profile.ID != profile.ID:
		err = models.Refuse(models.StateConflict, "%s already holds %s", place.Path, current.Profile.ID).
			Try("Rename that file, or give this profile another profile_id.")
	default:
		_, err = Write{Revision{Place: place, At: now, Cause: Installed, Text: text}, current.Text, DefaultRevisions}.Commit(dir)
	}
	return place, profile, err
}

// installedAt is the file that already holds a profile's ID, else a new one named after it.
func installedAt(dir datadir.Dir, profile *Profile) (Place, error) {
	places, err := personalPlaces(dir, 0)
	for _, place := range places {
		// An unreadable neighbour does not stand in the way of this profile.
		if file, _ := place.Read(); file.Profile != nil && file.Profile.ID == profile.ID {
			return place, nil
		}
	}
	return PersonalPlace(dir, profile.Name()), err
}
