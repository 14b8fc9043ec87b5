package rpc

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// The numbers of the calls that set a connection up.
const (
	contextCall = -3
	saslCall    = -33
)

var errSilent = errors.New("it does not answer")

// A conn is one connection, on which replies come in any order.
type conn struct {
	life context.Context // its cause is why the connection ended
	end  context.CancelCauseFunc

	outbox chan []byte
	mu     sync.Mutex
	waits  map[int32]chan []Message // by call
}

func requestHeader(client []byte, call, attempt int32) Message {
	const protocolBuffers = 2
	zigzag := func(n int32) int64 { return int64(protowire.EncodeZigZag(int64(n))) }
	return Message{}.WithInt(1, protocolBuffers).WithInt(2, 0).WithInt(3, zigzag(call)).With(4, client).WithInt(5, zigzag(attempt))
}

// outcome returns the body of a reply, or what the server threw.
func outcome(reply []Message) (Message, error) {
	if header := reply[0]; header.Int(2) != 0 {
		return nil, NewException(header.Text(4), header.Text(5))
	}
	return reply[1], nil
}

// connect returns at once. The connection is made in the background, so that it is no one caller's to cancel.
func connect(client *Client, address string) *conn {
	c := &conn{outbox: make(chan []byte), waits: map[int32]chan []Message{}}
	c.life, c.end = context.WithCancelCause(context.Background())
	go func() { c.end(c.serve(client, address)) }()
	return c
}

func (c *conn) serve(client *Client, address string) error {
	limit := time.AfterFunc(connectTimeout, func() { c.end(errSilent) })
	defer limit.Stop()
	socket, err := client.options.Dial(c.life, "tcp", address)
	if err != nil {
		return err
	}
	context.AfterFunc(c.life, func() { _ = socket.Close() })
	stream, err := client.greet(address, struct {
		io.Reader
		io.Writer
	}{bufio.NewReaderSize(socket, 64<<10), socket})
	if err != nil {
		return err
	}
	limit.Stop()
	go c.send(stream)
	return c.receive(stream)
}

func (c *conn) send(w io.Writer) {
	for {
		select {
		case <-c.life.Done():
			return
		case frame := <-c.outbox:
			if _, err := w.Write(frame); err != nil {
				// The server may have said why it hung up, and receive is about to read that.
				_ = Sleep(c.life, time.Second)
				c.end(err)
			}
		}
	}
}

func (c *conn) receive(r io.Reader) error {
	const fatal = 2
	for {
		reply, err := ReadFrame(r)
		if err != nil {
			return err
		}
		if reply[0].Int(2) == fatal {
			_, err := outcome(reply)
			return err
		}
		id := int32(reply[0].Int(1))
		c.mu.Lock()
		if wait := c.waits[id]; wait != nil {
			wait <- reply
			delete(c.waits, id)
		}
		c.mu.Unlock()
	}
}

func (c *conn) call(ctx context.Context, id int32, frame []byte) (Message, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	wait := make(chan []Message, 1)
	c.mu.Lock()
	c.waits[id] = wait
	c.mu.Unlock()
	limit := time.AfterFunc(replyTimeout, func() { c.end(errSilent) })
	defer func() {
		limit.Stop()
		c.mu.Lock()
		delete(c.waits, id)
		c.mu.Unlock()
	}()
	for outbox := c.outbox; ; outbox = nil {
		select {
		case outbox <- frame:
		case reply := <-wait:
			return outcome(reply)
		case <-c.life.Done():
			return nil, context.Cause(c.life)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
