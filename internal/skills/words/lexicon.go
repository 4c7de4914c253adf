package words

import (
	"embed"
	"hash/crc32"
	"iter"
	"strings"
	"sync"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"github.com/signalbox-mcp/signalbox/models"
)

//go:embed data/*.txt
var data embed.FS

// lexicon is what the data files say about English words. All but stop is keyed by term.
type lexicon struct {
	stop    map[string]bool
	same    map[string]string
	kinds   map[string]Kind
	related map[string][]string
	stages  map[string]models.Stage
	byStage map[models.Stage][]string
}

var loadLexicon = sync.OnceValue(func() *lexicon {
	l := &lexicon{
		stop: make(map[string]bool, 300), same: make(map[string]string, 150), kinds: make(map[string]Kind, 700),
		related: map[string][]string{}, stages: map[string]models.Stage{}, byStage: map[models.Stage][]string{},
	}
	for word := range entries("stop") {
		l.stop[word] = true
	}
	for line := range lines("same") {
		forms := strings.Fields(line)
		for _, form := range forms[1:] {
			l.same[stem(form)] = stem(forms[0])
		}
	}
	for kind, file := range []string{Everyday: "everyday", Craft: "craft", Language: "languages"} {
		for word := range entries(file) {
			l.kinds[l.term(word)] = Kind(kind)
		}
	}
	for line := range lines("related") {
		from, to, _ := strings.Cut(line, ":")
		others := l.terms(to)
		for _, term := range l.terms(from) {
			l.related[term] = append(l.related[term], others...)
		}
	}
	for line := range lines("stages") {
		stage, names, _ := strings.Cut(line, ":")
		for _, term := range l.terms(names) {
			l.stages[term] = models.Stage(stage)
			l.byStage[models.Stage(stage)] = append(l.byStage[models.Stage(stage)], term)
		}
	}
	return l
})

func (l *lexicon) term(word string) string {
	term := stem(word)
	if same, ok := l.same[term]; ok {
		return same
	}
	return term
}

func (l *lexicon) terms(text string) []string {
	terms := strings.Fields(text)
	for i, word := range terms {
		terms[i] = l.term(word)
	}
	return terms
}

func (l *lexicon) kind(term string) Kind {
	if kind, ok := l.kinds[term]; ok {
		return kind
	}
	return Topic
}

func stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// Related lists the terms that a request with this term may also mean.
func Related(term string) []string { return loadLexicon().related[term] }

// StageOf is the stage of work that a term names, if any.
func StageOf(term string) models.Stage { return loadLexicon().stages[term] }

// OfStage lists the terms that name a stage, its own name first.
func OfStage(stage models.Stage) []string { return loadLexicon().byStage[stage] }

// Fingerprint changes with the vocabulary, which makes terms that were stored earlier useless.
var Fingerprint = sync.OnceValue(func() uint32 {
	hash := crc32.NewIEEE()
	files, _ := data.ReadDir("data")
	for _, file := range files {
		text, _ := data.ReadFile("data/" + file.Name())
		hash.Write(text)
	}
	return hash.Sum32()
})

// lines yields the lines of a data file that are neither blank nor comments.
func lines(name string) iter.Seq[string] {
	text, err := data.ReadFile("data/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	return func(yield func(string) bool) {
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !yield(line) {
				return
			}
		}
	}
}

// entries yields the words of a data file.
func entries(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range lines(name) {
			for word := range strings.FieldsSeq(line) {
				if !yield(word) {
					return
				}
			}
		}
	}
}
