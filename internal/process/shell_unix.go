//go:build linux || darwin

package process

import (
	"os/exec"
	"strings"
)

const (
	shell = "/bin/sh"
	// repeatStatus turns a line's failure into one that -e sees. It starts the next line, so line numbers stay as they are.
	repeatStatus = `signalbox_status $?; `
	prelude      = `signalbox_status() { return "$1"; }; `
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
			guarded, statement = guarded+statement+repeatStatus, ""
		}
	}
	return Command{Args: []string{shell, "-e", "-c", prelude + guarded + statement}}
}

// complete asks the shell whether text ends outside every block, quotation and here-document. It runs none of it.
func complete(text string) bool {
	parse := exec.Command(shell, "-n")
	parse.Stdin = strings.NewReader("{ " + text + "}")
	return strings.HasSuffix(text, "\n") && parse.Run() == nil
}
