package skills

import (
	"encoding/binary"
	"hash/crc32"
)

// A stored shelf is a checksum of the rest, the length of the fields, the fields and the postings.
// JSON and gob take several times as long to read as the rest of a routing does.
const storedPrefixBytes = 8

func (s *shelf) encode() []byte {
	c := &codec{out: make([]byte, storedPrefixBytes)}
	s.fields(c)
	binary.LittleEndian.PutUint32(c.out[4:], uint32(len(c.out)-storedPrefixBytes))
	data := append(c.out, s.index.Postings...)
	binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
	return data
}

// decodeShelf returns nil for anything but a whole, undamaged shelf.
func decodeShelf(data []byte) *shelf {
	if len(data) < storedPrefixBytes || binary.LittleEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return nil
	}
	size, rest := binary.LittleEndian.Uint32(data[4:]), data[storedPrefixBytes:]
	if uint64(size) > uint64(len(rest)) {
		return nil
	}
	s, c := &shelf{}, &codec{in: string(rest[:size])}
	if s.fields(c); c.failed || len(s.entries) != len(s.index.Profiles) {
		return nil
	}
	s.index.Postings = rest[size:]
	return s
}

// fields writes the shelf's fields to c, or reads them from it.
func (s *shelf) fields(c *codec) {
	c.flags(&s.watch.unsettled)
	for i := range list(c, &s.watch.paths) {
		p := &s.watch.paths[i]
		c.texts(&p.path)
		numbers(c, &p.stamp.size, &p.stamp.modified, &p.stamp.changed, &p.stamp.inode)
	}
	for i := range list(c, &s.diagnostics) {
		d := &s.diagnostics[i]
		c.texts(&d.Path, &d.Message, (*string)(&d.Severity))
	}
	for i := range list(c, &s.entries) {
		e := &s.entries[i]
		c.texts(&e.path, &e.real, &e.name, &e.description, &e.digest, &e.warnings)
		c.flags(&e.linked, &e.hasAgents, &e.undescribed, &e.manualOnly, &e.explicitOnly)
		numbers(c, &e.bytes)
	}
	for i := range list(c, &s.index.Profiles) {
		p := &s.index.Profiles[i]
		c.texts(&p.Languages, &p.Exclusions)
		c.flags(&p.General)
		numbers(c, &p.DescriptionWords, &p.BodyWords, (*int)(&p.Stages))
	}
}

// A codec writes when it has out, and otherwise reads, so that one list of fields serves both ways.
type codec struct {
	out    []byte
	in     string
	failed bool
}

func (c *codec) take(size int) string {
	if size < 0 || size > len(c.in) {
		c.failed = true
		return ""
	}
	taken := c.in[:size]
	c.in = c.in[size:]
	return taken
}

func numbers[N int | int64](c *codec, values ...*N) {
	for _, value := range values {
		if c.out != nil {
			c.out = binary.AppendVarint(c.out, int64(*value))
			continue
		}
		n, size := binary.Varint([]byte(c.in[:min(len(c.in), binary.MaxVarintLen64)]))
		c.failed = c.failed || size <= 0
		c.take(size)
		*value = N(n)
	}
}

func (c *codec) texts(values ...*string) {
	for _, value := range values {
		size := len(*value)
		if numbers(c, &size); c.out != nil {
			c.out = append(c.out, *value...)
		} else {
			*value = c.take(size)
		}
	}
}

func (c *codec) flags(values ...*bool) {
	for _, value := range values {
		switch {
		case c.out == nil:
			*value = c.take(1) == "y"
		case *value:
			c.out = append(c.out, 'y')
		default:
			c.out = append(c.out, 'n')
		}
	}
}

// list handles a slice's length, and returns it.
func list[S ~[]E, E any](c *codec, items *S) int {
	size := len(*items)
	if numbers(c, &size); c.out == nil && size != 0 {
		if c.failed = c.failed || size < 0 || size > len(c.in); !c.failed {
			*items = make(S, size)
		}
	}
	return len(*items)
}
