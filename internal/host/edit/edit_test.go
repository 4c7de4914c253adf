package edit

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
)

var jsonSamples = map[string]struct{ before, after string }{
	"empty":           {"{}\n", "{\n  \"s\": {\n    \"new\": 1\n  }\n}\n"},
	"one line":        {`{"s":{"a":0}}`, `{"s":{"a":0, "new": 1}}`},
	"tabs and CRLF":   {"{\r\n\t\"a\": 0\r\n}", "{\r\n\t\"a\": 0,\r\n\t\"s\": {\r\n\t\t\"new\": 1\r\n\t}\r\n}"},
	"comment beside":  {"{\"s\": {\n  \"a\": 0 // why\n}}", "{\"s\": {\n  \"a\": 0, // why\n  \"new\": 1\n}}"},
	"trailing comma":  {"{\"s\": {\n  \"a\": 0, /* b */\n}}", "{\"s\": {\n  \"a\": 0, /* b */\n  \"new\": 1,\n}}"},
	"only a comment":  {"{\"s\": {\n  // none\n}}", "{\"s\": {\n  // none\n  \"new\": 1\n}}"},
	"comment at end":  {`{"s":{"a":0}} // end`, `{"s":{"a":0, "new": 1}} // end`},
	"later key holds": {`{"s":{"a":0},"s":{"b":0}}`, `{"s":{"a":0},"s":{"b":0, "new": 1}}`},
}

func TestJSONAddsInTheFilesStyleAndRemovesWithoutTrace(t *testing.T) {
	for name, sample := range jsonSamples {
		t.Run(name, func(t *testing.T) {
			doc, err := ParseJSON(sample.before)
			must(t, err)
			must(t, doc.Set(json.RawMessage("1"), "s", "new"))
			if got := doc.String(); got != sample.after {
				t.Errorf("after Set: %q, want %q", got, sample.after)
			}
			must(t, doc.Remove("s", "new"))
			must(t, doc.Prune("s"))
			if got := doc.String(); got != sample.before {
				t.Errorf("after Remove: %q, want %q", got, sample.before)
			}
		})
	}
}

func FuzzJSON(f *testing.F) {
	for _, sample := range jsonSamples {
		f.Add(sample.before)
	}
	f.Add("{ // a\n\"s\":{// b\n\"new\":2 /* c */ , \"z\":[1,]}}")
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := ParseJSON(text)
		if err != nil {
			return
		}
		others := func() []string {
			return slices.DeleteFunc(append(doc.Keys(), doc.Keys("s")...), func(key string) bool { return key == "s" || key == "new" })
		}
		want := others()
		if err := doc.Set(json.RawMessage(`"set"`), "s", "new"); err != nil {
			if !strings.Contains(err.Error(), "not an object") {
				t.Fatal(err)
			}
			return
		}
		if got, _ := Get[string](doc, "s", "new"); got != "set" {
			t.Fatalf("got %q in %q", got, doc)
		}
		must(t, doc.Remove("s", "new"))
		if got := others(); !slices.Equal(got, want) {
			t.Fatalf("keys %q, want %q", got, want)
		}
	})
}

var tomlSamples = []string{
	"",
	"a = 1",
	"# mine\r\na = 1\r\n",
	"a = '''\n[s.new]\nk = 2\n'''\n\n[s.other] # why\nk = [\n 1, # one\n]\n\n",
	"s.other.k = 1\n[[list]]\nk = 1\n# last words",
}

func TestTOMLAddsATableAndRemovesItWithoutTrace(t *testing.T) {
	for _, before := range tomlSamples {
		doc, err := ParseTOML(before)
		must(t, err)
		must(t, doc.Set("0", "s", "new", "k"))
		must(t, doc.Set("8", "s", "new", "j"))
		must(t, doc.Set("7", "s", "new", "k"))
		if got := doc.String(); !strings.HasPrefix(got, before) || !regexp.MustCompile(`\[s.new\]\r?\nk = 7\r?\nj = 8\r?\n$`).MatchString(got) {
			t.Errorf("after Set: %q", got)
		}
		must(t, doc.Remove("s", "new"))
		if got := doc.String(); got != before {
			t.Errorf("after Remove: %q, want %q", got, before)
		}
	}
}

func TestTOMLRemovesSubtablesAndKeepsNeighbours(t *testing.T) {
	doc, err := ParseTOML("a = 1\n\n[s.\"new\"]\nk = [\n 1,\n]\n\n[s.new.env]\nX = 'y'\n\n# theirs\n[s.newer]\nk = 1\n")
	must(t, err)
	must(t, doc.Remove("s", "new"))
	if got, want := doc.String(), "a = 1\n\n# theirs\n[s.newer]\nk = 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzTOML(f *testing.F) {
	for _, sample := range tomlSamples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var before, after map[string]any
		doc, err := ParseTOML(text)
		if err != nil || toml.Unmarshal([]byte(text), &before) != nil || strings.Contains(text, "nan") || before["fresh"] != nil {
			return
		}
		must(t, doc.Set("1", "fresh", "new", "k"))
		must(t, doc.Remove("fresh", "new"))
		must(t, toml.Unmarshal([]byte(doc.String()), &after))
		if diff := cmp.Diff(before, after); diff != "" {
			t.Fatal(diff)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
