package web

import (
	"crypto/rand"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

const (
	enterPath       = "/enter"
	ticketParameter = "ticket"
	ticketLife      = 10 * time.Minute
)

func ticketFolder(dir datadir.Dir) string { return dir.Path("daemon", "tickets") }

// A ticket is a file that only the user can make. Its name is a hash, so no request chooses a path.
func ticketPath(dir datadir.Dir, ticket string) string {
	return filepath.Join(ticketFolder(dir), models.ShortHash(64, ticket))
}

// Link lets one browser through the door at address, once, and sends it to target: a page's name and a path in it.
func Link(dir datadir.Dir, address, target string) (string, error) {
	ticket := rand.Text()
	link := "http://" + address + enterPath + "?" + ticketParameter + "=" + ticket
	return link, datadir.WritePrivate(ticketPath(dir, ticket), []byte(target))
}

// Launcher writes a private page that forwards to link. A browser is opened on that,
// because other users can read a process's arguments.
func Launcher(dir datadir.Dir, link string) (path string, err error) {
	path = filepath.Join(ticketFolder(dir), "open.html")
	page := fmt.Sprintf(`<!doctype html><meta http-equiv="refresh" content="0;url=%[1]s"><title>Signalbox</title><a href="%[1]s">Open Signalbox</a>`, html.EscapeString(link))
	return path, datadir.WritePrivate(path, []byte(page))
}

func redeem(dir datadir.Dir, ticket string) (target string, ok bool) {
	path := ticketPath(dir, ticket)
	info, err := os.Stat(path)
	if err != nil {
		return "", false
	}
	data, err := os.ReadFile(path)
	// Of two racing requests, only one removes the file.
	return string(data), err == nil && os.Remove(path) == nil && time.Since(info.ModTime()) < ticketLife
}
