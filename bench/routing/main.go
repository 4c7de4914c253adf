// Command routing measures the built-in router's accuracy and speed on labelled requests:
//
//	go run ./bench/routing [-confusions] [-speed=false] [-binary PATH] DATA_DIR
//
// DATA_DIR holds envelopes/*.jsonl, and skills/SOURCE/ with queries.jsonl and skills/.
// The command fails if a figure misses its target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/models"
)

type bench struct {
	data, scratch, binary string
	confusions, timed     bool
	// queries are those of all the skill sources.
	queries []string
	store   *evaluation.Store
	router  *routing.Router
	table   *tabwriter.Writer
	missed  []string
}

func main() {
	log.SetFlags(0)
	b := &bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	flag.BoolVar(&b.confusions, "confusions", false, "also list what went wrong, on standard error")
	flag.BoolVar(&b.timed, "speed", true, "also time ranking and the route command with 1,000 and 10,000 skills")
	flag.StringVar(&b.binary, "binary", "", "the absolute path of a signalbox binary to time (default: build one)")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage: go run ./bench/routing [-confusions] [-speed=false] [-binary PATH] DATA_DIR")
	}
	if err := b.measure(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) measure(data string) (err error) {
	if b.data, err = filepath.Abs(data); err != nil {
		return err
	}
	// The scratch folder is data directory, home and workspace, so no skill or profile of this machine takes part.
	if b.scratch, err = os.MkdirTemp("", "signalbox-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	if b.store, err = evaluation.Open(datadir.Dir(b.scratch)); err != nil {
		return err
	}
	defer b.store.Close()
	b.router = routing.New(datadir.Dir(b.scratch), config.Config{})

	if err = errors.Join(b.envelopes(), b.skills()); err == nil && b.timed {
		err = b.speed()
	}
	if err = errors.Join(err, b.table.Flush()); err != nil {
		return err
	}
	if len(b.missed) > 0 {
		return errors.New("missed: " + strings.Join(b.missed, "; "))
	}
	return nil
}

// evaluate runs cases as `signalbox eval run --skills pool` would.
func (b *bench) evaluate(name string, cases []evaluation.Case, pool string) (evaluation.Results, error) {
	grant, err := evaluation.GrantFor(config.Adapter{Kind: config.BuiltinAdapter, Skills: pool})
	if err != nil {
		return evaluation.Results{}, err
	}
	suite, err := b.store.Seal(evaluation.Suite{Name: name, Cases: cases})
	if err != nil {
		return evaluation.Results{}, err
	}
	run, _, err := b.store.Start(evaluation.Request{Grant: grant, Suite: suite.Digest, Site: models.Site{Workspace: b.scratch, Home: b.scratch}})
	if err != nil {
		return evaluation.Results{}, err
	}
	if err := b.store.Finish(context.Background(), b.router, run, func(int) {}); err != nil {
		return evaluation.Results{}, err
	}
	results, err := b.store.Results(run.ID)
	if err != nil {
		return results, err
	}
	if len(results.Invalid) > 0 {
		return results, fmt.Errorf("%s: %+v", name, results.Invalid[0])
	}
	if b.confusions {
		for _, f := range results.Confusions {
			log.Printf("%s: %s  %v", name, f.What, f.CaseIDs)
		}
	}
	return results, nil
}

func (b *bench) row(name string, figure fmt.Stringer) {
	fmt.Fprintf(b.table, "%s\t%s\t\n", name, figure)
}

// figure is a measured share between 0 and 1.
type figure interface {
	fmt.Stringer
	Share() float64
}

func (b *bench) atLeast(name string, f figure, percent float64) {
	b.judge(name, f, fmt.Sprintf("at least %v%%", percent), f.Share() >= percent/100)
}

func (b *bench) atMost(name string, f figure, percent float64) {
	b.judge(name, f, fmt.Sprintf("at most %v%%", percent), f.Share() <= percent/100)
}

func (b *bench) judge(name string, f fmt.Stringer, target string, met bool) {
	if !met {
		b.missed, target = append(b.missed, name), target+"   MISSED"
	}
	fmt.Fprintf(b.table, "%s\t%s\t%s\n", name, f, target)
}
