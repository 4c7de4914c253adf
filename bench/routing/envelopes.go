package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/evaluation"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

type envelopeRow struct {
	ID, Objective, Envelope string
	Stages                  []string
}

func (b *bench) envelopes() error {
	files, _ := fs.Glob(os.DirFS(b.data), "envelopes/*.jsonl")
	if len(files) == 0 {
		return fmt.Errorf("%s has no envelopes/*.jsonl", b.data)
	}
	for _, file := range files {
		if err := b.envelopeFile(file); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) envelopeFile(file string) error {
	rows, err := readRows[envelopeRow](filepath.Join(b.data, file))
	if err != nil {
		return err
	}
	cases := make([]evaluation.Case, len(rows))
	for i, row := range rows {
		cases[i] = evaluation.Case{ID: row.ID, Input: evaluation.Input{Prompt: row.Objective}, Expect: evaluation.Expectation{Envelope: row.Envelope}}
		switch row.Envelope {
		case "control":
			cases[i].Expect.Envelope = string(models.ControlQuery)
		case string(models.Phased):
			cases[i].Expect.Stages = row.Stages
		}
	}
	results, err := b.evaluate(file, cases, "")
	if err != nil {
		return err
	}
	var heavier evaluation.Rate
	for i, attempt := range results.Attempts {
		if got := models.Envelope(attempt.Observed.Envelope); rows[i].Envelope == string(models.Single) {
			heavier.Add(got == models.Phased || got == models.ManagedGoal)
		}
	}
	b.atLeast(file+": envelope right", results.Metrics[evaluation.Envelope], 90)
	b.atMost(file+": singles made heavier", heavier, 5)
	b.atLeast(file+": exact stages of phased rows", results.Metrics[evaluation.Stages], 75)
	return nil
}

func readRows[Row any](path string) ([]Row, error) {
	text, err := textfile.Read(path, 64<<20)
	if err != nil {
		return nil, err
	}
	var rows []Row
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		var row Row
		if err := decoder.Decode(&row); err != nil {
			return nil, fmt.Errorf("%s, row %d: %w", path, len(rows)+1, err)
		}
		rows = append(rows, row)
	}
	return rows, nil
}
