package rpc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// A Login is a way to authenticate.
type Login struct {
	Method string // "KERBEROS" or "TOKEN"
	// Start begins an exchange with the server at address, which calls itself service/host.
	Start func(address, service, host string) (Mechanism, error)
}

// A Mechanism is the client's side of one SASL exchange.
type Mechanism interface {
	// Step answers a challenge. done says that the server has proved itself, and needs to send no more.
	Step(challenge []byte) (response []byte, done bool, err error)
	// Protects reports, once Step is done, whether what follows must pass through Wrap and Unwrap.
	// Those two may run at the same time.
	Protects() bool
	Wrap(message []byte) ([]byte, error)
	Unwrap(token []byte) ([]byte, error)
}

// The states of RpcSaslProto.
const (
	saslSuccess = iota
	saslNegotiate
	saslInitiate
	saslChallenge
	saslResponse
	saslWrap
)

// greet sets a new connection up, and returns the stream for its calls.
func (c *Client) greet(address string, stream io.ReadWriter) (_ io.ReadWriter, err error) {
	const version, plain, withSASL = 9, 0, 0xdf
	options, hello := c.options, []byte{'h', 'r', 'p', 'c', version, 0, plain}
	if options.Login != nil {
		hello[6] = withSASL
	}
	if _, err := stream.Write(hello); err != nil {
		return nil, err
	}
	if options.Login != nil {
		s := &saslStream{stream: stream, header: requestHeader(c.id[:], saslCall, -1)}
		if err := s.authenticate(address, options.Login); err != nil {
			return nil, err
		}
		if s.mechanism.Protects() {
			stream = s
		}
	}
	about := Message{}.WithText(3, options.Protocol)
	if options.User != "" {
		user := Message{}.WithText(1, options.User)
		if options.RealUser != "" {
			user = user.WithText(2, options.RealUser)
		}
		about = about.With(2, user)
	}
	_, err = stream.Write(Frame(requestHeader(c.id[:], contextCall, -1), about))
	return stream, err
}

// A saslStream carries an exchange, and then the bytes that its mechanism protects.
type saslStream struct {
	stream    io.ReadWriter
	header    Message
	mechanism Mechanism
	unread    bytes.Reader
}

func (s *saslStream) send(state int64, fields Message) error {
	_, err := s.stream.Write(Frame(s.header, fields.WithInt(2, state)))
	return err
}

func (s *saslStream) receive() (Message, error) {
	reply, err := ReadFrame(s.stream)
	if err != nil {
		return nil, err
	}
	return outcome(reply)
}

func (s *saslStream) exchange(state int64, fields Message) (Message, error) {
	if err := s.send(state, fields); err != nil {
		return nil, err
	}
	return s.receive()
}

func (s *saslStream) authenticate(address string, login *Login) error {
	reply, err := s.exchange(saslNegotiate, nil)
	if err != nil {
		return err
	}
	offers := slices.Collect(reply.All(4))
	chosen := slices.IndexFunc(offers, func(offer Message) bool { return offer.Text(1) == login.Method })
	if chosen < 0 {
		return fmt.Errorf("%s does not offer %s authentication, which the configuration asks for", address, login.Method)
	}
	offer := offers[chosen]
	if s.mechanism, err = login.Start(address, offer.Text(3), offer.Text(4)); err != nil {
		return err
	}
	response, done, err := s.mechanism.Step(offer.Get(5))
	state, fields := int64(saslInitiate), Message{}.With(4, offer.Without(5))
	for ; err == nil; state, fields = saslResponse, nil {
		if reply, err = s.exchange(state, fields.With(3, response)); err != nil {
			break
		}
		if !done {
			response, done, err = s.mechanism.Step(reply.Get(3))
		} else if reply.Int(2) == saslChallenge {
			return errors.New("the server's authentication does not end")
		}
		if reply.Int(2) == saslChallenge {
			continue
		}
		if err == nil && (!done || reply.Int(2) != saslSuccess) {
			return errors.New("the server did not prove who it is")
		}
		break
	}
	return err
}

func (s *saslStream) Write(p []byte) (int, error) {
	const largestPiece = 32 << 10 // well within the 64 KB that Java receives
	for piece := range slices.Chunk(p, largestPiece) {
		token, err := s.mechanism.Wrap(piece)
		if err == nil {
			err = s.send(saslWrap, Message{}.With(3, token))
		}
		if err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (s *saslStream) Read(p []byte) (int, error) {
	for s.unread.Len() == 0 {
		reply, err := s.receive()
		if err != nil {
			return 0, err
		}
		plain, err := s.mechanism.Unwrap(reply.Get(3))
		if err != nil {
			return 0, err
		}
		s.unread.Reset(plain)
	}
	return s.unread.Read(p)
}
