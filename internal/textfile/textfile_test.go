package textfile

import (
	"errors"
	"strings"
	"testing"
)

func TestSavedFormsReadAlike(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":    "é\nb",
		"bom":      "\xef\xbb\xbfé\nb",
		"crlf":     "é\r\nb",
		"cr":       "é\rb",
		"utf-16le": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00",
		"utf-16be": "\xfe\xff\x00\xe9\x00\n\x00b",
	} {
		if got, err := ReadFrom(strings.NewReader(saved), name, 100); err != nil || got != "é\nb" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestLimit(t *testing.T) {
	if _, err := ReadFrom(strings.NewReader("1234"), "f", 4); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := ReadFrom(strings.NewReader("12345"), "f", 4); !errors.Is(err, ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}
