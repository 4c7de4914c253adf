package board

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/signalbox-mcp/signalbox/internal/board/layout"
)

// An item's box has its ID and its title on two lines, or on one.
var (
	roomyBox   = layout.Size{Width: 196, Height: 46}
	compactBox = layout.Size{Width: 156, Height: 24}
)

// The room for words in a box, in ems of the fonts that run.css gives them.
const (
	roomyIDEms    = 11.5
	roomyTitleEms = 15.4
	compactEms    = 10.4
)

// boxWords cuts an item's words to its box, since SVG cannot.
func boxWords(id, title string, compact bool) (label, caption string) {
	if !compact {
		return cutMiddle(id, roomyIDEms), cutEnd(title, roomyTitleEms)
	}
	label = cutMiddle(id, compactEms)
	if left := compactEms - ems(label); left > 3 {
		caption = cutEnd(title, left)
	}
	return label, caption
}

func cutEnd(text string, room float64) string {
	if ems(text) <= room {
		return text
	}
	return strings.TrimSpace(string(within([]rune(text), room-ems("…")))) + "…"
}

// cutMiddle keeps both ends, as IDs often differ only in the last characters.
func cutMiddle(text string, room float64) string {
	if ems(text) <= room {
		return text
	}
	backwards := []rune(text)
	slices.Reverse(backwards)
	end := within(backwards, (room-ems("…"))/2)
	slices.Reverse(end)
	return cutEnd(text, room-ems(string(end))) + string(end)
}

func within(runes []rune, room float64) []rune {
	for i, r := range runes {
		if room -= runeEms(r); room < 0 {
			return runes[:i]
		}
	}
	return runes
}

func ems(text string) (sum float64) {
	for _, r := range text {
		sum += runeEms(r)
	}
	return sum
}

// runeEms estimates a character's width in a common sans-serif font.
func runeEms(r rune) float64 {
	switch kind := width.LookupRune(r).Kind(); {
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth, strings.ContainsRune("mwMW@%…", r):
		return 1
	case strings.ContainsRune(" .,:;'!|iIjl", r):
		return 0.28
	case strings.ContainsRune("frt-()/", r):
		return 0.4
	case unicode.IsUpper(r):
		return 0.7
	default:
		return 0.6
	}
}
