package memory

import (
	"slices"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/profile"
)

// topic is what a rule can know about a request without its words: a tag, or some domains.
type topic struct {
	// labels are sorted and parted by spaces, so that a topic can be a map's key.
	labels string
	isTag  bool
	// family is set if any one of the domains is enough.
	family *family
}

// family is domains that people take for one subject, so that a habit's evidence may be spread over them.
type family struct {
	domains string
	// ownRuns is how many runs of its own a domain needs to join a habit. It is
	// higher where one domain is much wider than another, as database is than migration.
	ownRuns int
}

var families = []*family{
	{"android ios mobile", 1},
	{"billing currency payments", 1},
	{"bookings datetime", 1},
	{"cloud infra", 1},
	{"compliance privacy", 1},
	{"dependencies upgrades", 1},
	{"import-export reports spreadsheets", 1},
	{"incident logging monitoring", 1},
	{"pdf printing", 1},
	{"queues scheduling", 1},
	{"analytics reports visualization", 2},
	{"api graphql grpc webhooks", 2},
	{"auth permissions", 2},
	{"changelog deployment release", 2},
	{"containers kubernetes", 2},
	{"cryptography secrets security", 2},
	{"css forms frontend react", 2},
	{"database migration", 2},
	{"e2e-testing flaky-tests testing", 2},
	{"ecommerce shipping", 2},
	{"email notifications", 2},
	{"games graphics", 2},
	{"images media", 2},
	{"llm machine-learning", 2},
	{"memory performance", 2},
}

// unions lists the topics of two or more of a family's domains that a request has.
func (f *family) unions(domains []string) []topic {
	members := strings.Fields(f.domains)
	if !overlap(members, domains) {
		return nil
	}
	subsets := [][]string{nil}
	for _, member := range members {
		for _, subset := range subsets {
			subsets = append(subsets, append(slices.Clip(subset), member))
		}
	}
	var topics []topic
	for _, subset := range subsets {
		if len(subset) > 1 && overlap(subset, domains) {
			topics = append(topics, topic{labels: strings.Join(subset, " "), family: f})
		}
	}
	return topics
}

func topicsOf(sh *shape) []topic {
	var topics []topic
	for i, domain := range sh.Domains {
		topics = append(topics, topic{labels: domain})
		for _, other := range sh.Domains[:i] {
			topics = append(topics, topic{labels: min(domain, other) + " " + max(domain, other)})
		}
	}
	for _, f := range families {
		topics = append(topics, f.unions(sh.Domains)...)
	}
	for _, tag := range sh.Tags {
		topics = append(topics, topic{labels: tag, isTag: true})
	}
	return topics
}

func byTopic(runs []*sample) map[topic][]*sample {
	members := map[topic][]*sample{}
	for _, run := range runs {
		for _, t := range run.topics {
			members[t] = append(members[t], run)
		}
	}
	return members
}

func (t topic) names() []string { return strings.Fields(t.labels) }

// relatives are the other domains of the close families that hold the whole topic.
func (t topic) relatives() []string {
	names := t.names()
	if t.isTag || t.family == nil && len(names) > 1 {
		return nil
	}
	var relatives []string
	for _, f := range families {
		members := strings.Fields(f.domains)
		others := keep(members, func(member string) bool { return !slices.Contains(names, member) })
		if f.ownRuns == 1 && len(others)+len(names) == len(members) {
			relatives = append(relatives, others...)
		}
	}
	return relatives
}

// name reads well in a rule's ID.
func (t topic) name() string {
	switch {
	case t.isTag:
		return "tag-" + t.labels
	case t.family != nil:
		return strings.Join(t.names(), "-or-")
	}
	return strings.Join(t.names(), "-")
}

// narrowness is higher for a topic that fewer requests have. A tag comes after a domain, since callers give tags unevenly.
func (t topic) narrowness() int {
	switch {
	case t.isTag:
		return 0
	case t.family != nil:
		return -len(t.names())
	}
	return len(t.names())
}

func (t topic) conditions() profile.Conditions {
	match := profile.Conditions{Keywords: []string{}, Domains: []string{}, Tags: []string{}}
	switch names := t.names(); {
	case t.isTag:
		match.Tags = names
	case t.family != nil || len(names) == 1:
		match.Domains = names
	default:
		match.AllDomains = names
	}
	return match
}
