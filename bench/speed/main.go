// Command speed measures the real Signalbox binary beside two peers and bare Temporal, and prints ratios from that one run.
//
//	go run ./bench/speed                 # everything
//	go run ./bench/speed -only wait,goal # some sections
//
// Only the first run needs the network, to install the peers from npm.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type section struct {
	name, title string
	measure     func(*bench)
}

var sections = []section{
	{"wait", "Time spent waiting in a three-step run", measureWaiting},
	{"start", "Starting", measureStarts},
	{"tools", "Size of tools/list", measureToolLists},
	{"clients", "16 clients at once", measureThroughput},
	{"memory", "Anonymous memory and idle CPU", measureFootprint},
	{"history", "Resume and status with 10,000 closed runs, copied into the store from real ones", measureHistory},
	{"goal", "Goals of 2 KB objectives", measureGoals},
	{"sweep", "Everything else, at ten times the usual size against the usual size", measureSweep},
}

// bench is one run of the benchmark.
type bench struct {
	report
	scratch, peers string
	binary, bare   string
	rounds         int
	// cleanups end the processes of the current section.
	cleanups []func()
}

func main() {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	b := &bench{}
	only := flag.String("only", strings.Join(names, ","), "the sections to run")
	flag.IntVar(&b.rounds, "rounds", 15, "samples behind each median")
	flag.StringVar(&b.binary, "binary", "", "a signalbox binary to measure (default: build one)")
	flag.StringVar(&b.peers, "peers", filepath.Join(must(os.UserCacheDir()), "signalbox-bench"), "the folder that the peers are installed in")
	flag.Parse()
	chosen := strings.Split(*only, ",")
	if b.rounds < 1 || slices.ContainsFunc(chosen, func(name string) bool { return !slices.Contains(names, name) }) {
		fmt.Fprintf(os.Stderr, "-rounds must be positive, and -only takes some of %s\n", strings.Join(names, ","))
		os.Exit(2)
	}

	b.scratch = must(filepath.EvalSymlinks(must(os.MkdirTemp("", "signalbox-speed-"))))
	defer os.RemoveAll(b.scratch)
	if b.binary == "" {
		b.binary = b.build("cmd/signalbox")
	}
	b.binary, b.peers = must(filepath.Abs(b.binary)), must(filepath.Abs(b.peers))
	fmt.Printf("%s/%s, %d cores, medians of %d interleaved rounds\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.rounds)
	for _, s := range sections {
		if slices.Contains(chosen, s.name) {
			b.run(s)
		}
	}
	fmt.Printf("\n%d targets met, %d missed\n", b.met, b.missed)
}

func (b *bench) run(s section) {
	defer func() {
		for _, cleanup := range slices.Backward(b.cleanups) {
			cleanup()
		}
		b.cleanups = nil
	}()
	fmt.Printf("\n%s (-only %s)\n", s.title, s.name)
	s.measure(b)
}

func (b *bench) cleanup(f func()) { b.cleanups = append(b.cleanups, f) }

// build compiles one of the module's programs as a release is compiled.
func (b *bench) build(pkg string) string {
	path := filepath.Join(b.scratch, filepath.Base(pkg)+strings.TrimSpace(output(exec.Command("go", "env", "GOEXE"))))
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "github.com/signalbox-mcp/signalbox/"+pkg)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	output(cmd)
	return path
}

// output runs a command that must succeed.
func output(cmd *exec.Cmd) string {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	expect(err == nil, "%v: %v: %s", cmd.Args, err, cmp.Or(stderr.String(), string(out)))
	return string(out)
}

// A figure taken from a call that failed would be worthless, so any failure ends the benchmark, after its cleanups.
func expect(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Sprintf(format, args...))
	}
}

func check(err error) { expect(err == nil, "%v", err) }

func must[T any](value T, err error) T {
	check(err)
	return value
}
