package sasl

import (
	"bytes"
	"crypto/hmac"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/crypto/etype"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/chksumtype"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A Protection is a set of SASL's qualities of protection, as the bits of RFC 4752.
type Protection byte

// The qualities of protection, named as in hadoop.rpc.protection.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
	AnyProtection = Authentication | Integrity | Privacy
)

// ParseProtection reads a value of hadoop.rpc.protection. An empty one accepts what the server offers.
func ParseProtection(list string) (Protection, error) {
	if strings.TrimSpace(list) == "" {
		return AnyProtection, nil
	}
	var set Protection
	for name := range strings.SplitSeq(strings.ToLower(list), ",") {
		bit := slices.Index([]string{"authentication", "integrity", "privacy"}, strings.TrimSpace(name))
		if bit < 0 {
			return 0, fmt.Errorf("%q is not authentication, integrity or privacy", name)
		}
		set |= 1 << bit
	}
	return set, nil
}

// ServicePrincipal fills in the _HOST of a principal such as "hive/_HOST@EXAMPLE.COM".
func ServicePrincipal(pattern, host string) string {
	return strings.Replace(pattern, "/_HOST", "/"+strings.ToLower(host), 1)
}

// maxBuffer is the largest wrapped message that SASL's three bytes can announce.
const maxBuffer = 1<<24 - 1

// A GSSAPI is the client's side of one exchange of RFC 4752, with mutual authentication, and then
// either side of that connection's security layer. Wrap and Unwrap may run at the same time as each other.
type GSSAPI struct {
	// Protection is the one quality that was agreed, once Step has reported that it is done.
	Protection Protection
	// MaxMessage is then the most bytes that one call of Wrap may be given.
	MaxMessage int

	authenticator  types.Authenticator
	key            types.EncryptionKey
	cipher         etype.EType
	flags          byte // of each token that this side sends
	verified       bool // the server has proved who it is
	sent, received uint64
}

// StartGSSAPI gets a ticket for a service, such as "hive/host@REALM", and returns the first token.
// The exchange will pick the strongest of the allowed protections that the server offers.
func StartGSSAPI(login *Login, service string, allowed Protection) (g *GSSAPI, first []byte, err error) {
	client, identity, err := login.Client()
	if err != nil {
		return nil, nil, err
	}
	name, _, _ := strings.Cut(service, "@") // as in Java, krb5.conf's [domain_realm] decides the realm
	ticket, key, err := client.GetServiceTicket(name)
	if err != nil {
		return nil, nil, loginFailure(fmt.Errorf("%s gets no ticket for the service %s: %w", identity.Principal, service, err))
	}
	g = &GSSAPI{Protection: allowed, key: key}
	if g.authenticator, err = types.NewAuthenticator(client.Credentials.Domain(), client.Credentials.CName()); err != nil {
		return nil, nil, err
	}
	g.authenticator.SeqNumber &= 1<<30 - 1 // Java reads it as a signed integer
	g.sent = uint64(g.authenticator.SeqNumber)
	checksum := make([]byte, 24) // RFC 4121, 4.1.1: the length of the channel bindings, none, and flags
	binary.LittleEndian.PutUint32(checksum, 16)
	binary.LittleEndian.PutUint32(checksum[20:], gssapi.ContextFlagMutual|gssapi.ContextFlagSequence|gssapi.ContextFlagConf|gssapi.ContextFlagInteg)
	g.authenticator.Cksum = types.Checksum{CksumType: chksumtype.GSSAPI, Checksum: checksum}

	token, err := spnego.NewKRB5TokenAPREQ(client, ticket, key, nil, nil)
	if err == nil { // its own authenticator cannot be read back
		token.APReq, err = messages.NewAPReq(ticket, key, g.authenticator)
	}
	if err != nil {
		return nil, nil, err
	}
	types.SetFlag(&token.APReq.APOptions, flags.APOptionMutualRequired)
	first, err = token.Marshal()
	return g, first, err
}

// Step answers the server's next token. After the answer that comes with done, nothing more is sent.
func (g *GSSAPI) Step(challenge []byte) (response []byte, done bool, err error) {
	if !g.verified {
		return nil, false, g.verifyServer(challenge)
	}
	offer, err := g.unwrap(challenge, false)
	if err != nil {
		return nil, false, err
	}
	if len(offer) != 4 {
		return nil, false, errToken
	}
	common := g.Protection & Protection(offer[0])
	if common == 0 {
		return nil, false, errors.New("the server offers none of the protections in hadoop.rpc.protection")
	}
	const overhead = 128 // more than a wrap token adds
	g.Protection = 1 << (bits.Len8(byte(common)) - 1)
	g.MaxMessage = max(overhead, int(binary.BigEndian.Uint32(offer)&maxBuffer)-overhead)
	choice := uint32(g.Protection) << 24
	if g.Protection != Authentication {
		choice |= maxBuffer
	}
	response, err = g.wrap(binary.BigEndian.AppendUint32(nil, choice), false)
	return response, true, err
}

var errToken = errors.New("a Kerberos token is damaged or out of order")

// decrypt is crypto.DecryptMessage, which panics on a text that is too short.
func decrypt(text []byte, key types.EncryptionKey, usage uint32) ([]byte, error) {
	cipher, err := crypto.GetEtype(key.KeyType)
	if err != nil || len(text) < cipher.GetConfounderByteSize()+cipher.GetHMACBitLength()/8 {
		return nil, errToken
	}
	return cipher.DecryptMessage(key.KeyValue, text, usage)
}

func (g *GSSAPI) verifyServer(reply []byte) error {
	var token spnego.KRB5Token
	if err := token.Unmarshal(reply); err != nil {
		return errToken
	}
	if token.IsKRBError() {
		return token.KRBError
	}
	var part messages.EncAPRepPart
	plain, err := decrypt(token.APRep.EncPart.Cipher, g.key, keyusage.AP_REP_ENCPART)
	if err != nil || part.Unmarshal(plain) != nil || part.CTime.Unix() != g.authenticator.CTime.Unix() || part.Cusec != g.authenticator.Cusec {
		return errors.New("the server could not prove that it is the service")
	}
	if len(part.Subkey.KeyValue) > 0 {
		g.key, g.flags = part.Subkey, acceptorSubkey
	}
	err = g.chooseCipher()
	g.received, g.verified = uint64(part.SequenceNumber), err == nil
	return err
}

func (g *GSSAPI) chooseCipher() (err error) {
	if g.key.KeyType < etypeID.AES128_CTS_HMAC_SHA1_96 || g.key.KeyType > etypeID.AES256_CTS_HMAC_SHA384_192 {
		return fmt.Errorf("the session key has the encryption type %d, and hq supports only AES", g.key.KeyType)
	}
	g.cipher, err = crypto.GetEtype(g.key.KeyType)
	return err
}

// The header of a wrap token (RFC 4121, 4.2.6.2), and its flags.
const (
	headerSize     = 16
	sentByAcceptor = 1
	sealed         = 2
	acceptorSubkey = 4
)

// sealUsage returns the key usage of the side that sent a token.
func sealUsage(header []byte) uint32 {
	if header[2]&sentByAcceptor != 0 {
		return keyusage.GSSAPI_ACCEPTOR_SEAL
	}
	return keyusage.GSSAPI_INITIATOR_SEAL
}

// Wrap protects a message. It is for a Protection other than Authentication.
func (g *GSSAPI) Wrap(message []byte) ([]byte, error) {
	return g.wrap(message, g.Protection == Privacy)
}

// Unwrap checks and opens the other side's next message.
func (g *GSSAPI) Unwrap(token []byte) ([]byte, error) {
	return g.unwrap(token, g.Protection == Privacy)
}

func (g *GSSAPI) wrap(message []byte, seal bool) ([]byte, error) {
	header := binary.BigEndian.AppendUint64([]byte{5, 4, g.flags, 0xff, 0, 0, 0, 0}, g.sent)
	g.sent++
	if seal {
		header[2] |= sealed
		_, text, err := g.cipher.EncryptMessage(g.key.KeyValue, slices.Concat(message, header), sealUsage(header))
		return append(header, text...), err
	}
	sum, err := g.cipher.GetChecksumHash(g.key.KeyValue, slices.Concat(message, header), sealUsage(header))
	binary.BigEndian.PutUint16(header[4:], uint16(len(sum)))
	return slices.Concat(header, message, sum), err
}

func (g *GSSAPI) unwrap(token []byte, mustSeal bool) ([]byte, error) {
	if len(token) <= headerSize || token[0] != 5 || token[1] != 4 || token[2]&sentByAcceptor == g.flags&sentByAcceptor ||
		mustSeal && token[2]&sealed == 0 || uint32(binary.BigEndian.Uint64(token[8:])) != uint32(g.received) {
		return nil, errToken
	}
	g.received++
	header, body := slices.Clone(token[:headerSize]), token[headerSize:]
	extra, rotated := int(binary.BigEndian.Uint16(header[4:])), int(binary.BigEndian.Uint16(header[6:]))%len(body)
	body = slices.Concat(body[rotated:], body[:rotated])
	clear(header[6:8])
	if header[2]&sealed != 0 {
		plain, err := decrypt(body, g.key, sealUsage(header))
		if err != nil || len(plain) < extra+headerSize || !bytes.HasSuffix(plain, header) {
			return nil, errToken
		}
		return plain[:len(plain)-extra-headerSize], nil
	}
	if extra > len(body) {
		return nil, errToken
	}
	message := body[:len(body)-extra]
	clear(header[4:6])
	sum, err := g.cipher.GetChecksumHash(g.key.KeyValue, slices.Concat(message, header), sealUsage(header))
	if err != nil || !hmac.Equal(sum, body[len(message):]) {
		return nil, errToken
	}
	return message, nil
}
