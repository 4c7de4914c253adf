// Package textfile reads the text files that people save.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrTooLarge is wrapped by the error for a file past its limit.
var ErrTooLarge = errors.New("too large")

// Read returns a regular file of at most limit bytes as UTF-8 with LF line ends.
func Read(path string, limit int64) (string, error) {
	// Opening a named pipe would block for ever.
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadFrom(file, path, limit)
}

// ReadFrom is Read for a stream; name stands for it in errors.
func ReadFrom(r io.Reader, name string, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%s is %w: the limit is %d KiB", name, ErrTooLarge, limit>>10)
	}
	text, _, err := transform.Bytes(decoder(), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return lineEnds.Replace(string(text)), nil
}

// Decoded is a stream as UTF-8, whatever its byte-order mark says it is.
func Decoded(r io.Reader) io.Reader { return transform.NewReader(r, decoder()) }

func decoder() transform.Transformer { return unicode.BOMOverride(unicode.UTF8.NewDecoder()) }

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
