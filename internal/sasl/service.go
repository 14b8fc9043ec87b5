package sasl

import (
	"cmp"
	"encoding/asn1"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana"
	"github.com/jcmturner/gokrb5/v8/iana/asnAppTag"
	"github.com/jcmturner/gokrb5/v8/iana/flags"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/iana/msgtype"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"
)

// A Service checks the tickets that clients bring for its principals. Once they are added it is
// safe for concurrent use.
type Service struct {
	keys keytab.Keytab
	mu   sync.Mutex // gokrb5 looks a ticket up in its cache of replays, and adds it, in two steps
}

// Add takes the keys of one principal, such as "hive/host@REALM", from a keytab.
func (s *Service) Add(path, principal string) error {
	all := keytab.New()
	if err := readSecrets(path, "keytab", all.Unmarshal); err != nil {
		return err
	}
	before := len(s.keys.Entries)
	for _, entry := range all.Entries {
		if name := strings.Join(entry.Principal.Components, "/"); principal == name || principal == name+"@"+entry.Principal.Realm {
			s.keys.Entries = append(s.keys.Entries, entry)
		}
	}
	if len(s.keys.Entries) == before {
		return fmt.Errorf("the keytab %s has no key for %s", path, principal)
	}
	return nil
}

// A peer is a client whose ticket was good.
type peer struct {
	principal string
	// user is the principal's first part if it is of the service's realm, as by Hadoop's default
	// rule, and else all of it.
	user  string
	reply []byte // the proof of the service's identity, if the client asked for one
	layer *GSSAPI
}

// verify checks the first token of RFC 4121.
func (s *Service) verify(first []byte) (p *peer, err error) {
	defer refuseOnPanic(&err)
	var token spnego.KRB5Token
	if token.Unmarshal(first) != nil || !token.IsAPReq() {
		return nil, errToken
	}
	request := &token.APReq
	if err := s.check(request); err != nil {
		return nil, err
	}
	ticket, proof := request.Ticket.DecryptedEncPart, request.Authenticator
	p = &peer{principal: ticket.CName.PrincipalNameString() + "@" + ticket.CRealm}
	if p.user = p.principal; ticket.CRealm == request.Ticket.Realm {
		p.user = ticket.CName.NameString[0]
	}
	p.layer = &GSSAPI{key: ticket.Key, flags: sentByAcceptor, sent: uint64(uint32(proof.SeqNumber)), received: uint64(uint32(proof.SeqNumber))}
	if len(proof.SubKey.KeyValue) > 0 {
		p.layer.key = proof.SubKey
	}
	if types.IsFlagSet(&request.APOptions, flags.APOptionMutualRequired) {
		p.layer.sent = p.layer.sent&(1<<30-1) | 1 // Java reads it as a signed integer, and zero would be left out
		p.reply, err = replyToken(ticket.Key, messages.EncAPRepPart{
			CTime: proof.CTime.UTC(), Cusec: proof.Cusec, SequenceNumber: int64(p.layer.sent),
		})
	}
	return p, cmp.Or(err, p.layer.chooseCipher())
}

// refuseOnPanic is deferred around gokrb5, which panics on some tokens that are too short.
func refuseOnPanic(err *error) {
	if recover() != nil {
		*err = errToken
	}
}

func (s *Service) check(request *messages.APReq) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ok, _, err := service.VerifyAPREQ(request, service.NewSettings(&s.keys, service.DecodePAC(false)))
	if refusal, told := errors.AsType[messages.KRBError](err); told {
		return fmt.Errorf("the Kerberos ticket was refused: %s", refusal.EText)
	}
	if !ok || err != nil {
		return errors.New("the Kerberos ticket is not for this service, or was made for an older key")
	}
	return nil
}

// replyToken encodes the AP-REP of RFC 4120, 5.5.2, which gokrb5 can only read.
func replyToken(key types.EncryptionKey, part messages.EncAPRepPart) ([]byte, error) {
	application := func(value any, tag int) ([]byte, error) {
		return asn1.MarshalWithParams(value, fmt.Sprint("application,explicit,tag:", tag))
	}
	plain, err := application(part, asnAppTag.EncAPRepPart)
	if err != nil {
		return nil, err
	}
	sealed, err := crypto.GetEncryptedData(plain, key, keyusage.AP_REP_ENCPART, 0)
	if err != nil {
		return nil, err
	}
	reply, err := application(messages.APRep{PVNO: iana.PVNO, MsgType: msgtype.KRB_AP_REP, EncPart: sealed}, asnAppTag.APREP)
	if err != nil {
		return nil, err
	}
	mechanism, err := asn1.Marshal(asn1.ObjectIdentifier(gssapi.OIDKRB5.OID()))
	if err != nil {
		return nil, err
	}
	const replyID = "\x02\x00" // RFC 4121, 4.1
	return asn1.Marshal(asn1.RawValue{Class: asn1.ClassApplication, IsCompound: true, Bytes: slices.Concat(mechanism, []byte(replyID), reply)})
}

const negotiateScheme = "Negotiate "

// Negotiate returns the Authorization header of one HTTP request to a service.
func Negotiate(login *Login, service string) (string, error) {
	_, token, err := StartGSSAPI(login, service, Authentication)
	return negotiateScheme + base64.StdEncoding.EncodeToString(token), err
}

// AcceptHTTP checks an Authorization header, and returns the user and any WWW-Authenticate header
// for the response. Hive's JDBC driver sends a bare Kerberos token, and browsers one within SPNEGO.
func (s *Service) AcceptHTTP(authorization string) (user, answer string, err error) {
	defer refuseOnPanic(&err)
	text, ok := strings.CutPrefix(authorization, negotiateScheme)
	// Hive's HttpKerberosRequestInterceptor puts the scheme in the header's name, so a colon follows it.
	token, err := base64.StdEncoding.DecodeString(strings.Trim(text, ": "))
	if !ok || err != nil || len(token) > maxTokenBytes {
		return "", "", errors.New("this server needs Kerberos, by Negotiate")
	}
	var outer spnego.SPNEGOToken
	wrapped := outer.Unmarshal(token) == nil && outer.Init
	if wrapped {
		token = outer.NegTokenInit.MechTokenBytes
	}
	p, err := s.verify(token)
	if err != nil {
		return "", "", err
	}
	reply := p.reply
	if wrapped {
		done := spnego.NegTokenResp{SupportedMech: outer.NegTokenInit.MechTypes[0], ResponseToken: reply}
		if reply, err = done.Marshal(); err != nil {
			return "", "", err
		}
	}
	if reply != nil {
		answer = negotiateScheme + base64.StdEncoding.EncodeToString(reply)
	}
	return p.user, answer, nil
}
