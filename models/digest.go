package models

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
)

// Digest is "sha256:" and the lowercase hex hash of data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// DigestOf is the digest of a value's canonical JSON.
func DigestOf[T any](value T) string { return Digest(CanonicalJSON(value)) }

// ShortHash is the first n hex digits of the hash of parts joined by NUL.
func ShortHash(n int, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])[:n]
}

// CanonicalJSON encodes value with sorted keys, no spaces and unescaped UTF-8.
func CanonicalJSON[T any](value T) []byte {
	decoder := json.NewDecoder(bytes.NewReader(JSON(value)))
	decoder.UseNumber()
	var tree any // objects become maps, which encoding/json writes sorted
	if err := decoder.Decode(&tree); err != nil {
		panic(err)
	}
	return JSON(tree)
}

// JSON encodes one of our own types compactly, leaving <, > and & as they are.
// It panics on a type that JSON cannot hold, which is a programming error.
func JSON[T any](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n"))
}
