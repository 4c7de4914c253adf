package evaluation

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/models"
)

// ExportKind says how much a report tells.
type ExportKind string

// The export kinds. A summary names no case.
const (
	FullReport    ExportKind = "report"
	SummaryReport ExportKind = "summary"
)

// The states of a report.
const (
	reviewRequired = "review-required"
	attested       = "attested"
)

// Report is a comparison that is fit to share.
type Report struct {
	SchemaID string     `json:"schema_id"`
	Kind     ExportKind `json:"export_kind"`
	Status   string     `json:"status"`
	// Meaning says whose answers these are.
	Meaning     string       `json:"evidence_note"`
	Attestation *Attestation `json:"attestation,omitempty"`
	Comparison  Comparison   `json:"comparison"`
}

// Attestation says that a person read the full report with this digest.
type Attestation struct {
	Ref          string    `json:"attestation_ref"`
	ReportDigest string    `json:"report_digest"`
	AttestedAt   time.Time `json:"attested_at"`
}

// Exported says where a report was written.
type Exported struct {
	ComparisonRef  string        `json:"comparison_ref"`
	Kind           ExportKind    `json:"export_kind"`
	Status         string        `json:"status"`
	EvidenceClass  EvidenceClass `json:"evidence_class"`
	Eligible       bool          `json:"eligible"`
	AttestationRef string        `json:"attestation_ref,omitempty"`
	JSONPath       string        `json:"json_path"`
	MarkdownPath   string        `json:"markdown_path"`
	NextAction     string        `json:"next_action,omitempty"`
}

// Report is the redacted report of a comparison. An attestation counts only while the report is as it was read.
func (s *Store) Report(comparisonRef string, kind ExportKind) (Report, error) {
	kind = cmp.Or(kind, FullReport)
	if err := oneOf("export_kind", models.Line(string(kind), 80), FullReport, SummaryReport); err != nil {
		return Report{}, models.Refuse(models.InvalidArguments, "%v", err).Try("Leave it out for the full report.")
	}
	var row comparisonRow
	if err := s.db.Where("ref IN (?, ?)", comparisonRef, "comparison:"+comparisonRef).Limit(1).Find(&row).Error; err != nil {
		return Report{}, err
	}
	if row.Ref == "" {
		return Report{}, models.Refuse(models.InvalidArguments, "there is no comparison %q", models.Line(comparisonRef, 80)).
			Try("Use the comparison_ref that compare_evaluations or `signalbox eval compare` gave.")
	}
	comparison, err := s.Compare(row.Baseline, row.Candidate)
	if err != nil {
		return Report{}, err
	}
	report := Report{"signalbox/evaluation-report/v1", kind, reviewRequired, comparison.EvidenceClass.Meaning(), nil, redact(comparison, kind)}
	if row.Attestation != nil && row.Attestation.ReportDigest == models.DigestOf(redact(comparison, FullReport)) {
		report.Status, report.Attestation = attested, row.Attestation
	}
	return report, nil
}

// Attest records that a person has read a full report, and writes both kinds of it again. Only the command line calls it.
func (s *Store) Attest(report Report) (Exported, error) {
	ref, digest, now := report.Comparison.Ref, models.DigestOf(report.Comparison), time.Now().UTC().Truncate(time.Second)
	attestation := cmp.Or(report.Attestation, &Attestation{"attestation:" + models.ShortHash(12, digest, now.String()), digest, now})
	if err := s.db.Exec("UPDATE comparisons SET attestation = ? WHERE ref = ?", string(models.JSON(attestation)), ref).Error; err != nil {
		return Exported{}, err
	}
	if _, err := s.Export(ref, SummaryReport, attestation.Ref); err != nil {
		return Exported{}, err
	}
	return s.Export(ref, FullReport, attestation.Ref)
}

// Export writes a report as JSON and Markdown in the data directory. An attestationRef, if given, must be the report's.
func (s *Store) Export(comparisonRef string, kind ExportKind, attestationRef string) (Exported, error) {
	report, err := s.Report(comparisonRef, kind)
	if err != nil {
		return Exported{}, err
	}
	c := report.Comparison
	base := s.dir.Path("evaluation", "exports", strings.Replace(c.Ref, ":", "-", 1)+"-"+string(report.Kind))
	exported := Exported{
		ComparisonRef: c.Ref, Kind: report.Kind, Status: report.Status, EvidenceClass: c.EvidenceClass, Eligible: c.Eligible,
		JSONPath: base + ".json", MarkdownPath: base + ".md",
	}
	askUser := "Ask the user to review the report with `signalbox eval attest " + c.Ref + "`."
	if report.Attestation == nil {
		exported.NextAction = askUser
	} else {
		exported.AttestationRef = report.Attestation.Ref
	}
	if attestationRef != "" && attestationRef != exported.AttestationRef {
		return Exported{}, models.Refuse(models.InvalidArguments, "attestation_ref %q does not attest %s", models.Line(attestationRef, 80), c.Ref).
			Try("Leave it out. %s", askUser)
	}
	data, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return Exported{}, err
	}
	return exported, errors.Join(datadir.WritePrivate(exported.JSONPath, append(data, '\n')), datadir.WritePrivate(exported.MarkdownPath, []byte(report.Markdown())))
}
