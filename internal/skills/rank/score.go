package rank

import "math"

// Member places a document of an index in a pool.
type Member struct{ Index, Doc int }

// Pool is the documents that compete for a request. It is safe for concurrent use.
type Pool struct {
	indexes []Index
	members []Member
	// slots maps each index's documents to their place among the members, or to -1.
	slots [][]int32
	// scales make a word count for less in a longer text.
	scales []scale
}

type scale struct{ description, body float64 }

// The scoring is BM25 over the whole text, plus the same over the name and description alone.
const (
	saturation     = 3.0
	headSaturation = 0.8
	bodyLengthBias = 0.75
	headWeight     = 0.5
	nameWeight     = 0.5
	leadWeight     = 0.15
)

// NewPool ranks members, which must be distinct. Among equals the earlier wins.
func NewPool(indexes []Index, members []Member) *Pool {
	p := &Pool{indexes: indexes, members: members, slots: make([][]int32, len(indexes)), scales: make([]scale, len(members))}
	for i, index := range indexes {
		p.slots[i] = make([]int32, len(index.Profiles))
		for doc := range p.slots[i] {
			p.slots[i][doc] = -1
		}
	}
	var mean scale
	for slot, member := range members {
		p.slots[member.Index][member.Doc] = int32(slot)
		mean.description += float64(p.profile(slot).DescriptionWords+1) / float64(len(members))
		mean.body += float64(p.profile(slot).BodyWords+1) / float64(len(members))
	}
	for slot := range members {
		// A description counts as at least a short sentence, so that a one-word skill does not outshout the rest.
		description := max(float64(p.profile(slot).DescriptionWords+1)/mean.description, 0.3)
		body := 1 - bodyLengthBias + bodyLengthBias*float64(p.profile(slot).BodyWords+1)/mean.body
		p.scales[slot] = scale{1 / description, 1 / body}
	}
	return p
}

func (p *Pool) profile(slot int) *Profile {
	return &p.indexes[p.members[slot].Index].Profiles[p.members[slot].Doc]
}

// rarity is a term's inverse document frequency in whole texts, and in names and descriptions.
type rarity struct{ whole, head float64 }

// lookUp fills in where a form occurs and how rare it is.
func (p *Pool) lookUp(f *form) {
	var whole, head float64
	f.found = make([]postings, len(p.indexes))
	for i, index := range p.indexes {
		found := postings(index.Postings).of(f.key)
		f.found[i] = found
		for n := range found.len() {
			if use := found.at(n); p.slots[i][use.doc()] >= 0 {
				whole++
				if use&inHead != 0 {
					head++
				}
			}
		}
	}
	idf := func(n float64) float64 { return math.Log(1 + (float64(len(p.members))-n+0.5)/(n+0.5)) }
	f.rarity = rarity{idf(whole), idf(head)}
}

// worth is what one use of a form adds to a member's score, before the clue's weight.
func (p *Pool) worth(c *clue, f *form, use posting, slot int) float64 {
	name := float64(use & inName >> 15)
	description := float64(use&inDescription>>10) * p.scales[slot].description
	whole := name + description + float64(use&inBody)/2*p.scales[slot].body
	worth := f.rarity.whole * whole / (whole + saturation)
	if use&inHead != 0 && !c.pair {
		head := name*p.scales[slot].description + description
		worth += f.rarity.head * (headWeight*head/(head+headSaturation) + nameWeight*name + leadWeight*float64(use&inLead>>14))
	}
	return worth * f.weight
}

func (p *Pool) scores(r *request) []float64 {
	scores := make([]float64, len(p.members))
	// Each member's best form of the clue in hand.
	best := make([]struct {
		clue  int
		worth float64
	}, len(p.members))
	for at := range r.clues {
		c := &r.clues[at]
		for j := range c.forms {
			f := &c.forms[j]
			p.lookUp(f)
			for i, found := range f.found {
				for n := range found.len() {
					use := found.at(n)
					slot := int(p.slots[i][use.doc()])
					if slot < 0 {
						continue
					}
					so := &best[slot]
					if so.clue != at {
						so.clue, so.worth = at, 0
					}
					if worth := p.worth(c, f, use, slot); worth > so.worth {
						scores[slot] += c.weight * (worth - so.worth)
						so.worth = worth
					}
				}
			}
		}
	}
	return scores
}

// use is the form of a clue that counts for a member, with its posting and its worth. The posting is 0 if there is none.
func (p *Pool) use(c *clue, slot int) (best *form, use posting, worth float64) {
	member := p.members[slot]
	for i := range c.forms {
		f := &c.forms[i]
		if found := f.found[member.Index].in(member.Doc); found != 0 {
			if w := p.worth(c, f, found, slot); w > worth {
				best, use, worth = f, found, w
			}
		}
	}
	return best, use, worth
}
