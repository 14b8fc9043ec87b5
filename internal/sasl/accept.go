package sasl

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"strings"
)

// An Acceptor is the server's side of Thrift's SASL transport. It offers the mechanisms whose
// fields are set, and is safe for concurrent use if Password is.
type Acceptor struct {
	// Password checks a login by PLAIN, and returns the user. The client is shown its error.
	Password func(user, password string) (string, error)
	// Service checks a login by GSSAPI, after which the client picks one of Protection.
	Service    *Service
	Protection Protection
}

// Accept runs the negotiation over conn, and returns the user and a stream like that of DialThrift.
// It tells the client why a login failed.
func (a Acceptor) Accept(conn io.ReadWriter) (user string, stream io.ReadWriter, err error) {
	if user, stream, err = a.negotiate(conn); err != nil {
		_ = writeStatus(conn, statusBad, []byte(err.Error())) // the client may be gone
		return "", nil, err
	}
	return user, stream, writeStatus(conn, statusComplete, nil)
}

func (a Acceptor) negotiate(conn io.ReadWriter) (user string, stream io.ReadWriter, err error) {
	status, mechanism, err := readStatus(conn)
	if err != nil {
		return "", nil, err
	}
	if status != statusStart {
		return "", nil, errors.New("SASL does not start with a mechanism")
	}
	// Read even for a mechanism that is refused: closing over unread bytes could lose the reason.
	first, err := readResponse(conn)
	switch name := string(mechanism); {
	case err != nil:
		return "", nil, err
	case name == "PLAIN" && a.Password != nil:
		user, err = a.plain(string(first))
		return user, &thriftStream{conn: conn}, err
	case name == "GSSAPI" && a.Service != nil:
		return a.gssapi(conn, first)
	case a.Service != nil:
		return "", nil, fmt.Errorf("the mechanism %.20q is not supported; this server needs Kerberos", name)
	default:
		return "", nil, fmt.Errorf("the mechanism %.20q is not supported; this server needs PLAIN", name)
	}
}

var errOtherUser = errors.New("acting for another user is not supported")

// plain follows RFC 4616.
func (a Acceptor) plain(message string) (string, error) {
	parts := strings.Split(message, "\x00")
	if len(parts) != 3 {
		return "", errors.New("the PLAIN message is damaged")
	}
	if parts[0] != "" && parts[0] != parts[1] {
		return "", errOtherUser
	}
	return a.Password(parts[1], parts[2])
}

// gssapi follows RFC 4752.
func (a Acceptor) gssapi(conn io.ReadWriter, token []byte) (string, io.ReadWriter, error) {
	peer, err := a.Service.verify(token)
	if err == nil && peer.reply != nil {
		_, err = exchange(conn, peer.reply)
	}
	if err != nil {
		return "", nil, err
	}
	g := peer.layer
	offer, err := g.wrap(binary.BigEndian.AppendUint32(nil, uint32(a.Protection)<<24|maxBuffer), false)
	if err == nil {
		token, err = exchange(conn, offer)
	}
	if err != nil {
		return "", nil, err
	}
	choice, err := g.unwrap(token, false)
	if err != nil || len(choice) < 4 {
		return "", nil, errToken
	}
	if g.Protection = Protection(choice[0]); bits.OnesCount8(choice[0]) != 1 || g.Protection&a.Protection == 0 {
		return "", nil, errors.New("the client chose a protection that hive.server2.thrift.sasl.qop does not allow")
	}
	if name := strings.TrimRight(string(choice[4:]), "\x00"); name != "" && name != peer.principal && name != peer.user {
		return "", nil, errOtherUser
	}
	return peer.user, g.stream(conn, maxBuffer), nil
}

func exchange(conn io.ReadWriter, challenge []byte) ([]byte, error) {
	if err := writeStatus(conn, statusOK, challenge); err != nil {
		return nil, err
	}
	return readResponse(conn)
}

// readResponse takes either status: Java marks its last response as complete, and Python does not.
func readResponse(r io.Reader) ([]byte, error) {
	status, payload, err := readStatus(r)
	if err == nil && status != statusOK && status != statusComplete {
		err = errors.New("the client gave the login up")
	}
	return payload, err
}

func writeStatus(w io.Writer, status byte, payload []byte) error {
	_, err := w.Write(append([]byte{status}, frame(payload)...))
	return err
}
