package words

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/models"
)

func terms(text string) []string {
	var found []string
	for _, word := range NewReader().Read(text) {
		found = append(found, word.Term)
	}
	return found
}

func TestFormsOfOneTextReadAlike(t *testing.T) {
	for _, forms := range [][]string{
		{"optimize the database", "Optimising DBs", "优化数据库", "最佳化資料庫", "데이터베이스 최적화"},
		{"merge PDF", "merged pdfs", "Merging the PDFs", "ｍｅｒｇｅ　ＰＤＦ", "合併PDF"},
		{"C# and C++ on .NET in Go", "csharp, cpp, dotnet, golang"},
		{"齒輪馬達", "齿轮电机"},
	} {
		want := slices.Sorted(slices.Values(terms(forms[0])))
		for _, form := range forms[1:] {
			if got := slices.Sorted(slices.Values(terms(form))); len(got) == 0 || !slices.Equal(got, want) {
				t.Errorf("%q reads as %q, but %q as %q", form, got, forms[0], want)
			}
		}
	}
}

func TestIdentifierParts(t *testing.T) {
	for text, want := range map[string]string{"parseHTTPHeader": "parse HTTP Header", "dotnet10": "dotnet 10", "APIs": "", "Plain": "", "MI300X": ""} {
		if got := strings.Join(identifierParts(text), " "); got != want {
			t.Errorf("%s has the parts %q, want %q", text, got, want)
		}
	}
}

// These are the slips that an edit of the data files can make.
func TestVocabularyIsWellFormed(t *testing.T) {
	for pair := range entries("traditional") {
		if forms := []rune(pair); len(forms) != 2 || forms[0] == forms[1] {
			t.Errorf("traditional.txt: %q is not two different characters", pair)
		}
	}
	meanings := map[string]string{}
	for _, file := range []string{"chinese", "korean"} {
		for line := range lines(file) {
			foreign, english, ok := strings.Cut(line, ":")
			if !ok {
				t.Errorf("%s.txt: %q has no colon", file, line)
			}
			for word := range strings.FieldsSeq(strings.Map(loadGlossary().simplify, foreign)) {
				if earlier, ok := meanings[word]; ok && earlier != english || span(word, unspaced) < len(word) {
					t.Errorf("%s.txt: %s is listed twice, or is in the wrong script", file, word)
				}
				meanings[word] = english
			}
		}
	}
	for _, stage := range models.Stages {
		if names := OfStage(stage); len(names) == 0 || !slices.Equal(names[:1], terms(string(stage))) {
			t.Errorf("stages.txt: the words of %s must start with its name", stage)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Fix parseHTTP2 in 訂單模組, 그리고 C++ ÀÉs")
	f.Fuzz(func(t *testing.T, text string) {
		for i, word := range NewReader().Read(text) {
			if word.Term == "" || i == 0 && word.Follows || !utf8.ValidString(word.Text) {
				t.Errorf("word %d is %+v", i, word)
			}
		}
	})
}
