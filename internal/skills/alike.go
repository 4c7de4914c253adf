package skills

import (
	"cmp"
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/skills/words"
)

const (
	// alikeShare is the share of two descriptions' words that both must have.
	alikeShare = 0.7
	// maxComparisons for each word keeps the work in step with the number of skills.
	maxComparisons = 50
)

// Alike warns of each skill whose description is so like an earlier one's that no request can tell them apart.
func (c *Catalog) Alike() []Diagnostic {
	vocabularies, uses := c.vocabularies()
	var found diagnostics
	holders := make([][]int, len(uses))
	for i, terms := range vocabularies {
		// Two alike descriptions must share one of their rarest words, so only those are looked up.
		rarest := slices.SortedStableFunc(slices.Values(terms), func(a, b int) int { return cmp.Compare(uses[a], uses[b]) })
		rarest = rarest[:min(len(terms), int(float64(len(terms))*(1-alikeShare))+1)]
		twin, best := -1, 0.0
		for _, term := range rarest {
			for _, other := range holders[term] {
				if share := sharedPart(terms, vocabularies[other]); share >= alikeShare && share > best {
					twin, best = other, share
				}
			}
			if len(holders[term]) < maxComparisons {
				holders[term] = append(holders[term], i)
			}
		}
		if twin >= 0 {
			skill := c.skills[c.selectable[i]]
			found.add(Warning, skill.Path, "%s is too alike to %s to tell apart: their descriptions share %.0f%% of their words; say what each is not for",
				skill.Name, c.skills[c.selectable[twin]].Name, 100*best)
		}
	}
	return found
}

// vocabularies numbers the telling words of the descriptions. It gives each selectable skill's, sorted, and how many use each.
func (c *Catalog) vocabularies() (vocabularies [][]int, uses []int) {
	reader, numbers := words.NewReader(), map[string]int{}
	for _, i := range c.selectable {
		var terms []int
		for _, word := range reader.Read(c.skills[i].Description) {
			if word.Kind == words.Everyday {
				continue
			}
			if _, ok := numbers[word.Term]; !ok {
				numbers[word.Term], uses = len(uses), append(uses, 0)
			}
			terms = append(terms, numbers[word.Term])
		}
		slices.Sort(terms)
		terms = slices.Compact(terms)
		for _, term := range terms {
			uses[term]++
		}
		vocabularies = append(vocabularies, terms)
	}
	return vocabularies, uses
}

// sharedPart is the size of two sorted sets' intersection over that of their union.
func sharedPart(a, b []int) float64 {
	shared := 0
	for _, term := range a {
		if _, ok := slices.BinarySearch(b, term); ok {
			shared++
		}
	}
	return float64(shared) / float64(len(a)+len(b)-shared)
}
