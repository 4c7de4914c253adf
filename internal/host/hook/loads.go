package hook

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	skillFile = "SKILL.md"
	maxLoads  = 32
	// A read of fewer lines than this sees little but the front matter.
	leastLines = 20
)

// Load names a skill, or the file that was read.
type Load struct{ Name, Path string }

// mentions are the $names whose skills Codex puts in the context along with a prompt.
func mentions(prompt string) []Load {
	if !strings.Contains(prompt, "$") {
		return nil
	}
	var loads []Load
	for _, name := range regexp.MustCompile(`\$[\w-]+(:[\w-]+)?`).FindAllString(prompt, maxLoads) {
		loads = append(loads, Load{Name: name[1:]})
	}
	return loads
}

func toolLoads(p payload) []Load {
	var input struct {
		Skill, Name, Command string
		FilePath             string `json:"file_path"`
		Offset, Limit        int
		StartLine            int `json:"start_line"`
		EndLine              int `json:"end_line"`
		// VS Code's names for the same.
		CodePath  string `json:"filePath"`
		CodeStart int    `json:"startLine"`
		CodeEnd   int    `json:"endLine"`
	}
	var response struct {
		Success        *bool
		Error          *json.RawMessage
		ExitCode       int `json:"exit_code"`
		CursorExitCode int `json:"exitCode"`
	}
	// Other tools have other shapes, and load nothing.
	_, _ = json.Unmarshal(p.ToolInput, &input), json.Unmarshal(p.ToolResponse, &response)
	if response.Error != nil || cmp.Or(response.ExitCode, response.CursorExitCode) != 0 || response.Success != nil && !*response.Success {
		return nil
	}
	switch p.ToolName {
	case "Skill", "activate_skill":
		return []Load{{Name: strings.TrimPrefix(cmp.Or(input.Skill, input.Name), "/")}}
	case "Read", "read_file":
		if max(input.Offset, input.StartLine, input.CodeStart) <= 1 && cmp.Or(input.Limit, input.EndLine, input.CodeEnd, leastLines) >= leastLines {
			return fileLoads(p.Cwd, []string{cmp.Or(input.FilePath, input.CodePath)})
		}
	case "Bash", "Shell", "run_in_terminal":
		if strings.Contains(strings.ToUpper(input.Command), strings.ToUpper(skillFile)) {
			return shellLoads(p.Cwd, input.Command)
		}
	}
	return nil
}

func fileLoads(dir string, paths []string) []Load {
	var loads []Load
	for _, path := range paths {
		if strings.EqualFold(filepath.Base(path), skillFile) {
			loads = append(loads, Load{Path: resolve(dir, path)})
		}
	}
	return loads
}

func resolve(dir, path string) string {
	home, _ := os.UserHomeDir()
	for _, prefix := range []string{"~/", "$HOME/", "${HOME}/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// shellLoads finds the skills that a command line prints from their start.
// Naming one, as ls, grep and echo do, is no load.
func shellLoads(dir, line string) []Load {
	var loads, piped []Load
	commands := splitCommands(line)
	for i, c := range commands {
		switch {
		case len(c.words) == 2 && c.words[0] == "cd":
			dir = resolve(dir, c.words[1])
		case !c.prints() || i > 0 && commands[i-1].then == "||":
			piped = nil
		case c.then == "|":
			piped = append(piped, fileLoads(dir, c.words[1:])...)
		default:
			loads, piped = append(append(loads, piped...), fileLoads(dir, c.words[1:])...), nil
		}
	}
	return loads[:min(len(loads), maxLoads)]
}

// command is a simple command and the operator after it.
type command struct {
	words      []string
	then       string
	redirected bool
}

func (c command) prints() bool {
	if len(c.words) == 0 || c.redirected {
		return false
	}
	switch strings.ToLower(filepath.Base(c.words[0])) {
	case "cat", "nl", "bat", "less", "more", "get-content":
		return true
	case "sed":
		return len(c.words) > 2 && c.words[1] == "-n" && printsManyLines(c.words[2])
	}
	return false
}

func printsManyLines(sedScript string) bool {
	last, fromStart := strings.CutPrefix(strings.TrimSuffix(sedScript, "p"), "1,")
	lines, _ := strconv.Atoi(last)
	return fromStart && (last == "$" || lines >= leastLines)
}

// splitCommands knows quotes and operators, which is enough for the lines with which agents read files.
func splitCommands(line string) []command {
	commands := []command{{}}
	var word strings.Builder
	var quote byte
	for i := 0; i <= len(line); i++ {
		c, rest := &commands[len(commands)-1], line[i:]
		switch {
		case rest == "":
		case quote != 0 && rest[0] == quote:
			quote = 0
			continue
		case quote == 0 && (rest[0] == '\'' || rest[0] == '"'):
			quote = rest[0]
			continue
		// Any other backslash is part of a Windows path.
		case quote != '\'' && len(rest) > 1 && rest[0] == '\\' && strings.IndexByte(` "'`, rest[1]) >= 0:
			i++
			fallthrough
		case quote != 0 || strings.IndexByte(" \t\n;|&<>#", rest[0]) < 0:
			word.WriteByte(line[i])
			continue
		}
		last := word.String()
		if word.Reset(); last != "" {
			c.words = append(c.words, last)
		}
		operator := slices.IndexFunc(operators, func(op string) bool { return strings.HasPrefix(rest, op) })
		switch {
		case strings.HasPrefix(rest, "<<"), strings.HasPrefix(rest, "#"):
			// What follows a here-document's start, or a comment's, may be mere text.
			return commands
		case strings.HasPrefix(rest, ">"):
			c.redirected = c.redirected || last != "2"
		case operator >= 0:
			c.then, i = operators[operator], i+len(operators[operator])-1
			commands = append(commands, command{})
		}
	}
	return commands
}

var operators = []string{"&&", "||", "|", ";", "\n"}
