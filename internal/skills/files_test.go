package skills

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"golang.org/x/text/encoding/unicode"

	"github.com/signalbox-mcp/signalbox/models"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	data, err := os.ReadFile("testdata/saved/expected.json")
	must(t, err)
	var cases map[string]struct {
		Name        string
		Description string `json:"description_contains"`
	}
	must(t, json.Unmarshal(data, &cases))
	saved := func(name string) *Catalog { return open(t, filepath.Join("testdata/saved", name)) }
	for name, want := range cases {
		found := saved(name).Skills()
		if len(found) != 1 || want.Name != "" && found[0].Name != want.Name || !strings.Contains(found[0].Description, want.Description) || strings.Contains(found[0].Description, "\r") {
			t.Errorf("%s: got %+v, want %+v", name, found, want)
		}
	}
	wantDiagnostic(t, saved("duplicate-name").Diagnostics(), Error, "duplicate", "stock-count is used", "stock-count-warehouse")
	wantDiagnostic(t, saved("lowercase-filename").Diagnostics(), Warning, "hosts may miss")
	wantDiagnostic(t, saved("long-description").Diagnostics(), Warning, "1024")
	for _, id := range []string{"labels", "skill:parcel-label-printer", "Skill:LABELS"} {
		if _, ok := saved("name-differs").Find(id); !ok {
			t.Errorf("%s is not found", id)
		}
	}
}

func TestUTF16(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("---\r\nname: a\r\ndescription: 整理會議\r\n---\r\n")
		must(t, err)
		dir := write(t, tempDir(t), files{"a/SKILL.md": text})
		equal(t, "skills", open(t, dir).Skills(), []Skill{{
			ID: "skill:a", Name: "a", Description: "整理會議", Path: filepath.Join(dir, "a", "SKILL.md"), Bytes: len(text), Digest: models.Digest([]byte(text)),
		}})
	}
}

func TestValidYAMLReadsAsAYAMLParserReadsIt(t *testing.T) {
	for _, header := range []string{
		"description: plain\n  and continued",
		"description:\n  on the next line",
		"description: |+ # kept\n  one\n\n  # two\n  name: three\nlicense: MIT",
		"description: >2-\n  one\n  two",
		`description: "say \"hi\"\tto \u00e9 \\ \/" # why`,
		"description: \"one \\\n  two\n  three\"",
		"description: 'it''s: fine'",
		"metadata:\n  description: inner\n  name: inner\n\"description\" : outer\n# a comment",
		"  description: indented\n  license: MIT",
		"description: C# and F#\nallowed-tools:\n- Read",
	} {
		var want struct{ Name, Description string }
		must(t, yaml.Unmarshal([]byte(header), &want))
		got, err := parseSkill("---\n" + header + "\n---\n")
		must(t, err)
		equal(t, header, []string{got.name, got.description}, []string{want.Name, oneLine(want.Description)})
	}
}

func TestInvalidYAMLThatHostsLoad(t *testing.T) {
	for text, want := range map[string]string{
		"\n\n--- \nDescription:\tone: two\nargument-hint: [a] [b]\n---\t\n": "one: two",
		"---\ndescription: \"Quoted\" then plain\n---":                      `"Quoted" then plain`,
		"---\ndescription: fixes issue #12\n---":                            "fixes issue #12",
		"---\ndescription: \"C:\\Users\\me\"\n---":                          `C:\Users\me`,
		"---\ndescription: wrapped at\nthe margin\n---":                     "wrapped at the margin",
	} {
		got, err := parseSkill(text)
		must(t, err)
		equal(t, text, got.description, want)
	}
}

func TestOneBadSkillHidesNoOther(t *testing.T) {
	dir := write(t, tempDir(t), files{
		"good/SKILL.md":      skillText("good", "Works."),
		"odd/SKILL.md":       skillText("[odd", "Works too."),
		"empty/SKILL.md":     "",
		"bare/SKILL.md":      "Only a body.",
		"binary/SKILL.md":    "\x00\x01\x02",
		"unclosed/SKILL.md":  "---\nname: unclosed\n",
		"huge/SKILL.md":      skillText("huge", "Large.") + strings.Repeat("x", models.MaxSkillFileBytes),
		"folder/SKILL.md/x":  "",
		"misnamed/SKILLS.md": "",
	})
	must(t, os.Symlink("nowhere", filepath.Join(dir, "dangling")))
	c := open(t, dir)
	equal(t, "skills", names(c), []string{"good", "odd"})
	for folder, why := range map[string]string{
		"empty": "no description", "bare": "no description", "binary": "not text", "unclosed": "closing ---",
		"huge": "1 MiB", "folder": "not a regular file", "dangling": "leads nowhere",
	} {
		wantDiagnostic(t, c.Diagnostics(), Error, filepath.Join(dir, folder), why)
	}
	wantDiagnostic(t, c.Diagnostics(), Note, "misnamed", "no SKILL.md")
}

func TestLinkedFoldersLoadOnce(t *testing.T) {
	dir := write(t, tempDir(t), skillsAt("root/own", "store/linked", "beside"))
	for link, target := range map[string]string{
		"root/alias": "own", "root/own/self": ".", "root/own/up": "..", "root/top": "..", "root/knot": "knot",
		"root/linked": "../store/linked", "store/linked/back": "../../root",
	} {
		must(t, os.Symlink(filepath.FromSlash(target), filepath.Join(dir, link)))
	}
	var paths []string
	for _, skill := range open(t, filepath.Join(dir, "root")).Skills() {
		paths = append(paths, filepath.ToSlash(strings.TrimPrefix(skill.Path, dir)))
	}
	equal(t, "paths", paths, []string{"/root/own/SKILL.md", "/root/linked/SKILL.md"})
}

func TestFolderMustBeOne(t *testing.T) {
	dir := write(t, tempDir(t), files{"file": ""})
	for _, name := range []string{"missing", "file"} {
		if _, err := NewLibrary("", nil).Folder(filepath.Join(dir, name)); !models.Refused(err, models.InvalidArguments) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzParseSkill(f *testing.F) {
	f.Add(skillText("a", `"b \" c"`, "disable-model-invocation: true"))
	f.Add("---\ndescription: >-\n  a\npolicy: {allow_implicit_invocation: no}\n---\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		forbidsImplicitUse(text)
		file, _ := parseSkill(text)
		fields := file.name + file.description
		if strings.ContainsAny(fields, "\r\n") || utf8.ValidString(text) && !utf8.ValidString(fields) {
			t.Errorf("the fields are not one line of text: %q", fields)
		}
	})
}
