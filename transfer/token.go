package transfer

import (
	"bytes"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"unicode"
)

const (
	tokenPrefix  = "mrnode1-"
	secretSize   = 32
	checksumSize = 3
	redacted     = "[token]"
)

var tokenEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Token is the one secret of a mesh. Only Reveal prints it. The zero Token
// opens nothing.
type Token struct{ secret [secretSize]byte }

// NewToken returns a random token.
func NewToken() Token {
	var t Token
	_, _ = rand.Read(t.secret[:]) // never fails
	return t
}

// ParseToken reads what Reveal wrote, ignoring the space and byte order mark
// that editors put around it. Its errors never hold any of the text.
func ParseToken(text string) (Token, error) {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	if text == "" {
		return Token{}, errors.New("the token is empty")
	}
	body, ok := strings.CutPrefix(text, tokenPrefix)
	if !ok {
		return Token{}, fmt.Errorf("this is not a token: a token starts with %q", tokenPrefix)
	}
	if want := tokenEncoding.EncodedLen(secretSize + checksumSize); len(body) != want {
		return Token{}, fmt.Errorf("the token has %d characters instead of %d; copy it again", len(text), len(tokenPrefix)+want)
	}
	var t Token
	raw, err := tokenEncoding.DecodeString(body)
	copy(t.secret[:], raw)
	if err != nil || !bytes.Equal(raw, t.withChecksum()) {
		return Token{}, errors.New("the token has a wrong character; copy it again")
	}
	return t, nil
}

// Reveal returns the token as the text that users copy.
func (t Token) Reveal() string { return tokenPrefix + tokenEncoding.EncodeToString(t.withChecksum()) }

func (t Token) withChecksum() []byte {
	sum := sha256.Sum256(t.secret[:])
	return append(t.secret[:], sum[:checksumSize]...)
}

// String hides the secret.
func (Token) String() string { return redacted }

// Format hides the secret under every verb.
func (Token) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, redacted) }

// LogValue hides the secret.
func (Token) LogValue() slog.Value { return slog.StringValue(redacted) }

// GossipKey returns the AES-256 key for one mesh's gossip packets, which
// builds with another protocol version cannot read.
func (t Token) GossipKey(mesh string) []byte {
	return t.derive("gossip " + protocolVersion + " " + mesh)
}

func (t Token) derive(purpose string) []byte {
	key, err := hkdf.Key(sha256.New, t.secret[:], nil, "mrnode 1 "+purpose, secretSize)
	if err != nil {
		panic(err) // only for lengths that HKDF cannot give
	}
	return key
}
