package daemon

import "time"

// clockStep is the least jump that counts. Virtual machines are stepped by a second or two all day.
const clockStep = 5 * time.Second

// clockWatch finds jumps of the wall clock, by comparing it with the time that has really passed.
type clockWatch struct {
	wall   time.Time
	uptime time.Duration
}

// jump is how far the wall clock has jumped since the last reading: negative if it was set back, and 0 below clockStep.
func (c *clockWatch) jump(now time.Time, uptime time.Duration) time.Duration {
	last := *c
	c.wall, c.uptime = now.Round(0), uptime
	if jump := c.wall.Sub(last.wall) - (uptime - last.uptime); !last.wall.IsZero() && jump.Abs() >= clockStep {
		return jump.Round(time.Second)
	}
	return 0
}
