package board

import (
	"strings"
	"testing"
)

func TestWordsAreCutToTheirBox(t *testing.T) {
	for _, text := range []string{strings.Repeat("migrate-package-", 4), strings.Repeat("W", 64), strings.Repeat("訂單", 10)} {
		label, caption := boxWords(text+"17", text, false)
		if ems(label) > roomyIDEms || ems(caption) > roomyTitleEms || !strings.HasSuffix(caption, "…") {
			t.Errorf("%q and %q do not fit a roomy box", label, caption)
		}
		if label, caption = boxWords(text+"17", text, true); ems(label+caption) > compactEms || !strings.HasSuffix(label, "17") {
			t.Errorf("%q %q is too long for a compact box, or has lost what tells it from other IDs", label, caption)
		}
	}
	if label, caption := boxWords("db", "Add the tables", true); label != "db" || caption != "Add the tables" {
		t.Errorf("words that fit became %q %q", label, caption)
	}
}
