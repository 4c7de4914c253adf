// Package terminal prints for people and asks them questions.
package terminal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// The styles that all commands share.
var (
	Bold = lipgloss.NewStyle().Bold(true).Render
	Dim  = lipgloss.NewStyle().Faint(true).Render
	Good = lipgloss.NewStyle().Foreground(lipgloss.Green).Render
	Warn = lipgloss.NewStyle().Foreground(lipgloss.Yellow).Render
	Bad  = lipgloss.NewStyle().Foreground(lipgloss.Red).Render
)

// Printf prints styled text, without the styles where w cannot show them.
// Text from a model, a repository or a skill goes through Safe first.
func Printf(w io.Writer, format string, args ...any) {
	_, _ = lipgloss.Fprintf(w, format, args...)
}

// Safe replaces the characters with which text could drive a terminal or reorder itself.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// ErrNoTerminal is returned when a question needs a person and standard input is not a terminal.
var ErrNoTerminal = errors.New("this asks a person for a decision: run it in a terminal")

// Ask puts a question at the terminal and returns the answer in lower case.
func Ask(w io.Writer, question string) (string, error) {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return "", ErrNoTerminal
	}
	fmt.Fprint(w, question, " ")
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if errors.Is(err, io.EOF) {
		return "", nil
	}
	return strings.ToLower(strings.TrimSpace(answer)), err
}

// Confirm asks a y/N question at the terminal.
func Confirm(w io.Writer, question string) (bool, error) {
	answer, err := Ask(w, question+" [y/N]")
	return answer == "y" || answer == "yes", err
}
