package rank

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/skills/words"
	"github.com/signalbox-mcp/signalbox/models"
)

// Profile is what ranking knows of a document besides its terms.
type Profile struct {
	DescriptionWords, BodyWords int
	// Stages holds the stages that the skill is plainly for. Most skills have none.
	Stages StageSet
	// General is true of a skill for software work at large, with no subject of its own.
	General bool
	// Languages holds the programming languages in the name and lead, parted by spaces.
	Languages string
	// Exclusions holds a line of terms for each thing that the skill is not for.
	Exclusions string
}

// StageSet has one bit for each of models.Stages.
type StageSet int

func setOf(stage models.Stage) StageSet {
	if i := slices.Index(models.Stages, stage); i >= 0 {
		return 1 << i
	}
	return 0
}

func stageOf(word words.Word) StageSet { return setOf(words.StageOf(word.Term)) }

func profileOf(purpose string, name, description []words.Word) Profile {
	lead := description[:min(len(description), leadWords)]
	var languages []string
	for _, word := range slices.Concat(name, lead) {
		if word.Kind == words.Language {
			languages = append(languages, word.Term)
		}
	}
	p := Profile{
		DescriptionWords: len(description), Stages: stagesIn(name) | leadStages(purpose, lead), General: isGeneral(name, description),
		Languages: strings.Join(languages, " "),
	}
	if p.Stages == 0 && (slices.ContainsFunc(name, isCode) || p.General && slices.ContainsFunc(lead[:min(len(lead), leadWords/2)], isCode)) {
		p.Stages = setOf(models.Implement)
	}
	return p
}

// leadStages reads the stage that a description starts with and those listed with it,
// so that "Design and implement" has two and "Implements a design" has one.
func leadStages(text string, lead []words.Word) StageSet {
	start := slices.IndexFunc(lead[:min(len(lead), leadWords/2)], func(w words.Word) bool {
		// In "Guides developers through", they are the audience.
		return stageOf(w) != 0 && !isCode(w) && !strings.HasSuffix(w.Text, "ers")
	})
	if start < 0 {
		return 0
	}
	end := start + 1
	listedNext := func(joint string) bool { return strings.Contains(text, lead[end-1].Text+joint+lead[end].Text) }
	for end < len(lead) && stageOf(lead[end]) != 0 && slices.ContainsFunc(listJoints, listedNext) {
		end++
	}
	return stagesIn(lead[start:end])
}

var listJoints = []string{" and ", " or ", ", ", ", and ", ", or ", "/", "、", "和", "或", "与", "與", "并", "並"}

// stagesIn is the stages that words name. It passes over "code", which is mostly the object, as in "code review".
func stagesIn(found []words.Word) StageSet {
	var stages StageSet
	for _, word := range found {
		if !isCode(word) {
			stages |= stageOf(word)
		}
	}
	return stages
}

func isCode(word words.Word) bool { return word.Term == "code" }

// isSubject is true of a word that says what work is about, and not what kind of work it is.
func isSubject(word words.Word) bool { return word.Kind >= words.Fragment && stageOf(word) == 0 }

// isGeneral is true when the description repeats no subject of the name, and the name and lead speak more of the craft than of subjects.
func isGeneral(name, description []words.Word) bool {
	balance := 0
	for _, word := range name {
		if isSubject(word) {
			balance -= 2
		} else if word.Kind != words.Everyday {
			balance += 2
		}
	}
	for i, word := range description {
		switch {
		case isSubject(word) && slices.ContainsFunc(name, func(w words.Word) bool { return w.Term == word.Term }):
			return false
		case i >= leadWords || word.Kind == words.Everyday:
		case isSubject(word):
			// Any word that the vocabulary lacks counts as a subject, so one in the lead weighs half.
			balance--
		default:
			balance += 2
		}
	}
	return balance > 0
}

// distinctive keeps of each exclusion the most telling terms that the name and description do not also claim.
func (r *Reader) distinctive(exclusions []string) string {
	var lines []string
	for _, exclusion := range exclusions {
		found := slices.DeleteFunc(r.words.Read(exclusion), func(w words.Word) bool {
			return w.Kind == words.Everyday || r.uses[keyOf(w.Term)]&inHead != 0
		})
		var terms []string
		hasSubject := slices.ContainsFunc(found, isSubject)
		for _, word := range found {
			if word.Kind != words.Craft || !hasSubject {
				terms = append(terms, word.Term)
			}
		}
		if len(terms) > 0 {
			lines = append(lines, strings.Join(terms, " "))
		}
	}
	return strings.Join(lines, "\n")
}
