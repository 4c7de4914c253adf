package models

import (
	"strings"
	"unicode/utf8"
)

// Head is the longest start of text that fits in limit bytes and splits no character.
func Head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}

// Clip shortens text to about limit bytes and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return Head(text, limit) + "…"
}

// Line is text on one line of about limit bytes at most.
func Line(text string, limit int) string {
	return Clip(strings.Join(strings.Fields(Head(text, 4*limit)), " "), limit)
}
