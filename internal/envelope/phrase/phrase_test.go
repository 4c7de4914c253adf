package phrase

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func compile(content string) (*Grammar, error) {
	const lists = "[@boundary]\nof\n[@pet]\ncat+, guinea pig, @wild\n[@wild]\n猫头鹰\n"
	return Compile(fstest.MapFS{"v/rules.txt": {Data: []byte(lists + content)}}, "v")
}

func TestPatterns(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{"feed @pet", "Please FEED cats", "FEED cats"},
		{"feed the? @pet", "feed the guinea-pig", "feed the guinea-pig"},
		{"feed @pet", "feed catsup", ""},
		{"喂 @pet", "喂貓頭鷹", "喂貓頭鷹"},
		{"^ feed", "do feed", ""},
		{"feed ..2 cat", "feed one of cat", "feed one of cat"},
		{"feed ~2 cat", "feed one of cat", ""},
		{"feed ..1 cat", "feed one more cat", ""},
		{"feed !@pet", "feed cat feed me", "feed"},
		{"-dont feed =me", "don't feed me", ""},
		{"cat $", "cat food or a Cat, say", "Cat"},
		{"ship <version>", "ship v1.2.0.", "ship v1.2.0"},
		{"see <docfile>", "see `docs/a.txt`", "see `docs/a.txt`"},
		{"cat", "a \"cat\" or 'cat'", ""},
		{"cat", "the dogs' cat isn't", "cat"},
	} {
		g, err := compile("[rule]\n" + c.pattern)
		if err != nil {
			t.Fatal(err)
		}
		text := g.Read(c.text)
		var got []string
		for m := range g.Rules("rules").All(text, Span{End: text.Len()}) {
			got = append(got, text.Words(m.Start, m.End))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%q in %q found %q, want %q", c.pattern, c.text, got, c.want)
		}
	}
}

func TestCompileNamesTheMistake(t *testing.T) {
	for content, want := range map[string]string{
		"[rule]\nfeed @dog":  "@dog",
		"[rule]\nthe? cat":   "rules.txt: line 8",
		"[rule]\na ..99 cat": "..99",
	} {
		if _, err := compile(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}

func TestUnreachablePhrases(t *testing.T) {
	g, _ := compile("[rule]\nCat, guinea-pig, 貓, dog")
	if got, want := g.Unreachable(), []string{"Cat", "guinea-pig", "貓"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheFoldingTableCanBeSearched(t *testing.T) {
	pairs := strings.Fields(simplifiedPairs)
	if !slices.IsSorted(pairs) || len(pairs)*pairBytes != len(simplifiedPairs) {
		t.Error("simplified.txt must hold sorted pairs, each followed by one space or line feed")
	}
}
