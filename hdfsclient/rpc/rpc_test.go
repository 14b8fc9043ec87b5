package rpc

import (
	"bytes"
	"strings"
	"testing"
)

// The example of RFC 2831, section 4.
func TestDigestAgreesWithTheRFC(t *testing.T) {
	const challenge = `realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth",algorithm=md5-sess,charset=utf-8`
	for proof, genuine := range map[string]bool{"ea40f60335c427b5527b84dbabcdfffd": true, "ea40f60335c427b5527b84dbabcdfff0": false} {
		d := &digest{user: "chris", password: "secret", uri: "imap/elwood.innosoft.com", cnonce: "OA6MHXh6VqTrRk", qops: []string{"auth-conf", "auth"}}
		response, _, err := d.Step([]byte(challenge))
		if err != nil || !strings.Contains(string(response), "response=d388dad90d4bbd760a152321f2143af7,") {
			t.Fatalf("answered %s, %v", response, err)
		}
		if _, done, _ := d.Step([]byte("rspauth=" + proof)); done != genuine {
			t.Errorf("the proof %s was accepted: %t", proof, done)
		}
	}
	if _, _, err := (&digest{qops: []string{"auth-conf"}}).Step([]byte(challenge)); err == nil {
		t.Error("less protection was accepted than was asked for")
	}
}

func FuzzReply(f *testing.F) {
	f.Add(Frame(Message{}.WithInt(1, 7).WithText(4, "a.B"), Message{}.With(1, Message(`nonce="a",qop="auth-conf",cipher="rc4"`))))
	f.Add([]byte("HTTP/1.1 400 Bad Request"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) > 0 && data[0] < 0x10 {
			data[0] = 0 // long frames only slow the search
		}
		reply, err := ReadFrame(bytes.NewReader(data))
		if err != nil {
			return
		}
		body, _ := outcome(reply)
		if body.Without(1).Get(1) != nil || body.Without(0).WithInt(2, 9).Int(2) != 9 {
			t.Errorf("%x does not keep an edit", body)
		}
		d := &digest{qops: []string{"auth-conf", "auth-int"}}
		if _, _, err := d.Step(body.Get(1)); err == nil {
			if _, err := d.Unwrap(data); err == nil {
				t.Errorf("%x passes for signed", data)
			}
		}
	})
}
