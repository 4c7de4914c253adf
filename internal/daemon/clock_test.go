package daemon

import (
	"testing"
	"time"
)

func TestOnlyAStepOfTheClockIsAJump(t *testing.T) {
	var clock clockWatch
	now, uptime := time.Now(), time.Duration(0)
	for i, step := range []struct{ passed, set, want time.Duration }{
		{},
		{passed: time.Hour},
		{passed: watchInterval, set: -2 * time.Second},
		{passed: watchInterval, set: 8 * time.Hour, want: 8 * time.Hour},
		{passed: time.Minute, set: -10 * time.Second, want: -10 * time.Second},
		{passed: watchInterval},
	} {
		now, uptime = now.Add(step.passed+step.set), uptime+step.passed
		if got := clock.jump(now, uptime); got != step.want {
			t.Errorf("step %d is a jump of %s", i, got)
		}
	}
}
