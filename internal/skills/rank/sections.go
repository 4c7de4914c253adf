package rank

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Document is a skill's text.
type Document struct{ Name, Description, Body string }

type patterns struct{ clauseEnd, exclusion, exclusionEnd, listItem, referral *regexp.Regexp }

var loadPatterns = sync.OnceValue(func() patterns {
	return patterns{
		clauseEnd: regexp.MustCompile(`[.!?;]["')]?\s+|[。；！？]`),
		// An exclusion runs from these words to the end of its clause.
		exclusion: regexp.MustCompile(`(?i)\b(?:(?:do not|don['’]t|never|not to|should not|must not) (?:be )?(?:use|trigger|invoke|activate|apply|load)\w*` +
			`|not (?:intended |meant |suitable |designed )?for\b|does(?: not|n['’]t) (?:cover|handle|apply|support)\b|skip (?:for|when|if)\b|except (?:for|when)\b|out of scope)` +
			`|^(?:excludes?|do not|does not|don['’]t|avoid for)\b|不[适適]用|不[适適]合|不用[于於]|不要用|勿用|不[负負][责責]|不[处處]理|不包[括含]|不涉及`),
		exclusionEnd: regexp.MustCompile(`(?i)[(（→—]|->| - |\b(?:use|see|prefer|unless|instead|even)\b|[请請改]用`),
		listItem:     regexp.MustCompile(`(?i)[,，、或]|\b(?:or|nor)\b`),
		// A referral sends a whole clause's subject to another skill.
		referral: regexp.MustCompile(`(?i)^for .*\b(?:use|see|prefer)\b|\b(?:use|see|prefer) .*\binstead(?:[^ ]|$)|(?:→|->) *(?:see|use)\b|改用`),
	}
})

// describe parts a description into what the skill is for and the things that it is not for.
func describe(description string) (purpose string, exclusions []string) {
	p := loadPatterns()
	var kept []string
	for _, clause := range p.clauseEnd.Split(description, -1) {
		if at := p.exclusion.FindStringIndex(clause); at != nil {
			excluded := clause[at[1]:]
			if end := p.exclusionEnd.FindStringIndex(excluded); end != nil {
				excluded = excluded[:end[0]]
			}
			exclusions = append(exclusions, p.listItem.Split(excluded, -1)...)
			clause = clause[:at[0]]
		} else if p.referral.MatchString(clause) {
			continue
		}
		kept = append(kept, clause)
	}
	return strings.Join(kept, "\n"), exclusions
}

// section is the part that a passage of a skill's body plays.
type section int

const (
	plain section = iota
	cue           // a heading, or the passage on when to use the skill
	avoid         // the passage on when not to
)

// bodyLines yields the lines of a Markdown body, without those that say when not to use the skill.
func bodyLines(body string) iter.Seq2[string, section] {
	return func(yield func(string, section) bool) {
		under, fenced := plain, false
		for line := range strings.Lines(body) {
			line = strings.TrimSpace(line)
			fenced = fenced != strings.HasPrefix(line, "```")
			part := under
			switch {
			case fenced:
			case strings.HasPrefix(line, "#"):
				under = sectionUnder(line)
				part = max(cue, under)
			case strings.HasPrefix(line, "**"):
				if label, _, _ := strings.Cut(line[2:], "**"); sectionUnder(label) == avoid {
					part = avoid
					if under == cue {
						under = avoid
					}
				}
			}
			if line != "" && part != avoid && !yield(line, part) {
				return
			}
		}
	}
}

func sectionUnder(heading string) section {
	heading = strings.ToLower(heading)
	mentions := func(phrase string) bool { return strings.Contains(heading, phrase) }
	switch {
	case slices.ContainsFunc(avoidHeadings, mentions):
		return avoid
	case slices.ContainsFunc(useHeadings, mentions):
		return cue
	}
	return plain
}

var (
	avoidHeadings = []string{"not to use", "do not use", "don't use", "not for", "out of scope", "non-goals", "不使用", "不适用", "不適用"}
	useHeadings   = []string{"when to use", "when to apply", "use when", "use cases", "trigger", "何时使用", "何時使用", "适用", "適用", "使用场景", "使用時機"}
)
