package config

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
)

func decode(text string, cfg *Config) (err error) {
	defer func() {
		if recover() != nil { // the library panics on a tagged scalar where a list belongs
			err = errors.New("a YAML tag does not fit its setting: remove the tag")
		}
	}()
	documents := yaml.NewDecoder(strings.NewReader(text), yaml.Strict())
	if err := documents.Decode(cfg); err != nil && !errors.Is(err, io.EOF) {
		return explain(err)
	}
	var more Config
	switch err := documents.Decode(&more); {
	case !errors.Is(err, io.EOF) && (err != nil || !reflect.ValueOf(more).IsZero()):
		return errors.New("there are settings after a --- line: remove that line")
	case cfg.Lease < 0 || cfg.IdleTimeout < 0:
		return errors.New("lease and idle_timeout must be positive, as in 30m")
	case slices.Contains(cfg.WorkspaceRoots, "") || slices.Contains(cfg.SkillDirs, ""):
		return errors.New(`workspace_roots or skill_dirs has an empty entry (for the home directory, write "~/")`)
	}
	return nil
}

var expected = map[reflect.Type]string{
	reflect.TypeFor[bool]():          "true or false",
	reflect.TypeFor[int]():           "a whole number",
	reflect.TypeFor[time.Duration](): "a duration with its unit, such as 30m",
}

// explain never quotes the line, which may hold a password.
func explain(err error) error {
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok && expected[mismatch.DstType] != "" {
		at := mismatch.Token.Position
		return fmt.Errorf("[%d:%d] this value must be %s", at.Line, at.Column, expected[mismatch.DstType])
	}
	return errors.New(yaml.FormatError(err, false, false))
}
