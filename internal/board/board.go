// Package board shows runs, goals and open decisions as web pages. It trusts every request, so it belongs behind web.Door.
package board

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/models"
)

//go:embed assets templates
var files embed.FS

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// pollHeader carries the tag of the page that the browser shows already.
const pollHeader = "If-None-Match"

const (
	// settleTime is how long after an event further writes may carry the same time.
	settleTime = 2 * time.Second
	// redrawEvery catches what changes with no event: ages, the checkout, a run that was forgotten.
	redrawEvery = 15 * time.Second
)

type board struct {
	service   *router.Service
	log       *slog.Logger
	templates *template.Template
	memory    surveyor
	ended     *lru.Cache[router.RunSummary, router.RunOutline]
}

// New serves the board. Its own links are relative; workflows is the address of the Temporal UI's list of workflows.
func New(service *router.Service, log *slog.Logger, workflows string) (http.Handler, error) {
	templates, err := template.New("").Funcs(words(workflows)).ParseFS(files, "templates/*.html")
	if err != nil {
		return nil, err
	}
	ended, _ := lru.New[router.RunSummary, router.RunOutline](keptOutlines)
	b := &board{service: service, log: log, templates: templates, ended: ended}
	b.memory.look = b.proposals
	mux := http.NewServeMux()
	mux.Handle("GET /assets/{file}", http.FileServerFS(files))
	for path, load := range map[string]loader{"/{$}": b.runs, "/run": b.run, "/inbox": b.inbox} {
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) { b.show(w, r, load, nil) })
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) { b.decide(w, r, load) })
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		mux.ServeHTTP(w, r)
	}), nil
}

// RunsOf is the address, within the board, of a checkout's runs. With no root it is that of all runs.
func RunsOf(root string) string { return address("", "workspace", root) }

// address joins a page and pairs of name and value. Empty values are left out.
func address(page string, pairs ...string) string {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(page+"?"+query.Encode(), "?")
}

// page is what a template is given. A loader sets the field of its own kind.
type page struct {
	Template, Title string
	// Workspace is the checkout that the Runs tab leads to.
	Workspace string
	Inbox     inbox
	// Tag names the state that is shown, and LastEvent when any run last changed.
	Tag       string
	LastEvent int64
	// Decided and Refusal answer a decision. Problem takes the place of a page that could not be loaded.
	Decided          string
	Refusal, Problem *models.Refusal

	Runs *runList
	Run  *runView
}

type loader func(*http.Request, *page) error

// show renders a page, or answers a poll that nothing has changed.
func (b *board) show(w http.ResponseWriter, r *http.Request, load loader, refusal *models.Refusal) {
	query, now := r.URL.Query(), time.Now()
	p := &page{Workspace: query.Get("workspace"), Decided: decisionWords[query.Get("decided")], Refusal: refusal}
	last, err := b.service.LastEvent(r.Context())
	if now.Sub(last).Abs() > settleTime {
		now = now.Truncate(redrawEvery)
	}
	p.Inbox.Memory, p.LastEvent = b.memory.recent(), last.UnixMilli()
	p.Tag = fmt.Sprintf(`"%d-%d-%s"`, p.LastEvent, now.UnixMilli(), p.Inbox.Memory.digest)
	if err == nil && r.Header.Get(pollHeader) == p.Tag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	if err == nil {
		p.Inbox.Waits, err = b.service.PlacedWaits(r.Context())
	}
	if err == nil {
		err = load(r, p)
	}
	if r.Context().Err() != nil {
		return
	}
	if err != nil {
		p.Template, p.Title, p.Problem = "problem", "Not available", b.explain(err)
		refusal = p.Problem
	}
	var out bytes.Buffer
	if err := b.templates.ExecuteTemplate(&out, "page", p); err != nil {
		http.Error(w, b.explain(err).Message, http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("ETag", p.Tag)
	w.WriteHeader(statusOf(refusal))
	// Escaping leaves the characters with which text could reorder itself or its surroundings.
	_, _ = io.WriteString(w, terminal.Safe(strings.ReplaceAll(out.String(), "\r", "")))
}

// explain is an error as a person is shown it.
func (b *board) explain(err error) *models.Refusal {
	if refusal, ok := errors.AsType[*models.Refusal](err); ok || err == nil {
		return refusal
	}
	b.log.Error("board", "error", err)
	return models.Refuse(models.InternalError, "%s", err)
}

func statusOf(refusal *models.Refusal) int {
	if refusal == nil {
		return http.StatusOK
	}
	switch refusal.Code {
	case models.InvalidArguments:
		return http.StatusBadRequest
	case models.CapabilityUnavailable:
		return http.StatusNotFound
	case models.InternalError, models.EngineUnavailable:
		return http.StatusInternalServerError
	default:
		return http.StatusConflict
	}
}
