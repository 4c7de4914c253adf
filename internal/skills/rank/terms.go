package rank

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/skills/words"
)

const (
	// leadWords is the start of a description, where authors say what a skill is.
	leadWords = 10
	// maxBodyWords bounds the index. Few skills are this long, and their subject shows earlier.
	maxBodyWords = 4000
)

// Terms is a document as an index takes it.
type Terms struct {
	profile  Profile
	postings []posting
}

// Reader turns documents into terms. Use one for many documents, from one goroutine.
type Reader struct {
	words *words.Reader
	uses  map[key]posting
}

// NewReader returns a Reader.
func NewReader() *Reader { return &Reader{words.NewReader(), map[key]posting{}} }

// Read counts a document's terms.
func (r *Reader) Read(d Document) Terms {
	clear(r.uses)
	purpose, exclusions := describe(d.Description)
	name := slices.Clone(r.words.Read(d.Name))
	description := slices.Clone(r.words.Read(purpose))
	description = description[:min(len(description), maxBodyWords)]
	r.note(name, inName, 1)
	r.note(description, inDescription, 1)
	r.note(description[:min(len(description), leadWords)], inLead, 1)
	profile := profileOf(purpose, name, description)
	profile.Exclusions = r.distinctive(exclusions)
	for line, part := range bodyLines(d.Body) {
		found := r.words.Read(line)
		found = found[:min(len(found), maxBodyWords-profile.BodyWords)]
		r.note(found, inBody, [...]posting{plain: 2, cue: 3}[part])
		if profile.BodyWords += len(found); profile.BodyWords == maxBodyWords {
			break
		}
	}
	postings := make([]posting, 0, len(r.uses))
	for term, use := range r.uses {
		postings = append(postings, posting(term)<<32|use)
	}
	return Terms{profile, postings}
}

func (r *Reader) note(found []words.Word, counter, n posting) {
	add := func(term key) { r.uses[term] = r.uses[term].count(counter, n) }
	var previous key
	for i := range found {
		word := &found[i]
		term := keyOf(word.Term)
		add(term)
		for _, term := range word.Also {
			add(keyOf(term))
		}
		if word.Follows {
			add(previous.pair(word.Term))
		}
		previous = term
	}
}
