package checks

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

// FileName is where a workspace proposes checks and approvals.
const FileName = ".signalbox/checks.yaml"

const (
	everyGate       = "*"
	defaultTimeout  = 10 * time.Minute
	maxTimeout      = 12 * time.Hour
	maxFileBytes    = 16 << 10
	maxChecks       = 16
	maxCollections  = 500
	maxIDBytes      = 64
	maxCommandBytes = 4 << 10
)

// Rules is the content of a checks file, with defaults filled in.
type Rules struct {
	Checks    []GatedCheck `json:"checks"`
	Approvals []string     `json:"approvals"`
}

// GatedCheck is a check and the gates that it guards.
type GatedCheck struct {
	models.Check
	Gates []string `json:"gates"`
}

// String shows all that the rules say, for a person to read.
func (r Rules) String() string {
	var out strings.Builder
	for _, check := range r.Checks {
		fmt.Fprintf(&out, "%s (gates: %s; timeout %s)\n", check.ID, strings.Join(check.Gates, ", "), check.Timeout)
		for line := range strings.SplitSeq(check.Run, "\n") {
			fmt.Fprintf(&out, "  $ %s\n", line)
		}
	}
	if len(r.Approvals) > 0 {
		fmt.Fprintf(&out, "approval before: %s\n", strings.Join(r.Approvals, ", "))
	}
	return out.String()
}

// OtherNames lists the gates and approvals that name no stage, where a typing error would go unnoticed.
func (r Rules) OtherNames() []string {
	names := slices.Clone(r.Approvals)
	for _, check := range r.Checks {
		names = append(names, check.Gates...)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == everyGate || slices.Contains(models.Stages, models.Stage(name))
	})
}

// Read returns what a folder's checks file proposes. The error is fs.ErrNotExist or a refusal.
func Read(folder string) (Rules, error) {
	var paths []string
	for _, name := range []string{FileName, strings.TrimSuffix(FileName, "yaml") + "yml"} {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil || errors.Is(err, fs.ErrPermission) {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	if len(paths) == 0 {
		return Rules{}, fs.ErrNotExist
	}
	if len(paths) > 1 {
		return Rules{}, models.Refuse(models.InvalidArguments, "both %s and %s exist", paths[0], paths[1]).Try("Keep one of them.")
	}
	text, err := textfile.Read(paths[0], maxFileBytes)
	if errors.Is(err, textfile.ErrTooLarge) {
		return Rules{}, models.Refuse(models.LimitExceeded, "%v", err).Try("Move long commands into scripts.")
	}
	if err != nil {
		return Rules{}, models.Refuse(models.InvalidArguments, "%v", err).Try("Make it a readable file, or remove it.")
	}
	rules, bad := parse(text)
	if bad != nil {
		return Rules{}, models.Refuse(models.InvalidArguments, "%s:%d: %s", paths[0], bad.line, terminal.Safe(models.Line(bad.message, 200))).
			Try(`Correct the file. Its form is: checks: [{id: tests, run: "go test ./...", gates: [verify], timeout: 10m}] and approvals: [release].`)
	}
	return rules, nil
}

type document struct {
	Checks    []entry  `yaml:"checks"`
	Approvals nameList `yaml:"approvals"`
}

type entry struct {
	ID      string   `yaml:"id"`
	Run     string   `yaml:"run"`
	Gates   nameList `yaml:"gates"`
	Timeout string   `yaml:"timeout"`
}

// nameList is a list of names, or one string of them with commas between.
type nameList []string

func (n *nameList) UnmarshalYAML(decode func(any) error) error {
	var items []string
	if err := decode(&items); err != nil {
		items = make([]string, 1)
		if decode(&items[0]) != nil {
			return err
		}
	}
	for name := range strings.SplitSeq(strings.Join(items, ","), ",") {
		if name = strings.ToLower(strings.TrimSpace(name)); name != "" {
			*n = append(*n, name)
		}
	}
	return nil
}

type fault struct {
	line    int
	message string
}

func parse(text string) (_ Rules, bad *fault) {
	// The YAML library panics on a tagged scalar where a list belongs, and a repository must not stop the daemon.
	defer func() {
		if recover() != nil {
			bad = &fault{1, "the file holds YAML that cannot be read, such as a !tag in place of a list"}
		}
	}()
	if bad := costly(text); bad != nil {
		return Rules{}, bad
	}
	decoder := yaml.NewDecoder(strings.NewReader(text), yaml.Strict())
	var doc, second document
	if err := decoder.Decode(&doc); err != nil && !errors.Is(err, io.EOF) {
		if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
			return Rules{}, &fault{located.GetToken().Position.Line, located.GetMessage()}
		}
		return Rules{}, &fault{1, err.Error()}
	}
	if err := decoder.Decode(&second); (err != nil && !errors.Is(err, io.EOF)) || second.Checks != nil || second.Approvals != nil {
		return Rules{}, &fault{1, "the file holds more than one YAML document"}
	}
	rules := Rules{Approvals: doc.Approvals}
	for i, entry := range doc.Checks {
		check, err := entry.check(rules.Checks)
		if err != nil {
			return Rules{}, &fault{lineOfCheck(text, i), err.Error()}
		}
		rules.Checks = append(rules.Checks, check)
	}
	return rules, nil
}

// costly finds what would take the YAML library far longer to read than the file is long.
func costly(text string) *fault {
	collections := 0
	for _, t := range lexer.Tokenize(text) {
		switch t.Type {
		case token.AliasType:
			return &fault{t.Position.Line, `YAML aliases are not read: write the value out, and put "*" in quotes`}
		case token.SequenceStartType, token.MappingStartType, token.SequenceEntryType:
			if collections++; collections > maxCollections {
				return &fault{t.Position.Line, "there are too many lists and entries"}
			}
		}
	}
	return nil
}

func (e entry) check(earlier []GatedCheck) (GatedCheck, error) {
	check := GatedCheck{Check: models.Check{ID: strings.TrimSpace(e.ID), Run: strings.TrimSpace(e.Run)}, Gates: e.Gates}
	if len(check.Gates) == 0 {
		check.Gates = []string{everyGate}
	}
	var err error
	check.Timeout, err = time.ParseDuration(cmp.Or(strings.ToLower(strings.ReplaceAll(e.Timeout, " ", "")), defaultTimeout.String()))
	switch {
	case len(earlier) == maxChecks:
		return check, fmt.Errorf("there are more than %d checks", maxChecks)
	case check.ID == "" || check.ID != terminal.Safe(models.Line(check.ID, maxIDBytes)):
		return check, fmt.Errorf("a check needs an id: one line of at most %d bytes", maxIDBytes)
	case slices.ContainsFunc(earlier, func(other GatedCheck) bool { return strings.EqualFold(other.ID, check.ID) }):
		return check, fmt.Errorf("two checks have the id %q", check.ID)
	case check.Run == "" || len(check.Run) > maxCommandBytes:
		return check, fmt.Errorf("check %q needs a run: a command of at most %d KiB", check.ID, maxCommandBytes>>10)
	case check.Run != terminal.Safe(check.Run):
		return check, fmt.Errorf("the command of check %q holds control characters, which could hide what it does", check.ID)
	case strings.ContainsAny(check.Run, "\u00a0\u202f\u200b"):
		return check, fmt.Errorf("the command of check %q holds a no-break or zero-width space, which a shell does not take for a space", check.ID)
	case strings.ContainsRune(check.Run, '\uFFFD'):
		return check, fmt.Errorf("the command of check %q is not valid text: save the file as UTF-8", check.ID)
	case err != nil || check.Timeout <= 0 || check.Timeout > maxTimeout:
		return check, fmt.Errorf("the timeout of check %q is %q: give a duration with its unit, such as 90s or 10m, up to %.0fh", check.ID, e.Timeout, maxTimeout.Hours())
	}
	return check, nil
}

func lineOfCheck(text string, index int) int {
	path := (&yaml.PathBuilder{}).Root().Child("checks").Index(uint(index)).Build()
	node, err := path.ReadNode(strings.NewReader(text))
	if err != nil || node == nil {
		return 1
	}
	return node.GetToken().Position.Line
}
