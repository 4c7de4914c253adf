// Package rank scores skills for a request and decides which of them fit it. It does no I/O.
package rank

import (
	"encoding/binary"
	"slices"
	"sort"
)

// Revision names the way that documents become an Index. Raise it whenever that changes, so that stored ones are made again.
const Revision = 3

// Index is the terms of up to 65,536 documents, in a form that is searched as it was stored.
type Index struct {
	Profiles []Profile
	// Postings is a sorted array of little-endian postings.
	Postings []byte
}

// A posting says how one document uses one term. From the top: the term's key (32 bits),
// the document (16), in the name (1), in the lead (1), count in the description (4), half-counts in the body (10).
type posting uint64

const (
	postingBytes = 8

	inName        posting = 1 << 15
	inLead        posting = 1 << 14
	inDescription posting = 15 << 10
	inBody        posting = 1<<10 - 1
	inHead                = inName | inDescription
	docBits       posting = 0xffff << 16
)

func (p posting) doc() int { return int(p & docBits >> 16) }

func (p posting) withDoc(doc int) posting { return p&^docBits | posting(doc)<<16 }

// count adds n to one of the counters, which stops at its largest value.
func (p posting) count(counter, n posting) posting {
	return p&^counter | min(counter, p&counter+n*(counter&-counter))
}

// key is a term's FNV-1a hash. The rare collision costs one stray match.
type key uint32

func keyOf(term string) key { return key(2166136261).then(term) }

func (k key) then(text string) key {
	for i := range len(text) {
		k = (k ^ key(text[i])) * 16777619
	}
	return k
}

// pair is the key of a term with the one that follows it.
func (k key) pair(next string) key { return k.then(" ").then(next) }

// postings is a stretch of an Index's Postings.
type postings []byte

func (p postings) len() int { return len(p) / postingBytes }

func (p postings) at(i int) posting { return posting(binary.LittleEndian.Uint64(p[i*postingBytes:])) }

func (p postings) search(least posting) int {
	return sort.Search(p.len(), func(i int) bool { return p.at(i) >= least })
}

// of narrows p to one term.
func (p postings) of(term key) postings {
	p = p[p.search(posting(term)<<32)*postingBytes:]
	return p[:p.search(posting(term)<<32|(1<<32-1))*postingBytes]
}

// in is a document's posting among those of one term, or 0.
func (p postings) in(doc int) posting {
	if i := sort.Search(p.len(), func(i int) bool { return p.at(i).doc() >= doc }); i < p.len() && p.at(i).doc() == doc {
		return p.at(i)
	}
	return 0
}

// Builder makes an Index from new documents and from those of an earlier one.
type Builder struct {
	earlier Index
	// moved lists the new places of each earlier document.
	moved    [][]int
	profiles []Profile
	added    [][]posting
}

// NewBuilder starts an index that may keep documents of earlier.
func NewBuilder(earlier Index) *Builder {
	return &Builder{earlier: earlier, moved: make([][]int, len(earlier.Profiles))}
}

// Keep adds a document of the earlier index without reading it again.
func (b *Builder) Keep(doc int) {
	b.moved[doc] = append(b.moved[doc], len(b.profiles))
	b.profiles = append(b.profiles, b.earlier.Profiles[doc])
}

// Add adds a new document, whose terms it takes over.
func (b *Builder) Add(d Terms) {
	for i, use := range d.postings {
		d.postings[i] = use.withDoc(len(b.profiles))
	}
	b.added = append(b.added, d.postings)
	b.profiles = append(b.profiles, d.profile)
}

// Index finishes the index.
func (b *Builder) Index() Index {
	kept := make([]posting, 0, postings(b.earlier.Postings).len())
	for i, earlier := 0, postings(b.earlier.Postings); i < earlier.len(); i++ {
		for _, doc := range b.moved[earlier.at(i).doc()] {
			kept = append(kept, earlier.at(i).withDoc(doc))
		}
	}
	// Sorting the two apart is quick, since what is kept is nearly always still in order.
	slices.Sort(kept)
	added := sortByKey(slices.Concat(b.added...))
	out := make([]byte, 0, (len(kept)+len(added))*postingBytes)
	for len(kept)+len(added) > 0 {
		next := &kept
		if len(kept) == 0 || len(added) > 0 && added[0] < kept[0] {
			next = &added
		}
		out = binary.LittleEndian.AppendUint64(out, uint64((*next)[0]))
		*next = (*next)[1:]
	}
	return Index{Profiles: b.profiles, Postings: out}
}

// sortByKey orders postings that are already in the order of their documents. For the
// millions of a large folder, this radix sort takes a fraction of the time of slices.Sort.
func sortByKey(from []posting) []posting {
	const digitBits, digitMask = 11, 1<<11 - 1
	to := make([]posting, len(from))
	for shift := 32; shift < 64; shift += digitBits {
		var starts [digitMask + 2]int
		for _, p := range from {
			starts[p>>shift&digitMask+1]++
		}
		for digit := range digitMask {
			starts[digit+1] += starts[digit]
		}
		for _, p := range from {
			start := &starts[p>>shift&digitMask]
			to[*start] = p
			*start++
		}
		from, to = to, from
	}
	return from
}
