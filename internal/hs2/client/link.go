package client

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"syscall"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/sasl"
)

const (
	maxValueBytes = 512 << 20 // the longest record that hq reads from a file
	anonymous     = "anonymous"
)

// A link carries one call at a time to a server. Cancelling the context that dialled it does not end it.
type link struct {
	rpc   *hiveserver.TCLIServiceClient
	sever func() // ends it, and any call that waits; it may be called at any time
}

// requests holds each message until it is whole, as SASL's frames and HTTP need.
type requests struct {
	*thrift.TMemoryBuffer
	send func(message []byte) error
}

func (r requests) Flush(context.Context) error {
	defer r.Reset()
	return r.send(r.Bytes())
}

func newLink(send func(message []byte) error, replies io.Reader, sever func()) *link {
	limits := &thrift.TConfiguration{MaxMessageSize: maxValueBytes, TBinaryStrictRead: new(true)}
	in := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportR(replies), limits)
	out := thrift.NewTBinaryProtocolConf(requests{thrift.NewTMemoryBuffer(), send}, limits)
	return &link{rpc: hiveserver.NewTCLIServiceClient(thrift.NewTStandardClient(in, out)), sever: sever}
}

func (c *Client) dial(ctx context.Context) (*link, error) {
	if c.url.http {
		return c.httpLink(), nil
	}
	socket, err := (&net.Dialer{}).DialContext(ctx, "tcp", c.url.Address())
	if err != nil {
		return nil, err
	}
	sever := func() { _ = socket.Close() }
	defer context.AfterFunc(ctx, sever)()
	stream, err := c.logIn(socket)
	if err != nil {
		sever()
		if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
			err = mismatched(err)
		}
		return nil, err
	}
	send := func(message []byte) error {
		if c.url.timeout > 0 {
			_ = socket.SetDeadline(time.Now().Add(c.url.timeout)) // if it is closed, Write says so
		}
		_, err := stream.Write(message)
		return err
	}
	return newLink(send, bufio.NewReaderSize(stream, 64<<10), sever), nil
}

// mismatched names the usual reason for a server to hang up without a word.
func mismatched(err error) error {
	return fmt.Errorf("%w (are auth, ssl and transportMode in the URL as on the server?)", err)
}

func (c *Client) logIn(socket net.Conn) (io.ReadWriter, error) {
	if c.tls != nil {
		socket = tls.Client(socket, c.tls)
	}
	switch u := c.url; {
	case u.noSASL:
		return socket, nil
	case u.principal != "":
		return sasl.DialThrift(socket, c.login, sasl.ServicePrincipal(u.principal, u.Host), u.protection)
	default:
		return sasl.DialPlain(socket, cmp.Or(u.User, anonymous), cmp.Or(u.Password, anonymous))
	}
}

func (c *Client) httpLink() *link {
	ctx, cancel := context.WithCancel(context.Background())
	cookies, _ := cookiejar.New(nil) // a load balancer finds the session's server by them
	web := &http.Client{
		Transport: &http.Transport{TLSClientConfig: c.tls}, Jar: cookies, Timeout: c.url.timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var reply bytes.Buffer
	send := func(message []byte) error {
		request, err := c.newRequest(ctx, bytes.Clone(message))
		if err != nil {
			return err
		}
		response, err := web.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("the server answered %s", response.Status)
		}
		_, err = reply.ReadFrom(io.LimitReader(response.Body, 2*maxValueBytes))
		return err
	}
	return newLink(send, &reply, func() {
		cancel()
		web.CloseIdleConnections()
	})
}

func (c *Client) newRequest(ctx context.Context, message []byte) (*http.Request, error) {
	u, protocol := c.url, "http://"
	if u.tls {
		protocol = "https://"
	}
	target := protocol + u.Address() + "/" + strings.TrimPrefix(cmp.Or(u.httpPath, "cliservice"), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-thrift")
	request.Header.Set("X-XSRF-HEADER", "true") // for the servers that have these filters on
	request.Header.Set("X-CSRF-TOKEN", "true")
	if u.principal == "" {
		request.SetBasicAuth(cmp.Or(u.User, anonymous), cmp.Or(u.Password, anonymous))
	} else {
		ticket, err := sasl.Negotiate(c.login, sasl.ServicePrincipal(u.principal, u.Host))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", ticket)
	}
	for name, value := range u.headers {
		request.Header.Set(name, value)
	}
	return request, nil
}
