package rank

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/internal/skills/words"
	"github.com/signalbox-mcp/signalbox/models"
)

// Query is the work that needs a skill.
type Query struct {
	Text string
	// Stage may be empty.
	Stage models.Stage
	// Context is the whole request when Text is one phase's part of it, such as "implement it".
	Context string
}

// The weights of a request's words, beside 1 for a subject word of its own prose.
const (
	commonWeight  = 0.65 // everyday and craft words
	pairWeight    = 0.7  // two words in a row
	pastedWeight  = 0.25 // words found only in fenced code, or in what the request rules out
	contextWeight = 0.3  // words of the other phases
	variantWeight = 0.4  // a word's parts, further translations and related words
)

// origin is where in a query a clue comes from.
type origin int

const (
	fromText origin = iota
	fromPasted
	fromContext
	fromStage
)

// A clue is one thing to look for. A document scores by the best of its forms.
type clue struct {
	word   words.Word
	origin origin
	pair   bool
	weight float64
	forms  []form
}

type form struct {
	key    key
	weight float64
	// found holds the form's postings in each of the pool's indexes.
	found  []postings
	rarity rarity
}

// request is a Query, read.
type request struct {
	clues []clue
	// seen holds where each term and pair was first found.
	seen map[key]origin
	// stage is the query's stage if it can be relied on, and named the stages that its own text speaks of.
	stage, named StageSet
	// opening is the word for a stage that the text opens with, if it does.
	opening words.Word
	isPhase bool
	// hasSubject is false for "implement it", whose subject lies in the context.
	hasSubject bool
	languages  []string
}

func read(q Query) *request {
	r := &request{seen: map[key]origin{}}
	reader := words.NewReader()
	prose, pasted := splitFences(q.Text)
	prose, unwanted := splitUnwanted(prose)
	own := slices.Clone(reader.Read(prose))
	r.add(own, fromText, 1)
	r.add(reader.Read(pasted+unwanted), fromPasted, pastedWeight)
	r.named, r.hasSubject = stagesIn(own), slices.ContainsFunc(own, isSubject)
	r.opening = openingOf(own)
	r.isPhase = q.Context != "" && strings.TrimSpace(q.Context) != strings.TrimSpace(q.Text)
	if !r.isPhase {
		// A lone request counts as implement when nothing else can be told, so only its opening confirms its stage.
		r.stage = setOf(q.Stage) & stageOf(r.opening)
		return r
	}
	prose, _ = splitFences(strings.Replace(q.Context, q.Text, "\n", 1))
	prose, _ = splitUnwanted(prose)
	others := reader.Read(prose)
	if strings.Contains(q.Context, q.Text) {
		// In "implement the design", the design is another phase's work.
		r.named &^= stagesIn(others)
	}
	r.stage = setOf(q.Stage)
	r.add(slices.DeleteFunc(others, func(w words.Word) bool { return stageOf(w) != 0 }), fromContext, contextWeight)
	stage := clue{word: words.Word{Text: string(q.Stage)}, origin: fromStage, weight: 1}
	for i, term := range words.OfStage(q.Stage) {
		stage.forms = append(stage.forms, form{key: keyOf(term), weight: max(1-float64(i), commonWeight)})
	}
	r.clues = append(r.clues, stage)
	return r
}

// openingOf finds "tests" in "add tests for billing", and nothing in "fix the typo in the tests"
// or in "I'm building a shop", which only sets the scene.
func openingOf(found []words.Word) words.Word {
	for i, word := range found {
		switch {
		case isSubject(word):
			return words.Word{}
		case stageOf(word) == 0, i > 0 && (isCode(word) || word.Term == "build"): // past the first word these are nouns
		case strings.HasSuffix(word.Text, "ing"), strings.HasSuffix(word.Text, "ed"):
			return words.Word{}
		default:
			return word
		}
	}
	return words.Word{}
}

// maxClues bounds the work for a very long request, whose start says what it is about.
const maxClues = 1000

func (r *request) add(found []words.Word, from origin, weight float64) {
	for i, word := range found {
		if len(r.clues) >= maxClues {
			return
		}
		if term := keyOf(word.Term); r.first(term, from) {
			c := clue{word: word, origin: from, weight: weight, forms: []form{{key: term, weight: 1}}}
			if word.Kind != words.Topic && word.Kind != words.Language {
				c.weight *= commonWeight
			}
			for _, variant := range slices.Concat(word.Also, words.Related(word.Term)) {
				if variant != word.Term {
					c.forms = append(c.forms, form{key: keyOf(variant), weight: variantWeight})
				}
			}
			r.clues = append(r.clues, c)
			if word.Kind == words.Language {
				r.languages = append(r.languages, word.Term)
			}
		}
		if i > 0 && word.Follows && from != fromContext {
			if pair := keyOf(found[i-1].Term).pair(word.Term); r.first(pair, from) {
				r.clues = append(r.clues, clue{origin: from, pair: true, weight: weight * pairWeight, forms: []form{{key: pair, weight: 1}}})
			}
		}
	}
}

func (r *request) first(term key, from origin) bool {
	_, seen := r.seen[term]
	if !seen {
		r.seen[term] = from
	}
	return !seen
}

// share is the part of some space-parted terms that the request's own prose has.
func (r *request) share(terms string) float64 {
	var has, all float64
	for term := range strings.FieldsSeq(terms) {
		all++
		if from, ok := r.seen[keyOf(term)]; ok && from == fromText {
			has++
		}
	}
	return has / max(all, 1)
}

func splitFences(text string) (prose, fenced string) {
	var parts [2][]string
	for i, part := range strings.Split(text, "```") {
		parts[i%2] = append(parts[i%2], part)
	}
	return strings.Join(parts[0], "\n"), strings.Join(parts[1], "\n")
}

// refusals open a clause that says what not to do. Later in a clause, as in "the tests don't pass", they tell a symptom.
var refusals = []string{"don't ", "don’t ", "dont ", "do not ", "no need ", "不要", "不用", "不必", "不需要", "先不", "先別", "先别", "無需", "无需"}

// splitUnwanted parts a text from its clauses such as "don't deploy".
func splitUnwanted(text string) (wanted, unwanted string) {
	var kept, refused strings.Builder
	for text != "" {
		end := len(text)
		if at := strings.IndexAny(text, ",.;:!?\n，。；：！？"); at >= 0 {
			_, size := utf8.DecodeRuneInString(text[at:])
			end = at + size
		}
		clause := strings.ToLower(strings.TrimSpace(text[:end]))
		for _, lead := range []string{"and ", "but ", "please ", "但", "請", "请"} {
			clause = strings.TrimPrefix(clause, lead)
		}
		if slices.ContainsFunc(refusals, func(refusal string) bool { return strings.HasPrefix(clause, refusal) }) {
			refused.WriteString("\n" + text[:end])
		} else {
			kept.WriteString(text[:end])
		}
		text = text[end:]
	}
	return kept.String(), refused.String()
}
