package memory

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/profile"
	"github.com/signalbox-mcp/signalbox/models"
)

const newPolicy = `schema_id: workflow-skill-router/memory-policy
schema_version: 1.0.0
artifact_kind: memory-policy
policy_id: personal:default
scope: personal
# disabled, observe, reviewed or automatic
mode: %s
`

// Enable sets the personal policy's mode and returns its path. The rest of an existing policy stays as it is.
func (m *Memory) Enable(mode Mode) (string, error) {
	if err := among("the mode", mode, Modes); err != nil {
		return "", err
	}
	path, text := personalPolicyPaths(m.dir)[0], fmt.Sprintf(newPolicy, mode)
	existing, err := loadPolicy(profile.Personal, personalPolicyPaths(m.dir))
	if existing != nil {
		// A policy kept among dotfiles stays a link.
		if path, err = filepath.EvalSymlinks(existing.path); err != nil {
			return "", err
		}
		text, err = existing.withMode(mode)
	}
	if err != nil {
		return "", models.Refuse(models.InvalidArguments, "%v", err).Try("Correct or remove the policy file, then run this again.")
	}
	return path, datadir.WritePrivate(path, []byte(text))
}

// withMode is the file's text with another mode. The old mode's word can also
// stand in comments and other fields, so each occurrence is tried.
func (f *policyFile) withMode(mode Mode) (string, error) {
	lines := strings.SplitAfter(f.text, "\n")
	start := len(strings.Join(lines[:f.stated["mode"].GetToken().Position.Line-1], ""))
	var firstErr error
	for at := start; at < len(f.text); at++ {
		rest, found := strings.CutPrefix(f.text[at:], string(f.Mode))
		if !found {
			continue
		}
		text := f.text[:at] + string(mode) + rest
		edited, err := parsePolicy(f.path, text, profile.Personal)
		if err == nil && edited.Mode == mode {
			return text, nil
		}
		if firstErr == nil {
			firstErr = err
		}
	}
	if firstErr == nil {
		firstErr = fmt.Errorf("%s does not spell its mode plainly", f.path)
	}
	return "", firstErr
}
