package sasl

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/messages"
)

// accept runs a negotiation over what a client sent, with the one password "sesame".
func accept(sent []byte) (user string, stream io.ReadWriter, err error) {
	acceptor := Acceptor{Service: new(Service), Protection: Authentication, Password: func(user, password string) (string, error) {
		if password != "sesame" {
			return "", errors.New("wrong")
		}
		return user, nil
	}}
	return acceptor.Accept(struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(sent), io.Discard})
}

func TestAcceptJoinsFramesAndNoticesAShortOne(t *testing.T) {
	sent := string(opening("PLAIN", statusOK, []byte("ana\x00ana\x00sesame"))) + "\x00\x00\x00\x02ab\x00\x00\x00\x00\x7f\x00\x00\x00c"
	user, stream, err := accept([]byte(sent))
	if user != "ana" {
		t.Fatalf("got %q, %v", user, err)
	}
	if got, err := io.ReadAll(stream); string(got) != "abc" || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAcceptRefuses(t *testing.T) {
	for want, sent := range map[string][]byte{
		"another user":   opening("PLAIN", statusOK, []byte("bo\x00ana\x00sesame")),
		"is damaged":     opening("PLAIN", statusOK, []byte("ana\x00sesame")),
		"not supported":  opening("ANONYMOUS", statusOK, nil),
		"gave the login": opening("PLAIN", statusError, []byte("\x00ana\x00sesame")),
		"Kerberos token": opening("GSSAPI", statusOK, []byte("\x60\x00")),
	} {
		if _, _, err := accept(sent); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzAccept(f *testing.F) {
	reply, err := replyToken(layer(Integrity).key, messages.EncAPRepPart{})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(opening("PLAIN", statusComplete, []byte("\x00ana\x00sesame")))
	f.Add(opening("GSSAPI", statusOK, reply))
	f.Add(reply)
	f.Fuzz(func(t *testing.T, sent []byte) {
		if user, _, err := accept(sent); err == nil && !bytes.Contains(sent, []byte("sesame")) {
			t.Errorf("%q got in", user)
		}
		if user, _, err := new(Service).AcceptHTTP(negotiateScheme + base64.StdEncoding.EncodeToString(sent)); err == nil {
			t.Errorf("%q got in by HTTP", user)
		}
	})
}
