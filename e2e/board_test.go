package e2e

import (
	"fmt"
	"html"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// boardVisitor is a browser without scripts that has followed the link of signalbox ui --board.
type boardVisitor struct {
	t      testing.TB
	client *http.Client
	home   *url.URL
}

type boardPage struct {
	t      testing.TB
	status int
	header http.Header
	html   string
}

func (w *world) visitBoard() boardVisitor {
	w.t.Helper()
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	response, err := client.Get(strings.TrimSpace(w.cli("ui", "--board", "--print")))
	if err != nil {
		w.t.Fatal(err)
	}
	response.Body.Close()
	return boardVisitor{w.t, client, response.Request.URL}
}

// send asks for a page by its link from the board's first page.
func (v boardVisitor) send(method, link string, form url.Values, header http.Header) boardPage {
	v.t.Helper()
	target, err := v.home.Parse(link)
	if err != nil {
		v.t.Fatal(err)
	}
	request, _ := http.NewRequest(method, target.String(), strings.NewReader(form.Encode()))
	request.Header = header
	response, err := v.client.Do(request)
	if err != nil {
		v.t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return boardPage{v.t, response.StatusCode, response.Header, string(body)}
}

func (v boardVisitor) get(link string) boardPage {
	v.t.Helper()
	return v.send(http.MethodGet, link, nil, http.Header{})
}

func (v boardVisitor) poll(link string, shown boardPage) boardPage {
	v.t.Helper()
	return v.send(http.MethodGet, link, nil, http.Header{"If-None-Match": {shown.header.Get("ETag")}})
}

// settled is the first page, once a poll has found nothing new.
func (v boardVisitor) settled(w *world) (shown boardPage) {
	w.eventually("a poll to find nothing new", func() bool {
		shown = v.get("")
		return v.poll("", shown).status == http.StatusNotModified
	})
	return shown
}

func (v boardVisitor) decide(link string, form url.Values, action string) boardPage {
	v.t.Helper()
	form.Set("action", action)
	return v.send(http.MethodPost, link, form, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}})
}

var boardTags = regexp.MustCompile(`<[^>]*>`)

func (p boardPage) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(boardTags.ReplaceAllString(p.html, " "))), " ")
}

func (p boardPage) says(status int, words ...string) boardPage {
	p.t.Helper()
	if p.status != status {
		p.t.Fatalf("status %d, want %d: %s", p.status, status, p.text())
	}
	contains(p.t, p.text(), words...)
	return p
}

func (p boardPage) lacks(words ...string) boardPage {
	p.t.Helper()
	for _, word := range words {
		if strings.Contains(p.html, word) {
			p.t.Fatalf("%q is in\n%s", word, p.html)
		}
	}
	return p
}

// form is the hidden fields of the page's first form.
func (p boardPage) form() url.Values {
	first, _, _ := strings.Cut(p.html, "</form>")
	form := url.Values{}
	for _, field := range regexp.MustCompile(`type="hidden" name="(\w+)" value="([^"]*)"`).FindAllStringSubmatch(first, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	return form
}

func (r result) boardLink() string { return "run?id=" + url.QueryEscape(r.runID()) }

// planBoardGoal plans a goal of some waves, in which each item needs one or two of the waves just before.
func (a *agent) planBoardGoal(size, wave int) result {
	a.t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	items := make([]obj, size)
	for i := range items {
		needs := []string{}
		for range min(i/wave, 1+random.IntN(2)) {
			needs = append(needs, fmt.Sprint("t", (i/wave-1-len(needs)*random.IntN(2))*wave+(i+random.IntN(4))%wave))
		}
		items[i] = obj{"id": fmt.Sprint("t", i), "objective": fmt.Sprint("Port module ", i, " to the new client"), "depends_on": needs}
	}
	return a.call("plan_work", obj{"objective": "Port every module to the new client", "work_items": items})
}

// awaitConsent plans a single that waits for consent to use test-writer.
func (a *agent) awaitConsent(objective string) result {
	a.t.Helper()
	locked := a.call("plan_work", obj{"objective": objective, "explicit_skill_ids": []string{"go-coder"}, "explicit_semantics": "use"})
	a.call("propose_support_consent", locked.address(obj{"support_skill_ids": []string{"test-writer"}, "purpose": "It knows the fixtures"}))
	return locked
}

func TestTheBoardTellsARunsStory(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	board := w.visitBoard()
	board.get("").says(200, "shop", "No runs here yet")

	a := w.agent()
	implement := a.pass(a.plan(threePhases), obj{"notes": "Paged by cursor"})
	a.call("evaluate_gate", implement.gate(obj{"succeeded": false, "reported_outcome": "2 tests fail"}))
	board.get(implement.boardLink()).says(200, threePhases, "chosen by the analyzer: multiple distinct stages",
		"design Completed", "api-designer", "Built-in ranking matched", "design-done passed on the agent's word alone", "Paged by cursor",
		"implement In progress", "Routed 2 times, last after a failed gate", "the agent reported a failure", "2 tests fail", "verify Not entered")

	elsewhere := w.in(filepath.Join(filepath.Dir(w.workspace), "blog"))
	elsewhere.write("README.md", "")
	elsewhere.cli("plan", "Fix the footer")
	board.get("").says(200, threePhases, "In progress", "blog").lacks("Fix the footer")
	board.get("./").says(200, threePhases, "Fix the footer")

	w.cli("cancel", implement.runID())
	board.get("").says(200, "Ended", "Cancelled")
	board.get("run?id=nothing").says(404, `There is no run "nothing"`)
	board.get("?cursor=nonsense").says(400, "Cursor")
}

func TestTheBoardDrawsAGoal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, board := w.agent(), w.visitBoard()
	goal := a.call("plan_work", obj{"objective": "Launch the shop", "requested_work_mode": "managed-goal"})
	board.get(goal.boardLink()).says(200, "No work items yet")

	a.call("plan_work", obj{"workflow_run_id": goal.runID(), "work_items": []obj{
		{"id": "db", "objective": "Add the tables", "milestone": "beta"},
		{"id": "api & co", "objective": "Serve the orders\nwith paging", "depends_on": []string{"db"}, "milestone": "beta"},
		{"id": "web", "objective": "Show the orders", "depends_on": []string{"api & co", "db"}},
	}})
	api := a.pass(a.call("get_next_work", obj{"workflow_run_id": goal.runID(), "claimant": "one"}))
	page := board.get(goal.boardLink()+"&item=api+%26+co").says(200, "beta 1 of 2", "db: Add the tables (Completed)", "(In progress)", "web: Show the orders (Waiting)",
		"claimed by one", "Serve the orders with paging", "Needs db Add the tables", "Needed by web Show the orders")
	if lines := strings.Count(page.html, "data-from"); lines != 2 {
		t.Errorf("%d lines are drawn; the third is implied by the other two", lines)
	}
	contains(t, page.html, `id="k-pending" class="key" href="`+html.EscapeString(goal.boardLink()+"&item=web"))
	a.call("record_work_event", api.event("fail"))
	w.eventually("the goal to be blocked", func() bool { return strings.Contains(board.get(goal.boardLink()).text(), "Blocked: api & co failed") })
	board.get(goal.boardLink()+"&item=gone").says(200, "1 Failed").lacks("<aside")
}

func TestTheBoardDecides(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addUsualSkills()
	w.write(".signalbox/checks.yaml", "approvals: [implement]")
	a, board := w.agent(), w.visitBoard()
	board.get("inbox").says(200, "Nothing waits for you")

	plan := a.call("plan_work", obj{"objective": threePhases, "explicit_skill_ids": []string{"api-designer"}, "explicit_semantics": "use"})
	a.call("propose_support_consent", plan.address(obj{"support_skill_ids": []string{"go-coder"}, "purpose": "It knows the handlers"}))
	board.get("").says(200, "Inbox 1", "Needs you")
	consent := board.get("inbox").says(200, "go-coder", "It knows the handlers").form()
	board.get("inbox?action=approve&"+consent.Encode()).says(200, "Inbox 1")
	board.decide("inbox", consent, "perhaps").says(400, "Nothing was changed", "Inbox 1")
	board.decide("inbox", consent, "approve").says(200, "Approved.", "Nothing waits for you")
	board.decide("inbox", consent, "reject").says(409, "Nothing was changed", "already approved")
	w.json("status", plan.runID()).want("phases.0.consents.0.decided_via", "board", "phases.0.planned_skill_ids.1", "skill:go-coder")

	a.pass(plan)
	approval := board.get(plan.boardLink()).says(200, "go-coder: approved on the board", "Let the agent start phase implement").form()
	board.decide(plan.boardLink(), approval, "reject").says(200, "Rejected.", "Rejected on the board", "implement Failed")
}

func TestTheBoardReviewsWhatMemoryProposes(t *testing.T) {
	w := reviewingWorld(t)
	a, board := w.agent(), w.visitBoard()
	blog := w.in(filepath.Join(filepath.Dir(w.workspace), "blog"))
	blog.write("README.md", "")
	blog.cli("plan", "Fix the footer")
	a.correctToHouseStyle(migrationRequests, nil)
	stale := board.get("inbox").says(200, "Inbox 1", "all your workspaces", "requests about migration", "3 runs on 1 day", "3 remembered runs",
		`+ "primary_skill_id": "skill:house-style"`).form()

	a.correctToHouseStyle([]string{"Squash the old migrations"}, nil)
	fresh := board.decide("inbox", stale, "approve").says(409, "Nothing was changed", "not as it was previewed", "4 runs on 1 day").form()
	board.decide("inbox", fresh, "approve").says(200, "Approved.", "Nothing waits for you")
	a.plan("Split the big migration").want("route_source", "managed-personal-profile")

	a.call("rollback_profile_revision", obj{"source_revision_id": w.json("profile", "revisions").str("revisions.1.revision_id")})
	rollback := board.get("inbox").says(200, "Roll back", `- "primary_skill_id": "skill:house-style"`).form()
	board.decide("inbox", rollback, "reject").says(200, "Rejected.", "Nothing waits for you")
	a.plan("Split the big migration").want("route_source", "managed-personal-profile")

	// Only a person can change a profile of their own, and a checkout that is gone hides nothing.
	a.correctToHouseStyle(localeRequests, obj{"target_profile_class": "workspace-file"})
	if err := os.RemoveAll(blog.workspace); err != nil {
		t.Fatal(err)
	}
	own := board.get("inbox").says(200, "the profile in this checkout").lacks("may be missing").form()
	board.decide("inbox", own, "approve").says(200, "Approved.")
	a.plan("Add a Korean locale").want("route_source", "workspace-profile")

	w.write(w.dir().Path("memory", "memory.db"), strings.Repeat("damage", 1000))
	board.get("inbox").says(200, "may be missing", "damaged")
}

func TestTheBoardKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const markup = `<script>alert(1)</script><i x="'>`
	w := newWorld(t)
	w.write(".agents/skills/odd/SKILL.md", "---\nname: <i x=1>\ndescription: Translate invoices "+markup+"\n---\n")
	a, board := w.agent(), w.visitBoard()
	routed := a.plan("Translate the invoices " + markup).mentions("odd")
	goal := a.call("plan_work", obj{
		"objective": "Fix \u202e" + markup + "\r\nsoon", "explicit_skill_ids": []string{"ghost"}, "explicit_semantics": "use",
		"work_items": []obj{{"id": `<i x="'>`, "objective": markup, "milestone": markup, "write_scopes": []string{markup}}},
	})
	held := a.call("get_next_work", obj{"workflow_run_id": goal.runID(), "claimant": markup})
	a.call("evaluate_gate", held.gate(obj{"succeeded": false, "reported_outcome": markup, "notes": markup}))
	a.call("propose_support_consent", held.address(obj{"support_skill_ids": []string{"other"}, "purpose": markup}))
	for _, link := range []string{"", "inbox", routed.boardLink(), goal.boardLink() + "&item=" + url.QueryEscape(`<i x="'>`), "?workspace=" + url.QueryEscape(markup)} {
		page := board.get(link).says(200, `<i x="'>`).lacks("<script>", "<i ", "\u202e", "\r")
		contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self'; style-src 'self';")
	}
}

func TestTheBoardIsDrawnAgainOnlyAfterAChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a, board := w.agent(), w.visitBoard()
	plan := a.plan("Fix the typo")
	shown := board.settled(w)
	a.pass(plan)
	board.poll("", shown).says(200, "Completed")
}
