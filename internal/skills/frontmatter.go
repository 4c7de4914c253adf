package skills

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/signalbox-mcp/signalbox/models"
)

// The limits of the Agent Skills specification, in characters.
const (
	maxNameLength        = 64
	maxDescriptionLength = 1024
)

// maxDescriptionBytes is far past what any host takes, and bounds the cost of indexing one.
const maxDescriptionBytes = 8 << 10

// skillFile is what a SKILL.md says. Its name and description may be empty.
type skillFile struct {
	name, description, body string
	manualOnly              bool
	warnings                []string
}

// parseSkill reads the three keys that matter line by line. A YAML parser would refuse
// files that hosts load, over an unquoted colon or a fault in some unrelated key.
func parseSkill(text string) (skillFile, error) {
	if strings.ContainsRune(text, 0) {
		return skillFile{}, errors.New("it is not text; save it as UTF-8")
	}
	header, body, err := splitFrontMatter(text)
	if err != nil {
		return skillFile{}, err
	}
	values := topLevelValues(header)
	file := skillFile{body: body, name: scalar(withoutComment(values["name"])), description: scalar(values["description"])}
	file.manualOnly = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(scalar(withoutComment(values["disable-model-invocation"]))))
	if utf8.RuneCountInString(file.name) > 2*maxNameLength || strings.ContainsAny(file.name, `[]{}"`) || strings.ContainsFunc(file.name, unicode.IsControl) {
		file.name, file.warnings = "", append(file.warnings, "its name is not a plain short text, so the folder's name is used")
	}
	if length := utf8.RuneCountInString(file.description); length > maxDescriptionLength {
		file.description = models.Clip(file.description, maxDescriptionBytes)
		file.warnings = append(file.warnings, "its description has "+strconv.Itoa(length)+" characters, and some hosts refuse more than 1024")
	}
	if raw := strings.TrimSpace(values["description"]); raw != "" && !strings.ContainsRune(`"'>|`, rune(raw[0])) && strings.Contains(raw, ": ") {
		file.warnings = append(file.warnings, "its description has a colon outside quotes, which some hosts refuse; put it in quotes")
	}
	if strings.ContainsRune(header, utf8.RuneError) {
		file.warnings = append(file.warnings, "some of its characters cannot be read; save it as UTF-8")
	}
	return file, nil
}

func splitFrontMatter(text string) (header, body string, err error) {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	first, rest, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(first) != "---" {
		return "", text, nil
	}
	size := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRightFunc(line, unicode.IsSpace) == "---" {
			return rest[:size], rest[size+len(line):], nil
		}
		size += len(line)
	}
	return "", "", errors.New("its front matter has no closing --- line")
}

// topLevelValues gives each least-indented key, in lower case, all the text up to the next one.
func topLevelValues(header string) map[string]string {
	values := map[string]string{}
	key, start, at, margin := "", 0, 0, len(header)
	for line := range strings.Lines(header) {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		before, _, isKey := strings.Cut(line, ":")
		name := strings.Trim(strings.TrimSpace(before), `"'`)
		switch {
		case strings.HasPrefix(line, "#"):
			key = ""
		case isKey && indent <= margin && name != "" && !strings.ContainsAny(name, " \t"):
			key, start, margin = strings.ToLower(name), at+len(before)+1, indent
		}
		if at += len(line); key != "" {
			values[key] = header[start:at]
		}
	}
	return values
}

// scalar is a YAML value as one line of text.
func scalar(value string) string {
	value = strings.TrimSpace(value)
	first, block, _ := strings.Cut(value, "\n")
	switch indicator := strings.TrimSpace(withoutComment(first)); {
	case value == "", value == "~", value == "null":
		return ""
	case strings.ContainsRune(">|", rune(value[0])) && strings.Trim(indicator[1:], "+-0123456789") == "":
		value = block
	case value[0] == '"' || value[0] == '\'':
		value = unquote(value)
	}
	return oneLine(value)
}

// unquote leaves a value alone unless its first and last quotes enclose all of it.
func unquote(value string) string {
	end := strings.LastIndexByte(value, value[0])
	if after := strings.TrimSpace(value[end+1:]); end == 0 || after != "" && after[0] != '#' {
		return value
	}
	if value[0] == '\'' {
		return strings.ReplaceAll(value[1:end], "''", "'")
	}
	inner := oneLine(strings.NewReplacer(`\\`, `\\`, "\\\n", " ", `\ `, " ", `\/`, "/").Replace(value[1:end]))
	if text, err := strconv.Unquote(`"` + inner + `"`); err == nil {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	return inner
}

func withoutComment(value string) string {
	value, _, _ = strings.Cut(value, " #")
	return value
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// firstParagraph stands in for a missing description, as it does in Claude Code.
func firstParagraph(body string) string {
	for paragraph := range strings.SplitSeq(body, "\n\n") {
		if paragraph = strings.TrimSpace(paragraph); paragraph != "" && (paragraph[0] != '#' || strings.Contains(paragraph, "\n")) {
			return models.Line(strings.TrimLeft(paragraph, "# "), maxDescriptionLength)
		}
	}
	return ""
}

// forbidsImplicitUse reads Codex's agents/openai.yaml.
func forbidsImplicitUse(text string) bool {
	policy := strings.NewReplacer("{", "\n", "}", "\n", ",", "\n").Replace(topLevelValues(text)["policy"])
	allowed := scalar(withoutComment(topLevelValues(policy)["allow_implicit_invocation"]))
	return slices.Contains([]string{"false", "no", "off"}, strings.ToLower(allowed))
}
