//go:build linux || darwin

package process

import (
	"os/exec"
	"strings"
)

const (
	shell = "/bin/sh"
	// stopOnFailure starts a line, so that the shell's messages keep their line numbers.
	stopOnFailure = `signalbox_status=$?; [ $signalbox_status = 0 ] || exit $signalbox_status; `
)

// Shell is the command that runs a script. One of several lines stops at the first that fails.
func Shell(script string) Command {
	if !strings.Contains(script, "\n") {
		return Command{Args: []string{shell, "-c", script}}
	}
	// By itself, -e goes on after `build && test` has failed to build.
	var guarded, statement string
	for line := range strings.Lines(script) {
		if statement += line; complete(statement) {
			guarded, statement = guarded+statement+stopOnFailure, ""
		}
	}
	return Command{Args: []string{shell, "-e", "-c", guarded + statement}}
}

// complete asks the shell whether text ends outside every block, quotation and here-document. It runs none of it.
func complete(text string) bool {
	parse := exec.Command(shell, "-n")
	parse.Stdin = strings.NewReader("{ " + text + "}")
	return strings.HasSuffix(text, "\n") && parse.Run() == nil
}
