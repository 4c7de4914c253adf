// Package web is the daemon's one HTTP port, and lets in only the browser of the user who owns the data directory.
//
// A one-time link gives that browser a cookie. Browsers send a cookie to every port of a host, another
// user's included, so the cookie is tied to a secret path under which all pages live.
package web

import (
	"crypto/rand"
	"crypto/subtle"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const cookieName = "signalbox"

// Page is a handler behind the door, made on its first request. It is served at root + "/" + its name,
// and sees paths without that prefix. Every link that it writes must start with root.
type Page func(root string) (http.Handler, error)

// Door is the listening port.
type Door struct {
	// Address is its host and port.
	Address string

	dir     datadir.Dir
	root    string
	session string
	pages   map[string]func() (http.Handler, error)
	used    func()
	server  *http.Server
}

// Open serves pages by name on a free loopback port. used is called for each request that is let in.
func Open(dir datadir.Dir, log *slog.Logger, used func(), pages map[string]Page) (*Door, error) {
	if err := os.RemoveAll(ticketFolder(dir)); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	d := &Door{
		Address: listener.Addr().String(),
		dir:     dir,
		root:    "/" + strings.ToLower(rand.Text()),
		session: rand.Text(),
		pages:   map[string]func() (http.Handler, error){},
		used:    used,
	}
	for name, page := range pages {
		d.pages[name] = sync.OnceValues(func() (http.Handler, error) { return page(d.root) })
	}
	d.server = &http.Server{
		Handler:                      http.MaxBytesHandler(http.HandlerFunc(d.serve), models.MaxRequestBytes),
		ReadHeaderTimeout:            10 * time.Second,
		IdleTimeout:                  time.Minute,
		DisableGeneralOptionsHandler: true,
		ErrorLog:                     slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	go d.server.Serve(listener) //nolint:errcheck // it ends only through Close
	return d, nil
}

// Close ends every connection at once.
func (d *Door) Close() { d.server.Close() }

func (d *Door) serve(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Frame-Options", "SAMEORIGIN")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	switch {
	case r.Host != d.Address || fromElsewhere(r):
		http.Error(w, "Signalbox answers only its own pages.", http.StatusForbidden)
	case r.URL.Path == enterPath && r.Method == http.MethodGet:
		d.enter(w, r)
	case !d.admitted(r):
		http.Error(w, "Run `signalbox ui` for a link that lets this browser in.", http.StatusUnauthorized)
	default:
		d.used()
		d.servePage(w, r)
	}
}

// fromElsewhere reports whether another origin, such as another port of this host, made the request.
// Following a link is allowed: it changes nothing, and the other origin cannot read the answer.
func fromElsewhere(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return true
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return false
	}
	return r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Dest") != "document"
}

func (d *Door) enter(w http.ResponseWriter, r *http.Request) {
	target, ok := redeem(d.dir, r.URL.Query().Get(ticketParameter))
	if !ok {
		http.Error(w, "This link has been used or has expired. Run `signalbox ui` for a new one.", http.StatusUnauthorized)
		return
	}
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: d.session, Path: d.root + "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	w.Header().Set("Location", d.root+"/"+target)
	w.WriteHeader(http.StatusSeeOther)
}

func (d *Door) admitted(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(cookieName) {
		if subtle.ConstantTimeCompare([]byte(cookie.Value), []byte(d.session)) == 1 {
			return strings.HasPrefix(r.URL.Path, d.root+"/")
		}
	}
	return false
}

func (d *Door) servePage(w http.ResponseWriter, r *http.Request) {
	name, _, inside := strings.Cut(strings.TrimPrefix(r.URL.Path, d.root+"/"), "/")
	page, ok := d.pages[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if !inside {
		http.Redirect(w, r, d.root+"/"+name+"/", http.StatusSeeOther)
		return
	}
	handler, err := page()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	http.StripPrefix(d.root+"/"+name, handler).ServeHTTP(w, r)
}
