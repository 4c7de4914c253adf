package skills

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

// prose draws words as a language does: a few very often, and most seldom.
func prose(zipf *rand.Zipf, count int) string {
	var text strings.Builder
	for i := range count {
		for n := zipf.Uint64() + 26*26; n > 0; n /= 26 {
			text.WriteByte(byte('a' + n%26))
		}
		text.WriteString([]string{" ", " ", " ", ", ", " ", " ", " ", "\n"}[i%8])
	}
	return text.String()
}

func BenchmarkLibrary(b *testing.B) {
	for _, size := range []int{5, 1000, 10000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 10, 50000)
			site, cacheDir := models.Site{Host: models.Claude, Home: tempDir(b), Workspace: tempDir(b)}, tempDir(b)
			for i := range size {
				name := fmt.Sprint("s", i)
				write(b, site.Home, files{".claude/skills/" + name + "/SKILL.md": skillText(name, oneLine(prose(zipf, 40))) + prose(zipf, 1000)})
			}
			library := NewLibrary(cacheDir, nil)
			c := settled(b, func() (*Catalog, error) { return library.Catalog(site) })
			q := Query{Text: prose(zipf, 24)}
			catalog := func(library func() *Library) func(*testing.B) {
				return func(b *testing.B) {
					for b.Loop() {
						_, err := library().Catalog(site)
						must(b, err)
					}
				}
			}
			b.Run("rank", func(b *testing.B) {
				for b.Loop() {
					c.Rank(q, 3)
				}
			})
			b.Run("unchanged", catalog(func() *Library { return library }))
			b.Run("from-disk", catalog(func() *Library { return NewLibrary(cacheDir, nil) }))
			b.Run("first-index", catalog(func() *Library { return NewLibrary("", nil) }))
		})
	}
}
