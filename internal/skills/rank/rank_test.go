package rank

import (
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

func indexOf(documents ...Document) Index {
	b := NewBuilder(Index{})
	for _, d := range documents {
		b.Add(NewReader().Read(d))
	}
	return b.Index()
}

func TestDescribe(t *testing.T) {
	purpose, exclusions := describe("Tunes Postgres, but not for MySQL, Redis or SQLite (use others). For backups, use vault instead. Reads plans.")
	if got := strings.Join(strings.Fields(purpose), " "); got != "Tunes Postgres, but Reads plans." {
		t.Errorf("the purpose is %q", got)
	}
	if got := strings.Fields(strings.Join(exclusions, " | ")); !slices.Equal(got, strings.Fields("MySQL | Redis | SQLite")) {
		t.Errorf("the exclusions are %q", got)
	}
}

func TestProfiles(t *testing.T) {
	for _, c := range []struct {
		name, description string
		stages            StageSet
		general           bool
	}{
		{"code-review", "Reviews code.", setOf(models.Review), true},
		{"coder", "Writes code.", setOf(models.Implement), true},
		{"apis", "Design and implement APIs.", setOf(models.Design) | setOf(models.Implement), false},
		{"smith", "Implements features from a design.", setOf(models.Implement), true},
		{"canvas-design", "Creates visual art as posters and prints.", setOf(models.Design), false},
		{"hardening", "Hardens code against attacks.", 0, false},
		{"traces", "Guides developers through traces.", 0, false},
	} {
		if got := indexOf(Document{Name: c.name, Description: c.description}).Profiles[0]; got.Stages != c.stages || got.General != c.general {
			t.Errorf("%s: got %+v, want stages %b and general %t", c.name, got, c.stages, c.general)
		}
	}
}

func TestCountsStopAtTheirLimit(t *testing.T) {
	many := strings.Repeat("kafka\n", 2*maxBodyWords)
	got := postings(indexOf(Document{}, Document{Description: many, Body: many}).Postings).of(keyOf("kafka")).in(1)
	if got&^docBits&(1<<32-1) != inLead|inDescription|inBody {
		t.Errorf("the posting is %b", got)
	}
}

func FuzzRank(f *testing.F) {
	f.Add("a-tester", "Tests a. Not for b (use c).", "# When to use\n```\nx\n```\n**When NOT to use:** y", "test a ```b```", "verify")
	f.Fuzz(func(t *testing.T, name, description, body, text, stage string) {
		pool := NewPool([]Index{indexOf(Document{name, description, body}, Document{"other", body, description})}, []Member{{0, 0}, {0, 1}})
		plain := Query{Text: text}
		for _, q := range []Query{plain, {Text: text, Stage: models.Stage(stage), Context: body + text}} {
			ranked := pool.Rank(q, 3)
			if slices.ContainsFunc(ranked, func(m Match) bool { return !(m.Score > 0) }) {
				t.Errorf("a score is not positive: %+v", ranked)
			}
			if primary, _, _ := pool.Choose(q); (primary != nil) != (len(ranked) > 0 && ranked[0].Fits) || primary != nil && primary.Member != ranked[0].Member {
				t.Errorf("chose %+v from %+v", primary, ranked)
			}
		}
	})
}
