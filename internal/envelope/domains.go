package envelope

import (
	"slices"

	"github.com/signalbox-mcp/signalbox/internal/envelope/phrase"
)

const maxDomains = 8

// isHint reports whether a domain's word has other meanings too, as "image" and "job" do.
func isHint(m phrase.Match) bool { return len(m.Options) > 0 }

// rankDomains puts the most mentioned domain first, and among equals the earliest. A hint counts as
// half a mention. One alone is enough only if it is not faint and no domain has a whole mention.
func rankDomains(mentions []phrase.Match) []string {
	var domains []string
	halves, faint, most := map[string]int{}, map[string]bool{}, 0
	for _, m := range mentions {
		if m.Name == "none" {
			continue
		}
		if halves[m.Name] == 0 {
			domains, faint[m.Name] = append(domains, m.Name), slices.Contains(m.Options, "faint")
		}
		if halves[m.Name] += 2; isHint(m) {
			halves[m.Name]--
		}
		most = max(most, halves[m.Name])
	}
	domains = slices.DeleteFunc(domains, func(domain string) bool { return halves[domain] == 1 && (faint[domain] || most > 1) })
	slices.SortStableFunc(domains, func(a, b string) int { return halves[b] - halves[a] })
	return domains[:min(len(domains), maxDomains)]
}

// IsDomain reports whether an ID is one of the vocabulary's, and so says nothing of its own about a user.
func IsDomain(id string) bool { return loadVocabulary().domains.Has(id) }
