package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signalbox-mcp/signalbox/internal/routing"
	"github.com/signalbox-mcp/signalbox/internal/terminal"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

// explained is a preview with the words that decided it.
type explained struct {
	routing.Preview
	Evidence []evidence `json:"evidence,omitempty"`
}

type evidence struct {
	Signal string `json:"signal"`
	Words  string `json:"words"`
}

func routeCommand(a *app) *cobra.Command {
	var source skillSource
	var explain, lines bool
	cmd := &cobra.Command{
		Use:   "route OBJECTIVE",
		Short: "Show how a request would be routed, without starting anything",
		Example: `  signalbox route --explain "Find out why login is slow, then fix it"
  signalbox route --skills ./skills --jsonl < requests.jsonl`,
		RunE: func(cmd *cobra.Command, words []string) error {
			if lines == (len(words) > 0) {
				return errors.New("give an objective, or --jsonl with one request a line on standard input")
			}
			router, here, err := source.router(a)
			if err != nil {
				return err
			}
			preview := func(objective string) (explained, error) {
				p, err := router.Preview(routing.Request{Objective: objective, Site: here})
				result := explained{Preview: p}
				for _, e := range p.Evidence {
					if explain {
						result.Evidence = append(result.Evidence, evidence{e.Signal, e.Words})
					}
				}
				return result, err
			}
			if lines {
				if err := router.Pin(here); err != nil {
					return err
				}
				return routeLines(cmd.InOrStdin(), cmd.OutOrStdout(), preview)
			}
			result, err := preview(strings.Join(words, " "))
			if err != nil {
				return err
			}
			return show(cmd, result, func(w io.Writer, e explained) { printRoute(w, e, explain) })
		},
	}
	source.addFlags(cmd)
	cmd.Flags().BoolVar(&explain, "explain", false, "show the signals and words that decided")
	cmd.Flags().BoolVar(&lines, "jsonl", false, `read {"objective": …} lines from standard input and answer each with a line`)
	addJSONFlag(cmd)
	return cmd
}

// routeLines answers every request with one line, a bad one with its error, so that output stays aligned with input.
func routeLines(in io.Reader, out io.Writer, preview func(string) (explained, error)) error {
	scanner := bufio.NewScanner(textfile.Decoded(in))
	scanner.Buffer(nil, models.MaxRequestBytes)
	var firstFailure error
	for number := 1; scanner.Scan(); number++ {
		if strings.TrimSpace(scanner.Text()) == "" {
			continue
		}
		var request struct {
			Objective string `json:"objective"`
		}
		var result explained
		err := json.Unmarshal(scanner.Bytes(), &request)
		if err != nil {
			err = fmt.Errorf(`each line must be one JSON object, such as {"objective": "Fix the login"}: %w`, err)
		} else {
			result, err = preview(request.Objective)
		}
		answer := models.JSON(result)
		if err != nil {
			err = fmt.Errorf("line %d: %w", number, err)
			answer, firstFailure = models.JSON(map[string]string{"error": err.Error()}), cmp.Or(firstFailure, err)
		}
		if _, err := out.Write(append(answer, '\n')); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return models.Refuse(models.LimitExceeded, "a line is longer than %d MiB", models.MaxRequestBytes>>20).Try("Put each request on a line of its own.")
	}
	return cmp.Or(scanner.Err(), firstFailure)
}

func printRoute(w io.Writer, e explained, explain bool) {
	decision := e.Decision
	terminal.Printf(w, "%s  %s\n", terminal.Bold(cmp.Or(string(decision.Envelope), string(decision.ExecutionKind))),
		terminal.Dim(fmt.Sprintf("%s (%s)", strings.Join(decision.ReasonCodes, ", "), decision.Source)))
	if e.Profile != nil {
		printField(w, "rule", e.Profile.RuleID+" of "+e.Profile.ProfileID)
	}
	if explain {
		printField(w, "signals", string(models.JSON(e.Signals)))
		printField(w, "domains", strings.Join(e.Domains, ", "))
		for _, found := range e.Evidence {
			printField(w, "found", found.Signal+": "+models.Line(found.Words, 100))
		}
		for _, candidate := range e.Candidates {
			verdict := "does not fit"
			if candidate.Fits {
				verdict = "fits"
			}
			printField(w, "candidate", fmt.Sprintf("%s %.2f, %s: %s", candidate.SkillID, candidate.Score, verdict, strings.Join(candidate.Words, " ")))
		}
	}
	for _, phase := range e.Routes {
		terminal.Printf(w, "\n%s %s\n", terminal.Bold(terminal.Safe(phase.Name)), terminal.Dim(string(phase.Stage)))
		printField(w, "do", models.Line(phase.Objective, 200))
		printField(w, "skills", cmp.Or(strings.Join(phase.Route.SkillIDs(), ", "), "none fits"))
		printField(w, "or", strings.Join(phase.Route.Alternatives, ", "))
		if explain {
			printField(w, "from", strings.TrimSuffix(string(phase.Route.Source)+": "+strings.Join(phase.Route.Words, " "), ": "))
		}
	}
}
