package main

import (
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// thinking is the pause before each call. It also lets one contender's background work end before the next one's turn.
const thinking = 100 * time.Millisecond

func measureWaiting(b *bench) {
	sitter, master := b.newBabysitter(), b.newTaskMaster()
	bare, ours, sitting, mastering := b.dial(b.startBare()), b.newSignalbox(usualSkills).window(), sitter.window(), master.window()
	waited := interleave(b.rounds,
		ours.waiting(thinking, func() { threePhaseRun(ours) }),
		sitting.waiting(thinking, func() { sitter.run(sitting) }),
		mastering.waiting(thinking, func() { master.run(mastering) }),
		bare.waiting(thinking, bare.run))
	b.ratio("Signalbox / Babysitter", waited[0], waited[1], under(1))
	b.ratio("Signalbox / Task Master", waited[0], waited[2], under(1))
	b.ratio("Signalbox / bare Temporal", waited[0], waited[3], atMost(1.3))
}

func measureStarts(b *bench) {
	starting := func(open func() *session, first func(*session)) trial {
		return func() time.Duration {
			time.Sleep(thinking)
			var s *session
			defer func() { s.Kill() }()
			return timed(func() { s = open(); first(s) })
		}
	}
	handshake, firstPlan := func(*session) {}, func(s *session) { plan(s, threePhases) }
	warm, cold := b.newSignalbox(usualSkills), b.newSignalbox(usualSkills)
	firstPlan(warm.window())
	took := interleave(b.rounds,
		starting(b.newBabysitter().window, handshake),
		starting(func() *session { return warm.window() }, handshake),
		starting(func() *session { return warm.window() }, firstPlan),
		func() time.Duration {
			defer cold.cli("stop")
			return starting(func() *session { return cold.window() }, firstPlan)()
		},
		func() time.Duration {
			fresh := b.newSignalbox(usualSkills)
			defer fresh.cli("stop")
			return starting(func() *session { return fresh.window() }, firstPlan)()
		})
	b.ratio("Handshake / Babysitter's", took[1], took[0], atMost(0.25))
	b.ratio("First plan, daemon running / that handshake", took[2], took[0], atMost(0.5))
	b.ratio("First plan, daemon not running / that handshake", took[3], took[0], atMost(2.5))
	b.ratio("First plan, new data directory / that handshake", took[4], took[0], target{})
}

func measureToolLists(b *bench) {
	list := func(measure string, s *session, t target) {
		raw := must(s.Request("tools/list", nil))
		var listed struct{ Tools []json.RawMessage }
		check(json.Unmarshal(raw, &listed))
		b.row(measure, fmt.Sprint(len(listed.Tools), " tools"), float64(len(raw))/1000, "KB", t)
	}
	ours := b.newSignalbox(usualSkills)
	list("All tools", ours.window(), atMost(16))
	list("Core tools", ours.window("--tools", "core"), atMost(7))
}

func measureThroughput(b *bench) {
	const clients, runsEach = 16, 3
	ours, endpoint := b.newSignalbox(usualSkills), b.startBare()
	var windows, bare []func()
	for range clients {
		s := ours.window()
		windows, bare = append(windows, func() { threePhaseRun(s) }), append(bare, b.dial(endpoint).run)
	}
	together := func(runs []func()) trial {
		return func() time.Duration {
			time.Sleep(5 * thinking)
			var group errgroup.Group
			return timed(func() {
				for _, run := range runs {
					group.Go(func() error { return repeat(runsEach, run) })
				}
				check(group.Wait())
			})
		}
	}
	took := interleave(max(b.rounds/3, 1), together(windows), together(bare))
	rate, bareRate := clients*runsEach/took[0].Seconds(), clients*runsEach/took[1].Seconds()
	b.row("Signalbox / bare Temporal, calls back to back", fmt.Sprintf("%.1f / %.1f runs/s", rate, bareRate), rate/bareRate, "x", atLeast(0.8))
}

// repeat turns a failure into an error, since a panic on another goroutine would skip the cleanups.
func repeat(times int, run func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	for range times {
		run()
	}
	return nil
}
