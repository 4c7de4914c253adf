package profile

import (
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/signalbox-mcp/signalbox/models"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parseText(text string) (*Profile, error) { return parse("p.json", text, Personal, Workspace) }

func sample() string {
	return strings.ReplaceAll(string(must(os.ReadFile("testdata/backend.json"))), "\r", "")
}

func schemaCheck() func(text string) error {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("profile.json", must(jsonschema.UnmarshalJSON(strings.NewReader(JSONSchema)))); err != nil {
		panic(err)
	}
	schema := compiler.MustCompile("profile.json")
	return func(text string) error {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			return err
		}
		return schema.Validate(value)
	}
}

func TestInvalidProfilesNameTheirLineAndField(t *testing.T) {
	check := schemaCheck()
	for _, c := range []struct {
		old, with, want string
		beyondSchema    bool
	}{
		{`"enabled": true,`, `"enabled": true`, "line 8: not valid JSON", false},
		{`"enabled": true,`, `"enabled": true, // on`, "line 7: not valid JSON", false},
		{`"enabled": true,`, ``, "line 1, enabled: is required", false},
		{`"enabled": true`, `"enabled": "yes"`, "line 7, enabled: must be true or false", false},
		{`"enabled": true`, `"enabled": true, "enabled": false`, "line 7, enabled: is given twice", true},
		{`"1.0.0"`, `"2.0.0"`, `line 3, schema_version: "2.0.0" must be "1.0.0"`, false},
		{`personal:backend`, `workspace:backend`, "line 5, profile_id", false},
		{`"priority": 10`, `"priority": 1001`, "line 11, rules[0].priority", false},
		{`"priority": 10`, `"priority": 1.5`, "line 11, rules[0].priority", false},
		{`"tags"`, `"Tags"`, "line 15, rules[0].match.Tags: unknown field", false},
		{`"tags": []`, `"tags": null`, "line 15, rules[0].match.tags: must be a list", false},
		{`"domains": []`, `"domains": ["db", "db"]`, `line 14, rules[0].match.domains[1]: "db" is listed twice`, false},
		{`"api",`, `" - ",`, "line 13, rules[0].match.objective_keywords[0]", false},
		{`"api",`, `"` + strings.Repeat("字", 129) + `",`, "line 13, rules[0].match.objective_keywords[0]", false},
		{`"work_modes": []`, `"work_modes": ["as-classified"]`, "line 16, rules[0].match.work_modes[0]", false},
		{`"phased"`, `"single"`, "line 20, rules[0].route.skill_tree: a single route has one phase", false},
		{`"skill:go-service"`, `"go-service"`, "line 22, rules[0].route.skill_tree[1].primary_skill_id", false},
		{`["skill:naming"]`, `["skill:a", "skill:b", "skill:c", "skill:d"]`, "line 21, rules[0].route.skill_tree[0].support_skill_ids: must have 0 to 3", false},
		{`"skill:naming"`, `"skill:api-design"`, "line 21, rules[0].route.skill_tree[0].support_skill_ids: skill:api-design is already", true},
		{`"implement"`, `"design"`, `line 22, rules[0].route.skill_tree[1].phase_id: "design" is used twice`, true},
	} {
		text := strings.Replace(sample(), c.old, c.with, 1)
		if _, err := parseText(text); !models.Refused(err, models.ProfileInvalid) || !strings.Contains(err.Error(), "p.json, "+c.want) {
			t.Errorf("%s: got %v, want %s", c.with, err, c.want)
		}
		if !c.beyondSchema && check(text) == nil {
			t.Errorf("%s: the JSON Schema accepts it", c.with)
		}
	}
}

func TestASkillsOnlyRouteNamesItsStepsAfterStages(t *testing.T) {
	text := strings.Replace(sample(), `"phased"`, `"as-classified"`, 1)
	must(parseText(text))
	text = strings.Replace(text, `"implement"`, `"build"`, 1)
	if _, err := parseText(text); err == nil || schemaCheck()(text) == nil {
		t.Error("a step called build was accepted")
	}
}

func TestDigestIsThatOfTheCanonicalDocument(t *testing.T) {
	want := models.DigestOf(must(jsonschema.UnmarshalJSON(strings.NewReader(sample()))))
	for _, text := range []string{sample(), strings.Replace(sample(), "{", `{"$schema": "schema.json",`, 1), strings.Replace(sample(), `"priority": 10`, `"priority": 10.0`, 1)} {
		if got := must(parseText(text)).Digest(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample())
	f.Add(`{"rules": [{"route": {"skill_tree": [null]}}]}`)
	check := schemaCheck()
	f.Fuzz(func(t *testing.T, text string) {
		Lint(text, "design", Personal, Workspace)
		profile, err := parseText(text)
		if err != nil {
			return
		}
		if err := check(text); err != nil {
			t.Errorf("the JSON Schema refuses a valid profile: %v", err)
		}
		if again, err := parseText(profile.Text()); err != nil || again.Digest() != profile.Digest() {
			t.Errorf("writing the profile changed it: %v", err)
		}
	})
}
