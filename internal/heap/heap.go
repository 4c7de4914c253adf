// Package heap fits the garbage collector to processes that live for milliseconds, or mostly wait.
//
// Importing it puts off the first collection. The libraries that the Temporal server links allocate 12 MB as they
// initialise, and collecting during that is a fifth of the cost of every command and hook. This package imports
// almost nothing, so that it is initialised before most of them.
package heap

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"
)

const (
	// startingPercent lets the heap reach 32 MB.
	startingPercent = 800
	smallPercent    = 40
	restAfter       = 500 * time.Millisecond
)

// steadyPercent holds from the first collection on.
var steadyPercent atomic.Int64

func init() {
	runtime.MemProfileRate = 0 // linked libraries leave it on, and nothing reads it
	steadyPercent.Store(int64(debug.SetGCPercent(startingPercent)))
	runtime.AddCleanup(new([64]byte), func(steady *atomic.Int64) { debug.SetGCPercent(int(steady.Load())) }, &steadyPercent)
}

// KeepSmall trades a little CPU for memory. Call worked after each piece of work: when none follows, free memory goes back to the system.
func KeepSmall() (worked func()) {
	steadyPercent.Store(smallPercent)
	rest := time.AfterFunc(restAfter, func() {
		runtime.GC() // pooled buffers go only at the second collection
		debug.FreeOSMemory()
	})
	return func() { rest.Reset(restAfter) }
}
