package main

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/signalbox-mcp/signalbox/internal/router"
	"github.com/signalbox-mcp/signalbox/models"
)

func printMermaid(w io.Writer, status router.Status) {
	items := status.Items
	if status.GoalStanding == nil {
		for i, phase := range status.Phases {
			item := router.ItemStatus{ID: phase.PhaseID, Status: models.ItemStatus(phase.Status)}
			if i > 0 {
				item.DependsOn = []string{status.Phases[i-1].PhaseID}
			}
			items = append(items, item)
		}
	}

	// Node names are ours, since an item's ID may be one of Mermaid's keywords.
	names, byMilestone := map[string]string{}, map[string][]string{}
	var milestones []string
	for i, item := range items {
		names[item.ID] = fmt.Sprintf("n%d", i+1)
		if byMilestone[item.Milestone] == nil {
			milestones = append(milestones, item.Milestone)
		}
		node := fmt.Sprintf(`%s["%s"]`, names[item.ID], mermaidText(strings.TrimSuffix(item.ID+": "+models.Clip(item.Title, 40), ": ")))
		if item.Status != "" {
			node += ":::" + strings.ReplaceAll(string(item.Status), "-", "_")
		}
		byMilestone[item.Milestone] = append(byMilestone[item.Milestone], node)
	}

	fmt.Fprintln(w, "flowchart LR")
	for i, milestone := range milestones {
		if milestone == "" {
			fmt.Fprintf(w, "  %s\n", strings.Join(byMilestone[milestone], "\n  "))
		} else {
			fmt.Fprintf(w, "  subgraph m%d[\"%s\"]\n    %s\n  end\n", i+1, mermaidText(milestone), strings.Join(byMilestone[milestone], "\n    "))
		}
	}
	for _, item := range items {
		for _, dependency := range item.DependsOn {
			if from, drawn := names[dependency]; drawn {
				fmt.Fprintf(w, "  %s --> %s\n", from, names[item.ID])
			}
		}
	}
	fmt.Fprint(w, `  classDef completed fill:#bbf7d0,color:#000
  classDef active fill:#bfdbfe,color:#000
  classDef ready fill:#fef08a,color:#000
  classDef failed fill:#fecaca,color:#000
`)
}

// mermaidText writes everything that could be syntax or markup as an entity.
func mermaidText(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,:-_/…", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
