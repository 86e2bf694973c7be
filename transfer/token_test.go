package transfer

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func TestTokenSurvivesEditors(t *testing.T) {
	token := NewToken()
	for _, form := range []string{"%s", "%s\n", "%s\r\n", "\ufeff%s\r\n", " \t%s \n\n"} {
		got, err := ParseToken(fmt.Sprintf(form, token.Reveal()))
		if err != nil || got != token {
			t.Errorf("%q: got another token, or the error %v", form, err)
		}
	}
}

func TestDamagedTokensAreRefusedWithoutEcho(t *testing.T) {
	text := Token{secret: [secretSize]byte{1, 2, 3}}.Reveal()
	damaged := []string{"", " \n", "hunter2hunter2", text[1:], text[:len(text)-1], text + "a", text + "\n" + text}
	for i := range text {
		for _, c := range "b1\n" {
			if rune(text[i]) != c {
				damaged = append(damaged, text[:i]+string(c)+text[i+1:])
			}
		}
	}
	for _, bad := range damaged {
		_, err := ParseToken(bad)
		if err == nil {
			t.Fatalf("accepted %q", bad)
		}
		if len(bad) > 12 && strings.Contains(err.Error(), bad[len(bad)-12:]) {
			t.Fatalf("the error repeats the text: %v", err)
		}
	}
}

func TestTokenPrintsTheSameWhateverItHolds(t *testing.T) {
	show := func(token Token) string {
		var out bytes.Buffer
		fmt.Fprintf(&out, "%v %s %#v %x %d %+v", token, token, token, token, &token, Config{Token: token})
		fmt.Fprint(&out, slog.AnyValue(token).Resolve(), token.String())
		return out.String()
	}
	if a, b := show(NewToken()), show(NewToken()); a != b {
		t.Errorf("the secret shows:\n%s\n%s", a, b)
	}
}

func TestGossipKeyDependsOnTokenAndMesh(t *testing.T) {
	token := NewToken()
	key := token.GossipKey("a")
	if !bytes.Equal(key, token.GossipKey("a")) || bytes.Equal(key, token.GossipKey("b")) || bytes.Equal(key, NewToken().GossipKey("a")) {
		t.Error("the key is not a function of exactly the token and the mesh")
	}
}
