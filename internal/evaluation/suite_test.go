package evaluation

import (
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

const typoCase = `{"id": "typo", "prompt": "Fix the typo", "expect": {"envelope": "single", "skills": ["editor"]}}`

func TestTheSealFollowsMeaningAndNotSpelling(t *testing.T) {
	f := setup(t)
	digest := f.seal(typoCase)
	if got := f.seal("\uFEFF\r", ` {"Expect":{"skills":["skill:Editor "],"envelope":"Single"},"prompt":"Fix the typo","id":"typo","replies":null} `+"\r", ""); got != digest {
		t.Errorf("the same suite was sealed as %s and %s", digest, got)
	}
	noSkill, silent := f.seal(`{"prompt": "x", "expect": {"skills": []}}`), f.seal(`{"prompt": "x"}`)
	if noSkill == silent {
		t.Error("expecting no skill was sealed like saying nothing about skills")
	}
	if latest, err := f.findSuite("suite"); err != nil || latest.Digest != silent {
		t.Errorf("the name gave %v, %v", latest, err)
	}

	f.must(f.db.Exec("UPDATE cases SET content = replace(content, 'single', 'phased')").Error)
	_, _, err := f.Start(Request{Suite: digest})
	f.wantRefusal(err, models.StateConflict, "seal")
	_, _, err = f.Start(Request{Suite: "/some/suite.jsonl"})
	f.wantRefusal(err, models.InvalidArguments, "no sealed suite")
}

func TestBadSuitesAreRefusedWithLineAndCause(t *testing.T) {
	f := setup(t)
	for line, want := range map[string]string{
		typoCase:                           `:3: the id "typo" is also on line 1`,
		`{"prompt": "x", "expected": {}}`:  `:3: unknown field "expected"`,
		`{"id": "x"}`:                      ":3: a case needs a prompt",
		`{"prompt": 1}`:                    ":3: prompt cannot be a JSON number",
		`{"prompt": "x"} {"prompt": "y"}`:  ":3: there is more",
		`{"prompt": "x",`:                  ":3: the JSON object does not end",
		`[]`:                               ":3: a line cannot be a JSON array",
		`{"id": "a\u001b", "prompt": "x"}`: ":3: an id is one line",
		`{"prompt": "x", "expect": {"envelope": "goal"}}`: `:3: envelope is "goal"`,
		`{"prompt": "x", "expect": {"stages": ["code"]}}`: `:3: stage is "code"`,
		`{"prompt": "x", "expect": {"skills": "editor"}}`: ":3: expect.skills cannot be a JSON string",
		`{"prompt": "x", "expect": {"skills": [" "]}}`:    ":3: a skill's name is empty",
		strings.Repeat(`{"prompt": "x"}`+"\n", maxCases):  "at most 10000 cases",
	} {
		_, err := f.read(typoCase, "", line)
		f.wantRefusal(err, models.InvalidArguments, want)
	}
	_, err := f.read("", " ")
	f.wantRefusal(err, models.InvalidArguments, "no cases")
}

func FuzzParseCases(f *testing.F) {
	f.Add(typoCase + "\n" + `{"prompt": "x", "replies": ["yes"], "explicit_skill_ids": ["a"], "expect": {"skills": [], "stages": ["design"]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		cases, _ := parseCases(text)
		for _, c := range cases {
			if again, err := parseCase(string(models.JSON(c)), ""); err != nil || models.DigestOf(again) != models.DigestOf(c) {
				t.Errorf("%+v reads back as %+v, %v", c, again, err)
			}
		}
	})
}
