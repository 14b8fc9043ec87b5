package sasl

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// The statuses of Thrift's SASL negotiation.
const (
	statusStart    = 1
	statusOK       = 2
	statusBad      = 3
	statusError    = 4
	statusComplete = 5
)

// maxTokenBytes bounds a message of the negotiation. Active Directory's largest ticket has 64 KB.
const maxTokenBytes = 128 << 10

// ErrRefused is the cause of a login that the server turned down.
var ErrRefused = errors.New("the login was refused")

// DialPlain logs in over conn with a password, and returns a stream like that of DialThrift.
func DialPlain(conn io.ReadWriter, user, password string) (io.ReadWriter, error) {
	if _, err := conn.Write(opening("PLAIN", statusComplete, []byte("\x00"+user+"\x00"+password))); err != nil {
		return nil, err
	}
	status, reason, err := readStatus(conn)
	if err != nil {
		return nil, fmt.Errorf("no answer to the login: %w", err)
	}
	if status != statusComplete {
		return nil, fmt.Errorf("%w: %q", ErrRefused, reason)
	}
	return &thriftStream{conn: conn}, nil
}

// opening returns a client's first two messages.
func opening(mechanism string, status byte, token []byte) []byte {
	return slices.Concat([]byte{statusStart}, frame([]byte(mechanism)), []byte{status}, frame(token))
}

// DialThrift logs in to a service over conn as Thrift's TSaslClientTransport does, and returns the
// stream to use from then on. Each Write must be one whole message: a server takes a frame as such.
func DialThrift(conn io.ReadWriter, login *Login, service string, allowed Protection) (io.ReadWriter, error) {
	g, token, err := StartGSSAPI(login, service, allowed)
	if err != nil {
		return nil, err
	}
	request := opening("GSSAPI", statusOK, token)
	for done := false; ; {
		if _, err := conn.Write(request); err != nil {
			return nil, err
		}
		status, challenge, err := readStatus(conn)
		switch {
		case err != nil:
			return nil, fmt.Errorf("no answer to the Kerberos login (is hive.metastore.sasl.enabled as on the server?): %w", err)
		case status == statusBad || status == statusError:
			return nil, loginFailure(fmt.Errorf("%w: the server refused the ticket for %s: %q", ErrRefused, service, challenge))
		case done && status == statusComplete:
			return g.stream(conn, math.MaxInt32), nil
		case done || status != statusOK:
			return nil, errToken
		}
		if token, done, err = g.Step(challenge); err != nil {
			return nil, err
		}
		if request = append([]byte{statusOK}, frame(token)...); done {
			request[0] = statusComplete
		}
	}
}

func frame(payload []byte) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(payload)), uint32(len(payload))), payload...)
}

func readStatus(r io.Reader) (status byte, payload []byte, err error) {
	var first [1]byte
	if _, err := io.ReadFull(r, first[:]); err != nil {
		return 0, nil, err
	}
	payload, err = readFrame(r, maxTokenBytes)
	return first[0], payload, err
}

// readFrame allocates only as the bytes arrive.
func readFrame(r io.Reader, limit int64) ([]byte, error) {
	var length uint32
	if err := binary.Read(r, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	if int64(length) > limit {
		return nil, fmt.Errorf("a frame claims %d bytes, and the limit is %d", length, limit)
	}
	var payload bytes.Buffer
	_, err := io.CopyN(&payload, r, int64(length))
	return payload.Bytes(), err
}

// A thriftStream frames what is written to it, and joins the frames that it reads.
type thriftStream struct {
	conn       io.ReadWriter
	layer      *GSSAPI // nil if frames are not protected
	maxWrapped int64   // the largest protected frame, which must be held whole
	unread     io.LimitedReader
}

func (g *GSSAPI) stream(conn io.ReadWriter, maxWrapped int64) *thriftStream {
	if g.Protection == Authentication {
		return &thriftStream{conn: conn}
	}
	return &thriftStream{conn: conn, layer: g, maxWrapped: maxWrapped}
}

func (s *thriftStream) Write(message []byte) (n int, err error) {
	payload := message
	if s.layer != nil {
		if payload, err = s.layer.Wrap(message); err != nil {
			return 0, err
		}
	}
	if _, err := s.conn.Write(frame(payload)); err != nil {
		return 0, err
	}
	return len(message), nil
}

func (s *thriftStream) Read(p []byte) (n int, err error) {
	for s.unread.N == 0 {
		if err := s.nextFrame(); err != nil {
			return 0, err
		}
	}
	if n, err = s.unread.Read(p); errors.Is(err, io.EOF) && s.unread.N > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (s *thriftStream) nextFrame() error {
	if s.layer == nil {
		var length uint32
		err := binary.Read(s.conn, binary.BigEndian, &length)
		s.unread = io.LimitedReader{R: s.conn, N: int64(length)}
		return err
	}
	payload, err := readFrame(s.conn, s.maxWrapped)
	if err == nil {
		payload, err = s.layer.Unwrap(payload)
	}
	if err == nil {
		s.unread = io.LimitedReader{R: bytes.NewReader(payload), N: int64(len(payload))}
	}
	return err
}
