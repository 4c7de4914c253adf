// Package buildinfo tells which Signalbox this is.
package buildinfo

// Version is the release, as a semantic version. Release builds set it with -ldflags -X.
var Version = "0.1.0"
