package skills

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/signalbox-mcp/signalbox/models"
)

var workshop = map[string]string{
	"api-designer":   "Designs REST APIs, with resources, endpoints, status codes and versioning.",
	"careful-coder":  "Implements features in production code, in small steps that follow the project's conventions.",
	"test-writer":    "Writes unit and integration tests that verify behaviour and cover edge cases.",
	"code-review":    "Reviews a diff for correctness, readability and security.",
	"logo-designer":  "Designs logos and brand marks.",
	"terraform-test": "Tests Terraform modules against a sandbox account.",
	"postgres":       "Postgres schemas, indexes and slow queries. Not for MySQL or SQLite.",
	"pdf":            "Fills, merges and splits PDF files.",
	"release-notes":  "Writes release notes from merged pull requests.",
	"debugging":      "Finds the root cause of a crash or a failing build.",
}

func pool(t *testing.T, only ...string) *Catalog {
	t.Helper()
	chosen := maps.Clone(workshop)
	maps.DeleteFunc(chosen, func(name, _ string) bool { return len(only) > 0 && !slices.Contains(only, name) })
	return open(t, write(t, tempDir(t), described(chosen)))
}

func primary(c *Catalog, q Query) string {
	if choice := c.Choose(q); choice.Primary != nil {
		return choice.Primary.Skill.Name
	}
	return ""
}

func candidateNames(candidates []Candidate) []string {
	var found []string
	for _, candidate := range candidates {
		found = append(found, candidate.Skill.Name)
	}
	return found
}

// The right skill wins alone and among the rest, and without it nothing does.
func TestChooseInPoolsOfEverySize(t *testing.T) {
	const orders = "Design the orders API, implement it, then verify it"
	const chinese = "先設計訂單 API，再實作，最後測試"
	const named = "Design the orders API, implement the orders API, then test the orders API"
	for _, c := range []struct {
		query Query
		want  string
	}{
		{Query{Text: "Design the orders API", Stage: models.Design, Context: orders}, "api-designer"},
		{Query{Text: "implement it", Stage: models.Implement, Context: orders}, "careful-coder"},
		{Query{Text: "verify it", Stage: models.Verify, Context: orders}, "test-writer"},
		{Query{Text: "先設計訂單 API", Stage: models.Design, Context: chinese}, "api-designer"},
		{Query{Text: "再實作", Stage: models.Implement, Context: chinese}, "careful-coder"},
		{Query{Text: "最後測試", Stage: models.Verify, Context: chinese}, "test-writer"},
		{Query{Text: "implement the orders API", Stage: models.Implement, Context: named}, "careful-coder"},
		{Query{Text: "test the orders API", Stage: models.Verify, Context: named}, "test-writer"},
		{Query{Text: "implement the design", Stage: models.Implement, Context: "Design the orders API, then implement the design"}, "careful-coder"},
		{Query{Text: "design it", Stage: models.Design, Context: "Clarify what the billing API must do, then design it"}, "api-designer"},
		{Query{Text: "have it reviewed", Stage: models.Review, Context: "Add a retry to the mailer and have it reviewed"}, "code-review"},
		{Query{Text: "write the release notes", Stage: models.Document, Context: "Fix the login, then write the release notes"}, "release-notes"},
		{Query{Text: "Implement the orders API", Stage: models.Implement}, "careful-coder"},
		{Query{Text: "Add tests for the payment retry logic in the billing worker"}, "test-writer"},
		{Query{Text: "Merge these three PDFs into one", Stage: models.Implement}, "pdf"},
		{Query{Text: "Don't touch the slow Postgres queries or indexes. Merge the PDFs"}, "pdf"},
		{Query{Text: "This Postgres query is slow"}, "postgres"},
		{Query{Text: "Why does the importer crash? Find the root cause", Stage: models.Implement}, "debugging"},
		{Query{Text: "幫我寫單元測試"}, "test-writer"},
		{Query{Text: "帮我审查这段代码"}, "code-review"},
	} {
		t.Run(c.query.Text, func(t *testing.T) {
			equal(t, "alone", primary(pool(t, c.want), c.query), c.want)
			equal(t, "among all", primary(pool(t), c.query), c.want)
			others := slices.DeleteFunc(slices.Collect(maps.Keys(workshop)), func(name string) bool { return name == c.want })
			equal(t, "without it", primary(pool(t, others...), c.query), "")
		})
	}
}

func TestPhasesFindSkillsHoweverTheyAreWorded(t *testing.T) {
	const whole = "Design the orders API, implement it, then verify it"
	for _, wording := range [][3][2]string{
		{{"api-design", "Use when designing or changing an HTTP API."}, {"coder", "Write clean, working code."}, {"testing", "Write tests."}},
		{{"contracts", "Design API contracts and OpenAPI schemas."}, {"backend-dev", "Write backend code for services and endpoints."}, {"qa", "Verify finished work: run smoke tests and linters."}},
		{{"architect", "Plans a system's architecture before any code is written."}, {"api-implementer", "Implement API handlers from a design."}, {"api-tester", "Verify an API with contract tests."}},
		{{"api-designer", "Design REST APIs before implementation and testing."}, {"feature-builder", "Builds features from an agreed design."}, {"test-author", "Add tests that verify an implementation."}},
		{{"jiekou", "設計 API 介面與資料格式。"}, {"shizuo", "實作功能，撰寫程式碼。"}, {"ceshi", "撰寫單元測試與整合測試。"}},
	} {
		installed := map[string]string{"logo-designer": workshop["logo-designer"], "terraform-test": workshop["terraform-test"], "site-builder": "Builds marketing sites in Webflow."}
		for _, skill := range wording {
			installed[skill[0]] = skill[1]
		}
		c := open(t, write(t, tempDir(t), described(installed)))
		for i, q := range []Query{{Text: "Design the orders API", Stage: models.Design}, {Text: "implement it", Stage: models.Implement}, {Text: "verify it", Stage: models.Verify}} {
			q.Context = whole
			equal(t, q.Text, primary(c, q), wording[i][0])
			equal(t, "support beside "+wording[i][0], candidateNames(c.Choose(q).Support), nil)
		}
	}
}

func TestNothingFits(t *testing.T) {
	crowd := maps.Clone(workshop)
	for i := range 300 {
		crowd[fmt.Sprint("widget-", i)] = fmt.Sprintf("Fixes and updates the files of widget%d.", i)
	}
	catalogs := []*Catalog{pool(t), open(t, write(t, tempDir(t), described(crowd)))}
	for name := range workshop {
		catalogs = append(catalogs, pool(t, name))
	}
	for _, text := range []string{
		"fix a typo", "fix the typo in the test code", "修正錯字", "rename this variable", "What is the capital of Peru?",
		"bump the copyright year", "speed up this slow MySQL query", "", "???",
	} {
		for _, c := range catalogs {
			for _, q := range []Query{{Text: text}, {Text: text, Stage: models.Implement}, {Text: text, Stage: models.Implement, Context: text}} {
				if got := primary(c, q); got != "" {
					t.Errorf("%+v chose %s among %d skills", q, got, len(c.Skills()))
				}
			}
		}
	}
}

func TestSupportCoversOnlyWhatThePrimaryLeavesOut(t *testing.T) {
	c := pool(t)
	const whole = "Add a Postgres index for orders, then verify it"
	choice := c.Choose(Query{Text: "verify it", Stage: models.Verify, Context: whole})
	equal(t, "a phase's skills", candidateNames(append([]Candidate{*choice.Primary}, choice.Support...)), []string{"test-writer", "postgres"})

	choice = c.Choose(Query{Text: "write unit tests for the mailer", Stage: models.Verify, Context: "Add a Postgres index, then write unit tests for the mailer"})
	equal(t, "support for another phase's subject", candidateNames(choice.Support), nil)

	choice = c.Choose(Query{Text: "Design a REST API for invoices"})
	equal(t, "companions of a clear winner", candidateNames(slices.Concat(choice.Support, choice.Alternatives)), nil)
	equal(t, "words", slices.Sorted(slices.Values(choice.Primary.Words)), []string{"API", "Design", "REST"})

	choice = c.Choose(Query{Text: "Design an API", Stage: models.Design, Context: "Design an API, then ship it"})
	equal(t, "words when the stage repeats one", len(choice.Primary.Words), 2)
}

func TestCloseRunnersUpAreAlternatives(t *testing.T) {
	c := open(t, write(t, tempDir(t), described(map[string]string{
		"chart-one": "Draws bar charts from CSV files.", "chart-two": "Draws bar charts from CSV tables.", "pdf": workshop["pdf"],
	})))
	choice := c.Choose(Query{Text: "draw a bar chart of this CSV"})
	equal(t, "primary", choice.Primary.Skill.Name, "chart-one")
	equal(t, "alternatives", candidateNames(choice.Alternatives), []string{"chart-two"})
	equal(t, "support", candidateNames(choice.Support), nil)
}

func TestGeneralSkillForAnotherLanguageIsPassedOver(t *testing.T) {
	c := open(t, write(t, tempDir(t), described(map[string]string{"python-coder": "Implements features in idiomatic Python."})))
	phase := func(whole string) Query { return Query{Text: "implement it", Stage: models.Implement, Context: whole} }
	equal(t, "no language named", primary(c, phase("Design a rate limiter, then implement it")), "python-coder")
	equal(t, "another named", primary(c, phase("Design a rate limiter in Rust, then implement it")), "")
}

func TestExclusionsSendARequestElsewhere(t *testing.T) {
	for _, clause := range []string{
		"Not for spreadsheets.", "Do NOT use for spreadsheets or slides.", "DO NOT USE FOR: slides, spreadsheets (use tables instead).",
		"Don't use this skill when the file is a spreadsheet.", "Does not handle spreadsheets.", "不適用於試算表。",
	} {
		c := open(t, write(t, tempDir(t), described(map[string]string{"converter": "Converts and exports office documents. " + clause})))
		equal(t, clause+" on a spreadsheet", primary(c, Query{Text: "convert and export this office spreadsheet"}), "")
		equal(t, clause+" on a letter", primary(c, Query{Text: "convert and export this office letter"}), "converter")
	}
}

func TestBodyDecidesBetweenLikeDescriptions(t *testing.T) {
	c := open(t, write(t, tempDir(t), files{
		"a/SKILL.md": skillText("a", "Tunes services.") + "Measure first.\n\n## When NOT to use\n\nKafka consumer lag, Kafka partitions.\n",
		"b/SKILL.md": skillText("b", "Tunes services.") + "## When to use\n\nKafka consumer lag.\n",
	}))
	equal(t, "ranking", candidateNames(c.Rank(Query{Text: "Kafka consumer lag"}, 3)), []string{"b"})
}

func TestPastedCodeCountsForLessThanTheRequest(t *testing.T) {
	ranked := pool(t).Rank(Query{Text: "Review this diff\n```\npostgres.Index(schema, queries)\n```"}, 1)
	equal(t, "ranking", candidateNames(ranked), []string{"code-review"})
}

func TestManualOnlySkillsAreOrderedButNeverRanked(t *testing.T) {
	dir := write(t, tempDir(t), described(workshop))
	c := open(t, write(t, dir, files{
		"pdf/SKILL.md":       skillText("pdf", workshop["pdf"], "disable-model-invocation: Yes"),
		"signalbox/SKILL.md": skillText("signalbox", "Plans work on PDF files."),
	}))
	q := Query{Text: "split a PDF"}
	equal(t, "ranking", candidateNames(c.Rank(q, 10)), nil)
	locked := []string{"skill:missing", "skill:signalbox", "skill:postgres", "skill:code-review", "skill:PDF"}
	equal(t, "order", c.Order(q, locked), []string{"skill:PDF", "skill:postgres", "skill:code-review", "skill:missing", "skill:signalbox"})

	q = Query{Text: "verify it", Stage: models.Verify, Context: "Design the orders API, then verify it"}
	equal(t, "order in a phase", c.Order(q, []string{"api-designer", "test-writer"}), []string{"test-writer", "api-designer"})
}

func TestAlike(t *testing.T) {
	twins := maps.Clone(workshop)
	twins["pdf-tools"] = "Fill, merge or split a PDF file."
	found := open(t, write(t, tempDir(t), described(twins))).Alike()
	equal(t, "count", len(found), 1)
	wantDiagnostic(t, found, Warning, "pdf-tools is too alike to pdf")
}
