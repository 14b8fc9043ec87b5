package rpc

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/rc4"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// TokenLogin returns the login with a delegation or block token, which is DIGEST-MD5 (RFC 2831).
// It chooses the first of qops that the server offers.
func TokenLogin(identifier, password []byte, qops []string) *Login {
	text := base64.StdEncoding.EncodeToString
	return &Login{Method: "TOKEN", Start: func(_, service, host string) (Mechanism, error) {
		return &digest{user: text(identifier), password: text(password), uri: service + "/" + host, qops: qops, cnonce: rand.Text()}, nil
	}}
}

type digest struct {
	user, password, uri, cnonce string
	qops                        []string

	qop, proof    string // proof is what the server must answer
	sent, arrived direction
}

// A direction protects the messages that go one way.
type direction struct {
	key    []byte
	cipher *rc4.Cipher // nil for integrity alone
	count  uint32
}

// directives parses a challenge, such as `nonce="a",qop="auth,auth-int",charset=utf-8`.
func directives(challenge string) map[string]string {
	found := map[string]string{}
	for challenge != "" {
		name, rest, _ := strings.Cut(challenge, "=")
		end := ","
		if inner, quoted := strings.CutPrefix(rest, `"`); quoted {
			rest, end = inner, `"`
		}
		name = strings.Trim(name, ", ")
		found[name], challenge, _ = strings.Cut(rest, end)
	}
	return found
}

func hash(parts ...string) string {
	sum := md5.Sum([]byte(strings.Join(parts, ":")))
	return string(sum[:])
}

func (d *digest) Step(challenge []byte) ([]byte, bool, error) {
	asked := directives(string(challenge))
	if d.proof != "" {
		if !hmac.Equal([]byte(asked["rspauth"]), []byte(d.proof)) {
			return nil, false, errors.New("the server does not know the token's password")
		}
		return nil, true, nil
	}
	offered := strings.Split(asked["qop"], ",")
	chosen := slices.IndexFunc(d.qops, func(qop string) bool { return slices.Contains(offered, qop) })
	if chosen < 0 {
		return nil, false, fmt.Errorf("the server offers the protection %q, which hadoop.rpc.protection does not allow", asked["qop"])
	}
	d.qop = d.qops[chosen]
	secret, target := hash(hash(d.user, asked["realm"], d.password), asked["nonce"], d.cnonce), d.uri
	if d.Protects() {
		target += ":" + strings.Repeat("0", 32)
	}
	sign := func(method string) string {
		hex := func(sum string) string { return fmt.Sprintf("%x", sum) }
		return hex(hash(hex(secret), asked["nonce"], "00000001", d.cnonce, d.qop, hex(hash(method, target))))
	}
	d.proof = sign("")
	response := fmt.Sprintf(`charset=utf-8,username="%s",realm="%s",nonce="%s",nc=00000001,cnonce="%s",digest-uri="%s",response=%s,qop=%s`,
		d.user, asked["realm"], asked["nonce"], d.cnonce, d.uri, sign("AUTHENTICATE"), d.qop)
	if d.qop == "auth-conf" {
		if !slices.Contains(strings.Split(asked["cipher"], ","), "rc4") {
			return nil, false, fmt.Errorf("a token with the ciphers %q is not supported", asked["cipher"])
		}
		response += `,cipher="rc4"`
	}
	d.sent, d.arrived = d.direction(secret, "client-to-server"), d.direction(secret, "server-to-client")
	return []byte(response), false, nil
}

func (d *digest) direction(secret, name string) direction {
	way := direction{key: []byte(hash(secret + "Digest session key to " + name + " signing key magic constant"))}
	if d.qop == "auth-conf" {
		way.cipher, _ = rc4.NewCipher([]byte(hash(secret + "Digest H(A1) to " + name + " sealing key magic constant"))) // 16 bytes are a valid key
	}
	return way
}

// A token is a message, its signature, and a trailer that is never enciphered.
const signatureSize, trailerSize = 10, 6

// seal returns the signature and trailer of the next message.
func (w *direction) seal(message []byte) []byte {
	number := binary.BigEndian.AppendUint32(nil, w.count)
	w.count++
	mac := hmac.New(md5.New, w.key)
	mac.Write(number)
	mac.Write(message)
	return slices.Concat(mac.Sum(nil)[:signatureSize], []byte{0, 1}, number)
}

func (w *direction) crypt(token []byte) {
	if body := token[:len(token)-trailerSize]; w.cipher != nil {
		w.cipher.XORKeyStream(body, body)
	}
}

func (d *digest) Protects() bool { return d.qop != "auth" }

func (d *digest) Wrap(message []byte) ([]byte, error) {
	token := slices.Concat(message, d.sent.seal(message))
	d.sent.crypt(token)
	return token, nil
}

func (d *digest) Unwrap(token []byte) ([]byte, error) {
	if size := len(token) - signatureSize - trailerSize; size >= 0 {
		if d.arrived.crypt(token); hmac.Equal(token[size:], d.arrived.seal(token[:size])) {
			return token[:size], nil
		}
	}
	return nil, errors.New("a reply fails its integrity check")
}
