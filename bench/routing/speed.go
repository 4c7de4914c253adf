package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/skills"
	"github.com/signalbox-mcp/signalbox/models"
)

// rounds is the number of samples behind a command's median.
const rounds = 21

// timings are those of one number of installed skills.
type timings struct{ firstIndex, rank, route, version time.Duration }

func (b *bench) speed() error {
	if b.binary == "" {
		b.binary = filepath.Join(b.scratch, "signalbox.exe") // Windows needs the ending, and no other system minds it.
		if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", b.binary, "github.com/signalbox-mcp/signalbox/cmd/signalbox").CombinedOutput(); err != nil {
			return fmt.Errorf("building signalbox: %w: %s", err, out)
		}
	}
	usual, err := b.timeWith(1000)
	if err != nil {
		return err
	}
	most, err := b.timeWith(10000)
	if err != nil {
		return err
	}
	b.row(fmt.Sprintf("first index on %d cores, 1,000 skills", runtime.NumCPU()), usual.firstIndex.Round(time.Millisecond))
	b.row(fmt.Sprintf("first index on %d cores, 10,000 skills", runtime.NumCPU()), most.firstIndex.Round(time.Millisecond))
	b.judge("one ranking, 1,000 skills", usual.rank.Round(time.Microsecond), "at most 2ms", usual.rank <= 2*time.Millisecond)
	b.within("one ranking, 10,000 skills against 1,000", ratio{most.rank, usual.rank}, 12)
	b.within("route against version, 1,000 skills", ratio{usual.route, usual.version}, 3)
	b.within("route, 10,000 skills against 1,000", ratio{most.route, usual.route}, 12)
	return nil
}

type ratio struct{ time, base time.Duration }

func (r ratio) String() string {
	return fmt.Sprintf("%.1f times (%v, %v)", float64(r.time)/float64(r.base), r.time.Round(10*time.Microsecond), r.base.Round(10*time.Microsecond))
}

func (b *bench) within(name string, r ratio, times int64) {
	b.judge(name, r, fmt.Sprintf("at most %d times", times), int64(r.time) <= times*int64(r.base))
}

// timeWith installs skills in a new home, and gives medians over the data's queries.
func (b *bench) timeWith(count int) (t timings, err error) {
	home := filepath.Join(b.scratch, fmt.Sprint("home", count))
	if err := b.install(count, filepath.Join(home, ".claude", "skills")); err != nil {
		return t, err
	}
	run := func(args ...string) time.Duration {
		cmd := exec.Command(b.binary, args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "USERPROFILE=" + home, "SIGNALBOX_DATA_DIR=" + filepath.Join(home, "data")}
		start := time.Now()
		if out, failure := cmd.CombinedOutput(); failure != nil {
			err = fmt.Errorf("signalbox %s: %w: %s", args[0], failure, out)
		}
		return time.Since(start)
	}
	t.firstIndex = run("route", "--", b.queries[0])
	var ranks, routes, versions []time.Duration
	for i := range rounds {
		routes, versions = append(routes, run("route", "--", b.queries[i*len(b.queries)/rounds])), append(versions, run("version"))
	}
	if err != nil {
		return t, err
	}
	catalog, err := b.router.Catalog(models.Site{Host: models.Claude, Home: home, Workspace: home})
	if err != nil {
		return t, err
	}
	if found := len(catalog.Skills()); found != count {
		return t, fmt.Errorf("%d of %d installed skills were found", found, count)
	}
	for _, query := range b.queries {
		start := time.Now()
		catalog.Rank(skills.Query{Text: query}, 3)
		ranks = append(ranks, time.Since(start))
	}
	t.rank, t.route, t.version = median(ranks), median(routes), median(versions)
	return t, os.RemoveAll(home)
}

var nameLine = regexp.MustCompile(`(?m)^name:.*$`)

// install copies the data's skills, over and over, under names of their own.
func (b *bench) install(count int, dir string) error {
	files, _ := fs.Glob(os.DirFS(b.data), "skills/*/skills/*/SKILL.md")
	if len(files) == 0 {
		return fmt.Errorf("%s has no skills/*/skills/*/SKILL.md", b.data)
	}
	for i := range count {
		file := filepath.Join(b.data, files[i%len(files)])
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		name := fmt.Sprint(filepath.Base(filepath.Dir(file)), "-", i)
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name, "SKILL.md"), nameLine.ReplaceAllLiteral(text, []byte("name: "+name)), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}
