package web

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

type fixture struct {
	*testing.T
	dir  datadir.Dir
	door *Door
}

func setup(t *testing.T) fixture {
	dir := datadir.Dir(t.TempDir())
	echo := func(string) (http.Handler, error) {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "private ", r.URL.EscapedPath()) }), nil
	}
	door, err := Open(dir, slog.New(slog.DiscardHandler), func() {}, map[string]Page{"page": echo})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(door.Close)
	return fixture{t, dir, door}
}

func (f fixture) link() string {
	link, err := Link(f.dir, f.door.Address, "page/a%2Fb")
	if err != nil {
		f.Fatal(err)
	}
	return link
}

func newBrowser() *http.Client {
	jar, _ := cookiejar.New(nil)
	return &http.Client{Jar: jar}
}

// fetch takes headers as names and values in turn.
func (f fixture) fetch(browser *http.Client, method, address string, headers ...string) (status int, body string) {
	request, err := http.NewRequestWithContext(f.Context(), method, address, nil)
	if err != nil {
		f.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := browser.Do(request)
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

func TestALinkWorksOnce(t *testing.T) {
	f := setup(t)
	link := f.link()
	if status, body := f.fetch(newBrowser(), "GET", link); body != "private /a%2Fb" {
		t.Errorf("first use: %d %s", status, body)
	}
	if status, body := f.fetch(newBrowser(), "GET", link); status != http.StatusUnauthorized || strings.Contains(body, f.door.root) {
		t.Errorf("second use: %d %s", status, body)
	}
}

func TestALinkExpires(t *testing.T) {
	f := setup(t)
	link := f.link()
	_, ticket, _ := strings.Cut(link, "=")
	if err := os.Chtimes(ticketPath(f.dir, ticket), time.Time{}, time.Now().Add(-ticketLife)); err != nil {
		t.Fatal(err)
	}
	if status, _ := f.fetch(newBrowser(), "GET", link); status != http.StatusUnauthorized {
		t.Errorf("status %d", status)
	}
}

func TestWhoGetsIn(t *testing.T) {
	f := setup(t)
	origin := "http://" + f.door.Address
	page := origin + f.door.root + "/page/"
	cookie := cookieName + "=" + f.door.session
	for _, c := range []struct {
		name, method, address string
		headers               []string
		want                  int
	}{
		{"the page's own request", "POST", page, []string{"Cookie", cookie, "Origin", origin, "Sec-Fetch-Site", "same-origin"}, 200},
		{"a link followed from elsewhere", "GET", page, []string{"Cookie", cookie, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}, 200},
		{"a cookie planted by another port comes first", "GET", page, []string{"Cookie", cookieName + "=x; " + cookie}, 200},
		{"no cookie", "GET", page, nil, 401},
		{"a wrong cookie", "GET", page, []string{"Cookie", cookieName + "=x"}, 401},
		{"the cookie without the path", "GET", origin + "/page/", []string{"Cookie", cookie}, 401},
		{"an unknown ticket", "GET", origin + "/enter?ticket=../state.json", nil, 401},
		{"a foreign Host", "GET", page, []string{"Cookie", cookie, "Host", "example.test"}, 403},
		{"a ticket under a foreign Host", "GET", f.link(), []string{"Host", "example.test"}, 403},
		{"a foreign origin", "GET", page, []string{"Cookie", cookie, "Origin", "http://example.test"}, 403},
		{"a sandboxed origin", "POST", page, []string{"Cookie", cookie, "Origin", "null"}, 403},
		{"another port's script tag", "GET", page, []string{"Cookie", cookie, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}, 403},
		{"another port's form", "POST", page, []string{"Cookie", cookie, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "document"}, 403},
	} {
		if status, body := f.fetch(http.DefaultClient, c.method, c.address, c.headers...); status != c.want || strings.Contains(body, "private") != (c.want == 200) {
			t.Errorf("%s: %d %s", c.name, status, body)
		}
	}
}

func TestTheCookieIsNotSentToOtherPorts(t *testing.T) {
	f := setup(t)
	browser := newBrowser()
	f.fetch(browser, "GET", f.link())
	if cookies := browser.Jar.Cookies(&url.URL{Scheme: "http", Host: "127.0.0.1:1", Path: "/page/"}); len(cookies) > 0 {
		t.Errorf("another port would get %v", cookies)
	}
}
