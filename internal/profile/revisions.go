package profile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// Cause says why a revision was made.
type Cause string

// The causes.
const (
	// Found is the state that a write found, when no revision held it: no file yet, or one edited by hand.
	Found     Cause = "found"
	Installed Cause = "installed"
	Approved  Cause = "approved"
	Automatic Cause = "automatic"
	Rollback  Cause = "rollback"
)

// Revision is one state of a profile file.
type Revision struct {
	ID string `json:"revision_id"`
	Place
	Number int       `json:"number"`
	At     time.Time `json:"at"`
	Cause  Cause     `json:"cause"`
	Digest string    `json:"profile_digest"`
	// ProposalDigest and RequestDigest let a decision that is sent again find its outcome.
	ProposalDigest string   `json:"proposal_digest,omitempty"`
	RequestDigest  string   `json:"request_digest,omitempty"`
	Changes        []Change `json:"changes,omitempty"`
	// Text is the file, empty if there was none, and PreviousText the one that it replaced.
	Text         string `json:"text,omitempty"`
	PreviousText string `json:"previous_text,omitempty"`
}

// ledger is the revisions of one place, oldest first.
type ledger struct {
	Revisions []Revision `json:"revisions"`
	// Intended is recorded before its file is written, and counts only if that then happened.
	Intended *Revision `json:"intended,omitempty"`
}

func revisionsFolder(dir datadir.Dir) string { return dir.Path("profiles", "revisions") }

func ledgerPath(dir datadir.Dir, place Place) string {
	return filepath.Join(revisionsFolder(dir), models.ShortHash(16, place.Path)+".json")
}

func readLedger(path string) ([]Revision, error) {
	data, err := os.ReadFile(path)
	if missing(err) {
		return nil, nil
	}
	var l ledger
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	if err != nil {
		return nil, models.Refuse(models.ProfileInvalid, "the revisions in %s cannot be read: %v", path, err).
			Try("Have the user move that file away. The profile itself is not affected.")
	}
	if l.Intended != nil {
		if file, err := l.Intended.Read(); err == nil && file.Text == l.Intended.Text {
			return append(l.Revisions, *l.Intended), nil
		}
	}
	return l.Revisions, nil
}

// Revisions lists those of the personal profiles and of one workspace's, oldest first.
func Revisions(dir datadir.Dir, workspaceRoot string) ([]Revision, error) {
	entries, err := os.ReadDir(revisionsFolder(dir))
	if err != nil && !missing(err) {
		return nil, err
	}
	var revisions []Revision
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		found, err := readLedger(filepath.Join(revisionsFolder(dir), entry.Name()))
		if err != nil {
			return nil, err
		}
		if len(found) > 0 && found[0].appliesIn(dir, workspaceRoot) {
			revisions = append(revisions, found...)
		}
	}
	slices.SortStableFunc(revisions, func(a, b Revision) int { return a.At.Compare(b.At) })
	return revisions, nil
}

func (p Place) appliesIn(dir datadir.Dir, workspaceRoot string) bool {
	switch p.Source {
	case models.FromWorkspace:
		return filepath.Dir(filepath.Dir(p.Path)) == workspaceRoot
	case models.FromManagedWorkspace:
		return p == ManagedWorkspacePlace(dir, WorkspaceKey(workspaceRoot))
	}
	return filepath.Dir(filepath.Dir(p.Path)) == dir.Path("profiles")
}

// FindRevision is the revision with that ID among Revisions.
func FindRevision(dir datadir.Dir, workspaceRoot, id string) (Revision, error) {
	revisions, err := Revisions(dir, workspaceRoot)
	if err != nil {
		return Revision{}, err
	}
	id = revisionPrefix + strings.TrimPrefix(id, revisionPrefix)
	if i := slices.IndexFunc(revisions, func(r Revision) bool { return r.ID == id }); i >= 0 {
		return revisions[i], nil
	}
	return Revision{}, models.Refuse(models.InvalidArguments, "no profile of this workspace has %s", models.Line(id, 80)).
		Try("Take a revision_id from get_memory_status or `signalbox profile revisions`.")
}

const revisionPrefix = "revision:"

// after completes r as the revision that follows history and takes the file from one state to another.
func (r Revision) after(history []Revision, from, to File) Revision {
	r.Number = 1
	if len(history) > 0 {
		r.Number = history[len(history)-1].Number + 1
	}
	r.Text, r.PreviousText, r.Digest, r.Changes = to.Text, from.Text, to.Profile.Digest(), Diff(from.Profile, to.Profile)
	r.ID = revisionPrefix + models.ShortHash(12, r.Path, strconv.Itoa(r.Number), r.Digest, r.At.Format(time.RFC3339Nano))
	return r
}

// Reversal is the file now and after a rollback to r. If the file is already as r left it, the rollback undoes r.
func (r Revision) Reversal() (from, to File, err error) {
	if from, err = r.Read(); err != nil {
		return from, to, err
	}
	text := r.Text
	if text == from.Text {
		text = r.PreviousText
	}
	to, err = r.FileOf(text)
	return from, to, err
}

// FileOf is the file that text would be in this place. Empty text is no file.
func (p Place) FileOf(text string) (File, error) {
	if text == "" {
		return File{}, nil
	}
	if len(text) > models.MaxProfileBytes {
		return File{}, invalid(p.Path, "%s would pass the limit of %d KiB", p.Path, models.MaxProfileBytes>>10)
	}
	profile, err := parse(p.Path, text, p.Scope())
	return File{text, profile}, err
}

// Compare is the difference between two revisions, or what one changed. No ID means the latest.
func Compare(dir datadir.Dir, workspaceRoot string, ids ...string) (Difference, error) {
	if len(ids) == 0 {
		revisions, err := Revisions(dir, workspaceRoot)
		if len(revisions) == 0 {
			return Difference{}, err
		}
		ids = []string{revisions[len(revisions)-1].ID}
	}
	var files []File
	for _, id := range ids {
		revision, err := FindRevision(dir, workspaceRoot, id)
		if err != nil {
			return Difference{}, err
		}
		for _, text := range []string{revision.PreviousText, revision.Text}[len(ids)-1:] {
			file, err := revision.FileOf(text)
			if err != nil {
				return Difference{}, err
			}
			files = append(files, file)
		}
	}
	return Between(files[0], files[1]), nil
}

// WithoutTexts is revisions as they are listed. The result is never nil.
func WithoutTexts(revisions []Revision) []Revision {
	listed := make([]Revision, len(revisions))
	for i, r := range revisions {
		r.Text, r.PreviousText, r.RequestDigest = "", "", ""
		listed[i] = r
	}
	return listed
}
