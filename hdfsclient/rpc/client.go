// Package rpc is a client of Hadoop's RPC. Many calls share one connection, which may be
// authenticated and protected with SASL, and a call follows the active server through a failover.
package rpc

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	connectTimeout = 20 * time.Second
	// replyTimeout is how long a server may leave a call unanswered before it is taken for dead.
	replyTimeout = 2 * time.Minute
)

// Options say whom a Client calls, and as whom.
type Options struct {
	Addresses []string // of the servers, of which one is active
	Protocol  string   // the Java interface
	// User is who the calls are for, and RealUser who makes them, if that is another. With Login,
	// RealUser is whoever logs in, and User is set only to act for another.
	User, RealUser string
	Login          *Login // nil for simple authentication
	// Patience is how long a call is repeated while servers fail over or leave safe mode.
	Patience time.Duration
	Dial     func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Client connects on first use, and again whenever it must. It is safe for concurrent use.
type Client struct {
	options Options
	id      [16]byte
	calls   atomic.Uint32
	active  atomic.Int32 // index of the address that answered last
	reached atomic.Bool

	mu    sync.Mutex
	conns []*conn // parallel to the addresses
}

// NewClient returns a client, which must be closed.
func NewClient(options Options) *Client {
	c := &Client{options: options, conns: make([]*conn, len(options.Addresses))}
	_, _ = rand.Read(c.id[:]) // it never fails
	return c
}

// Close ends the connections, and fails the calls on them.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, open := range c.conns {
		if open != nil {
			open.end(errClosed)
		}
	}
}

var errClosed = errors.New("the file system was closed")

// Active returns the index of the address that answered last.
func (c *Client) Active() int { return int(c.active.Load()) }

// An Exception is what a server threw.
type Exception struct {
	Class   string // without its package
	Message string // without the Java stack
}

// NewException returns the exception of a full class name and message.
func NewException(class, message string) *Exception {
	message, _, _ = strings.Cut(message, "\n")
	return &Exception{Class: class[strings.LastIndexAny(class, ".$")+1:], Message: message}
}

func (e *Exception) Error() string { return e.Class + ": " + e.Message }

// Threw reports whether err is an Exception of the class.
func Threw(err error, class string) bool {
	thrown, ok := errors.AsType[*Exception](err)
	return ok && thrown.Class == class
}

// Call makes a call. Every attempt carries the same number, by which the namenode's retry cache, which
// its standby shares, makes a change only once though a reply is lost.
func (c *Client) Call(ctx context.Context, method string, request Message) (Message, error) {
	id, start := int32(c.calls.Add(1)&math.MaxInt32), time.Now()
	call := Message{}.WithText(1, method).WithText(2, c.options.Protocol).WithInt(3, 1)
	for attempt, pause := int32(0), time.Duration(0); ; pause = min(2*pause+50*time.Millisecond, 2*time.Second) {
		var failures []string
		for i, first := 0, c.Active(); i < len(c.conns); i, attempt = i+1, attempt+1 {
			server := (first + i) % len(c.conns)
			reply, err := c.connection(server).call(ctx, id, Frame(requestHeader(c.id[:], id, attempt), call, request))
			_, thrown := errors.AsType[*Exception](err)
			if err == nil || thrown {
				c.reached.Store(true)
			}
			if ctx.Err() != nil && err != nil {
				return nil, context.Cause(ctx)
			}
			if !passing(err) {
				c.active.Store(int32(server))
				return reply, err
			}
			failures = append(failures, c.options.Addresses[server]+": "+err.Error())
		}
		// Servers that never answered are more likely a wrong address than a restart.
		if !c.reached.Load() || pause > 0 && time.Since(start) > c.options.Patience {
			return nil, fmt.Errorf("no server is available (%s)", strings.Join(failures, "; "))
		}
		if err := Sleep(ctx, pause); err != nil {
			return nil, err
		}
	}
}

// Sleep waits, unless ctx ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

// passing reports whether an error is one of the connection, or of a server that is not ready.
func passing(err error) bool {
	if thrown, ok := errors.AsType[*Exception](err); ok {
		switch thrown.Class {
		case "StandbyException", "ObserverRetryOnActiveException", "RetriableException", "SafeModeException", "NotReplicatedYetException":
			return true
		}
		return false
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, errSilent)
}

// connection returns one that is open or being opened.
func (c *Client) connection(server int) *conn {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.conns[server] == nil || c.conns[server].life.Err() != nil {
		c.conns[server] = connect(c, c.options.Addresses[server])
	}
	return c.conns[server]
}
