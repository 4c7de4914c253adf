package engine

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/api"
	uiconfig "github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
)

// UI is Temporal's web UI for an endpoint, to be served under base with that prefix stripped.
// It is put together from the UI server's parts, since the whole would open an unguarded port of its own.
// Its connection decrypts and encrypts payloads, so the browser never needs the key.
func UI(endpoint cluster.Endpoint, base string) (http.Handler, error) {
	settings, err := uiconfig.NewConfigProviderWithRefresh(&uiconfig.Config{
		DefaultNamespace:      endpoint.Namespace,
		DisableNewsFetch:      true,
		BatchActionsDisabled:  endpoint.Embedded,
		StartWorkflowDisabled: true,
		WorkflowResetDisabled: true, // it would reopen a phase that has ended
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}
	index, err := indexPage(assets, base)
	if err != nil {
		return nil, err
	}
	conn, err := endpoint.Conn()
	if err != nil {
		return nil, err
	}
	router := echo.New()
	router.Logger.SetOutput(io.Discard)
	router.GET("/api/v1/settings", api.GetSettings(settings))
	router.GET("/api/v1/ui-extensions", api.GetUIExtensions(settings, nil))
	router.GET("/api/v1"+api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	router.Any("/api/v1/*", api.TemporalAPIHandler(settings, nil, conn))
	route.SetRenderRoute(router, "/")
	files := echo.WrapHandler(cached(http.FileServerFS(assets)))
	router.GET("/_app/*", files)
	router.GET("/favicon.ico", files)
	router.GET("/*", echo.WrapHandler(index))
	return router, nil
}

func cached(files http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "private, max-age=86400")
		files.ServeHTTP(w, r)
	})
}

// indexPage moves the UI to base. That changes its one inline script, so the content policy is written anew,
// and stricter: the page loads nothing from, and sends nothing to, any other origin.
func indexPage(assets fs.FS, base string) (http.Handler, error) {
	original, err := fs.ReadFile(assets, "index.html")
	if err != nil {
		return nil, err
	}
	page := regexp.MustCompile(`<meta http-equiv="content-security-policy"[^>]*>`).
		ReplaceAllLiteralString(string(original), `<link rel="icon" href="`+base+`/favicon.ico">`)
	page = strings.NewReplacer(`base: ""`, `base: "`+base+`"`, `"/_app/`, `"`+base+`/_app/`, "</body>", boardLink(base)+"</body>").Replace(page)
	_, script, _ := strings.Cut(page, "<script>")
	script, _, _ = strings.Cut(script, "</script>")
	hash := sha256.Sum256([]byte(script))
	policy := fmt.Sprintf("default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; script-src 'strict-dynamic' 'sha256-%s'; object-src 'none'; base-uri 'none'",
		base64.StdEncoding.EncodeToString(hash[:]))
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, page)
	}), nil
}

// boardLink leads to the board, which is served beside base. Its rel keeps the UI's own router from taking the click.
func boardLink(base string) string {
	const style = "position:fixed;right:320px;top:8px;z-index:45;padding:4px 14px;border:1px solid #6b7280;border-radius:16px;" +
		"background:#23272e;color:#fff;font:500 13px/20px Inter,system-ui,sans-serif"
	return `<a id="signalbox-board" rel="external" href="` + base + `/../board/" style="` + style + `">Signalbox board</a>`
}
