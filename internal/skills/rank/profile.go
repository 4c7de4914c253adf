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

func profileOf(name, description []words.Word) Profile {
	lead := description[:min(len(description), leadWords)]
	var languages []string
	for _, word := range slices.Concat(name, lead) {
		if word.Kind == words.Language {
			languages = append(languages, word.Term)
		}
	}
	return Profile{
		DescriptionWords: len(description), Stages: stagesOf(name, lead), General: isGeneral(name, description),
		Languages: strings.Join(languages, " "),
	}
}

// stagesOf reads the stages in a name and the first run of them in a lead,
// so that "Design and implement" has two and "Implements features from a design" has one.
func stagesOf(name, lead []words.Word) StageSet {
	// In "Guides developers through", they are the audience.
	lead = slices.DeleteFunc(slices.Clone(lead[:min(len(lead), leadWords/2)]), func(w words.Word) bool { return strings.HasSuffix(w.Text, "ers") })
	if start := slices.IndexFunc(lead, func(w words.Word) bool { return stageOf(w) != 0 }); start > 0 {
		lead = lead[start:]
	}
	if end := slices.IndexFunc(lead, func(w words.Word) bool { return stageOf(w) == 0 }); end >= 0 {
		lead = lead[:end]
	}
	found := slices.Concat(name, lead)
	if stages := stagesIn(found); stages != 0 || !slices.ContainsFunc(found, isCode) {
		return stages
	}
	return setOf(models.Implement)
}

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
		if !isSubject(word) && word.Kind != words.Everyday {
			balance++
		}
	}
	for i, word := range description {
		switch {
		case isSubject(word) && slices.ContainsFunc(name, func(w words.Word) bool { return w.Term == word.Term }):
			return false
		case i >= leadWords || word.Kind == words.Everyday:
		case isSubject(word):
			balance--
		default:
			balance++
		}
	}
	return balance > 0
}

// distinctive keeps of each exclusion the most telling terms that the name and description do not also claim.
func (b *Builder) distinctive(exclusions []string) string {
	var lines []string
	for _, exclusion := range exclusions {
		found := slices.DeleteFunc(b.reader.Read(exclusion), func(w words.Word) bool {
			return w.Kind == words.Everyday || b.uses[keyOf(w.Term)]&inHead != 0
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
