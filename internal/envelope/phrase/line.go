package phrase

import (
	"strings"
	"unicode/utf8"
)

// listMarker is the length of a line's bullet, number and checkbox, and whether the box is ticked.
func listMarker(line string) (length int, ticked bool) {
	rest := strings.TrimLeft(line, " \t")
	indent := len(line) - len(rest)
	for _, bullet := range []string{"- ", "* ", "•", "・", "●", "☐"} {
		rest = strings.TrimPrefix(rest, bullet)
	}
	rest = rest[inlineNumber(rest):]
	if box := strings.TrimLeft(rest, " "); len(box) >= 3 && box[0] == '[' && box[2] == ']' {
		rest, ticked = box[3:], box[1] == 'x' || box[1] == 'X'
	}
	if length = len(line) - len(rest); length == indent {
		return 0, false
	}
	return length, ticked
}

// inlineNumber is the length of an item's number: "2. ", "2) ", "(2)", "2、" or "②".
func inlineNumber(text string) int {
	if r, size := utf8.DecodeRuneInString(text); r >= '①' && r <= '⑳' {
		return size
	}
	inner := strings.TrimPrefix(strings.TrimPrefix(text, "("), "（")
	rest := strings.TrimLeft(inner[:min(len(inner), 8)], "0123456789")
	digits := min(len(inner), 8) - len(rest)
	if digits == 0 || digits > 2 {
		return 0
	}
	for _, closer := range []string{". ", ") ", ")", "）", "、", "．", "."} {
		after, ok := strings.CutPrefix(inner[digits:], closer)
		next, _ := utf8.DecodeRuneInString(after)
		if ok && (strings.HasSuffix(closer, " ") || isHan(next) || len(inner) < len(text) && closer == ")") {
			return len(text) - len(after)
		}
	}
	return 0
}

var pastePrefixes = []string{
	">", "$ ", "% ", "at ", "File \"", "Traceback", "Caused by", "ERR", "WARN", "INFO", "DEBUG", "FATAL", "FAIL", "PASS", "SKIP",
	"Error:", "error:", "error[", "error ", "warning:", "fatal:", "panic:", "note:", "npm ", "make:", "make[", "Uncaught", "goroutine ", "E  ", "e: ", "w: ",
	"//", "/*", "+", "@@", "--", "==", "##[", "diff --", "def ", "func ", "const ", "class ", "<", "{", "}", "✓", "✗", "✕", "✔", "✖", "×",
}

// pasted reports whether a line is code, a log or a quotation, and not the writer's own words.
func pasted(line string) bool {
	text := strings.TrimSpace(line)
	if text == "" || strings.HasPrefix(text, "<!--") || strings.Contains(text, "```") {
		return false
	}
	for _, prefix := range pastePrefixes {
		// "at the end, …" is prose; a stack frame has a file or a call.
		if strings.HasPrefix(text, prefix) && (prefix != "at " || strings.ContainsAny(text, "(:")) {
			return true
		}
	}
	first, _, _ := strings.Cut(text, " ")
	stamp := strings.TrimLeft(first, "[")
	switch {
	case strings.HasSuffix(first, "Error:"), strings.HasSuffix(first, "Exception:"):
		return true
	case len(stamp) >= 8 && stamp[0] >= '0' && stamp[0] <= '9' && strings.Count(stamp, ":")+strings.Count(stamp, "-") >= 2:
		return true
	case strings.ContainsFunc(text, isHan) || strings.Contains(text, "`"):
		return false
	case strings.HasPrefix(line, "    ") || line[0] == '\t', strings.HasSuffix(text, "}") && strings.Contains(text, ") {"):
		return true
	case first[0] == '[' && strings.HasSuffix(first, "]") && !strings.ContainsAny(first, "abcdefghijklmnopqrstuvwxyz"):
		return true
	}
	symbols := 0
	for i := range len(text) {
		if strings.IndexByte("{}=;[]", text[i]) >= 0 {
			symbols++
		}
	}
	return symbols*15 > len(text) && (symbols > 1 || strings.ContainsAny(text, "={("))
}
