package camera

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"
)

const (
	maxSourceBytes = 2048
	maxQuotedBytes = 300
)

type kind int

const (
	fromFiles kind = iota + 1
	fromWeb
	fromRTSP
	fromDevice
)

// Source is where pictures come from.
type Source struct {
	kind kind
	path string
	url  *url.URL
}

// Parse reads a file or folder, an http, https, rtsp or rtsps URL, or a V4L2 device. Its errors do not repeat the
// text, which may hold a password.
func Parse(text string) (Source, error) {
	if text == "" || len(text) > maxSourceBytes || strings.ContainsFunc(text, unicode.IsControl) {
		return Source{}, fmt.Errorf("give a file, a folder, a URL or a device, in one line of at most %d bytes", maxSourceBytes)
	}
	scheme, _, isURL := strings.Cut(text, "://")
	switch {
	case strings.HasPrefix(text, "/dev/video") || strings.HasPrefix(text, "/dev/v4l/"):
		return Source{kind: fromDevice, path: text}, nil
	case !isURL && strings.Contains(text, "@") && strings.Contains(text, ":") && !filepath.IsAbs(text):
		return Source{}, errors.New("start the address with rtsp:// or http://")
	case !isURL:
		path, err := filepath.Abs(text)
		return Source{kind: fromFiles, path: path}, err
	}
	k := map[string]kind{"http": fromWeb, "https": fromWeb, "rtsp": fromRTSP, "rtsps": fromRTSP}[strings.ToLower(scheme)]
	u, err := url.Parse(text)
	switch {
	case k == 0:
		return Source{}, errors.New("a camera's URL starts with rtsp://, rtsps://, http:// or https://")
	case err != nil || u.Hostname() == "" || u.Fragment != "":
		return Source{}, errors.New("the URL cannot be read; in a password, write / as %2F, # as %23, ? as %3F and % as %25")
	}
	return Source{kind: k, url: u}, nil
}

// IsZero reports whether there is no source.
func (s Source) IsZero() bool { return s.kind == 0 }

// IsFiles reports whether the pictures are stored ones.
func (s Source) IsFiles() bool { return s.kind == fromFiles }

// String shows only the scheme and host of a URL, since cameras take passwords in the path and the query too.
func (s Source) String() string {
	if s.url != nil {
		return s.url.Scheme + "://" + s.url.Host
	}
	return s.path
}

// Fingerprint tells sources apart. It leaves out the password, which could be guessed from it.
func (s Source) Fingerprint() string {
	if s.url == nil {
		return s.path
	}
	sum := sha256.Sum256([]byte(s.url.RequestURI()))
	return fmt.Sprintf("%s, fingerprint %x", s, sum[:2])
}

// scrub makes another program's words one short line without the URL's secrets.
func (s Source) scrub(text string) string {
	if u := s.url; u != nil {
		password, _ := u.User.Password()
		for _, secret := range []string{u.User.String(), password, u.RawQuery, strings.Trim(u.EscapedPath(), "/")} {
			if secret != "" {
				text = strings.ReplaceAll(text, secret, "***")
			}
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || r == ' ' })
	for i, word := range words {
		if strings.Contains(word, "://") {
			words[i] = s.String()
		}
	}
	text = strings.Join(words, " ")
	return strings.ToValidUTF8(text[max(0, len(text)-maxQuotedBytes):], "")
}
