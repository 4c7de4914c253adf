package skills

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	keptCatalogs = 16
	keptShelves  = 64
)

// Library hands out catalogs, and makes one again only when a file behind it has changed.
// It is safe for concurrent use.
type Library struct {
	cache     cache
	extraDirs []string
	// systemRoot comes before the folders that an administrator fills. Only tests set it.
	systemRoot string
	catalogs   *lru.Cache[view, *Catalog]
	shelves    *lru.Cache[area, *shelf]
	// building keeps callers that see the same change from all indexing it.
	building sync.Mutex
}

// view names a catalog: a site's, or that of one folder.
type view struct {
	site   models.Site
	folder string
}

// NewLibrary returns a library that keeps its indexes in cacheDir, unless that is empty,
// and that searches extraDirs after the host's own folders.
func NewLibrary(cacheDir string, extraDirs []string) *Library {
	// These fail only for a size below 1.
	catalogs, _ := lru.New[view, *Catalog](keptCatalogs)
	shelves, _ := lru.New[area, *shelf](keptShelves)
	return &Library{cache: cache(cacheDir), extraDirs: extraDirs, catalogs: catalogs, shelves: shelves}
}

// Catalog is the skills that the site's host loads now, or that any host does if it has none.
func (l *Library) Catalog(site models.Site) (*Catalog, error) {
	return l.catalog(view{site: site}, func(d *discovery) {
		d.findHosts()
		for _, dir := range l.extraDirs {
			d.findExtra(dir)
		}
	})
}

// Folder is the skills in and below one folder.
func (l *Library) Folder(dir string) (*Catalog, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(abs + string(filepath.Separator))
	}
	if err != nil {
		return nil, models.Refuse(models.InvalidArguments, "cannot read the skills folder %s: %v", dir, cause(err)).
			Try("Name a folder whose subfolders each hold a %s.", skillFileName)
	}
	return l.catalog(view{folder: abs}, func(d *discovery) { d.add(root{area: area{abs, true}}) })
}

func (l *Library) catalog(v view, find func(*discovery)) (*Catalog, error) {
	if c, ok := l.catalogs.Get(v); ok && c.holds() {
		return c, nil
	}
	l.building.Lock()
	defer l.building.Unlock()
	d := &discovery{site: v.site, systemRoot: l.systemRoot}
	find(d)
	shelves := make([]*shelf, len(d.roots))
	for i, r := range d.roots {
		var err error
		if shelves[i], err = l.shelf(r.area); err != nil {
			return nil, err
		}
	}
	c, err := assemble(d, shelves)
	if err == nil {
		l.catalogs.Add(v, c)
	}
	return c, err
}

func (l *Library) shelf(a area) (*shelf, error) {
	s, ok := l.shelves.Get(a)
	if !ok {
		s = l.cache.load(a)
	}
	if s == nil || !s.watch.holds() {
		var err error
		if s, err = a.shelve(cmp.Or(s, &shelf{})); err != nil {
			return nil, err
		}
		l.cache.save(a, s)
	}
	l.shelves.Add(a, s)
	return s, nil
}
