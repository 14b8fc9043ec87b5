package sasl

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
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

const maxTokenBytes = 1 << 20

// DialThrift logs in to a service over conn as Thrift's TSaslClientTransport does, and returns the
// stream to use from then on. Each Write must be one whole message: a server takes a frame as such.
func DialThrift(conn io.ReadWriter, login *Login, service string, allowed Protection) (io.ReadWriter, error) {
	g, token, err := StartGSSAPI(login, service, allowed)
	if err != nil {
		return nil, err
	}
	request := slices.Concat([]byte{statusStart}, frame([]byte("GSSAPI")), []byte{statusOK}, frame(token))
	for done := false; ; {
		if _, err := conn.Write(request); err != nil {
			return nil, err
		}
		status, challenge, err := readStatus(conn)
		switch {
		case err != nil:
			return nil, fmt.Errorf("no answer to the Kerberos login (is hive.metastore.sasl.enabled as on the server?): %w", err)
		case status == statusBad || status == statusError:
			return nil, loginFailure(fmt.Errorf("the server refused the ticket for %s: %q", service, challenge))
		case done && status == statusComplete:
			return &thriftStream{conn: conn, layer: g}, nil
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

type thriftStream struct {
	conn   io.ReadWriter
	layer  *GSSAPI
	unread []byte
}

func (s *thriftStream) Write(message []byte) (n int, err error) {
	payload := message
	if s.layer.Protection != Authentication {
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
	for len(s.unread) == 0 {
		payload, err := readFrame(s.conn, 1<<31-1)
		if err == nil && s.layer.Protection != Authentication {
			payload, err = s.layer.Unwrap(payload)
		}
		if err != nil {
			return 0, err
		}
		s.unread = payload
	}
	n = copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}
