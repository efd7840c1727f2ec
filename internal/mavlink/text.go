package mavlink

import "bytes"

// Text returns a char[N] field up to its first NUL; a full field has none.
// The bytes are the sender's: they may be control characters or invalid UTF-8.
func Text(field []byte) string {
	text, _, _ := bytes.Cut(field, []byte{0})
	return string(text)
}

// SetText fills a char[N] field with as many bytes of s as fit, then with NULs.
func SetText(field []byte, s string) { clear(field[copy(field, s):]) }
