// Package client runs statements on any HiveServer2, and gives their results as a ql.Session does.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/sasl"
	"hq/ql"
)

const (
	// loginTimeout ends the wait for a server that speaks another protocol, and waits for more.
	loginTimeout = 60 * time.Second
	// cancelTimeout is how long a server may take to stop a statement or close a session.
	cancelTimeout = 10 * time.Second
)

// A Client is one session on a server. It runs one statement at a time; only Progress may be called
// meanwhile.
type Client struct {
	url   *URL
	login *sasl.Login
	tls   *tls.Config

	*link
	session  *hiveserver.TSessionHandle
	lost     error // once set, the link is severed
	progress atomic.Pointer[ql.Progress]
}

// An Error is a failure that the server reports.
type Error struct {
	Message string
	State   string // SQLSTATE
	Code    int32
}

func (e *Error) Error() string { return e.Message }

// Dial opens a session. login is used only if the URL names a Kerberos principal.
func Dial(ctx context.Context, url *URL, login *sasl.Login) (*Client, error) {
	c := &Client{url: url, login: login}
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	if err := c.open(ctx); err != nil {
		return nil, fmt.Errorf("could not open a session on %s: %w", url.Address(), cmp.Or(ctx.Err(), err))
	}
	return c, nil
}

func (c *Client) open(ctx context.Context) (err error) {
	u := c.url
	if u.Password != "" && u.TakesPassword() && !u.tls && !u.plainPassword && !u.IsLoopback() {
		return errors.New("the password would cross the network in the clear; add ;ssl=true to the URL, " +
			"leave the password out if the server checks none, or add ;allowPlainPassword=true")
	}
	if u.tls {
		if c.tls, err = u.tlsConfig(); err != nil {
			return err
		}
	}
	if c.link, err = c.dial(ctx); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, c.sever)()
	reply, err := c.rpc.OpenSession(context.Background(), c.openRequest())
	if err != nil {
		err = mismatched(err)
	} else {
		c.session, err = reply.SessionHandle, failure(reply.Status)
	}
	if err == nil && (c.session == nil || reply.ServerProtocolVersion < hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V6) {
		err = errors.New("a server older than Hive 0.13 is not supported")
	}
	if err != nil {
		c.sever()
	}
	return err
}

func (c *Client) openRequest() *hiveserver.TOpenSessionReq {
	u := c.url
	configuration := map[string]string{"use:database": cmp.Or(u.Database, "default")}
	for name, value := range u.Settings {
		configuration["set:hiveconf:"+name] = value
	}
	for name, value := range u.Variables {
		configuration["set:hivevar:"+name] = value
	}
	if u.proxyUser != "" {
		configuration["hive.server2.proxy.user"] = u.proxyUser
	}
	request := &hiveserver.TOpenSessionReq{
		ClientProtocol: hiveserver.TProtocolVersion_HIVE_CLI_SERVICE_PROTOCOL_V10, Configuration: configuration,
	}
	if u.noSASL {
		request.Username = new(cmp.Or(u.User, anonymous))
	}
	return request
}

// Close ends the session.
func (c *Client) Close() error {
	defer c.sever()
	if c.lost != nil {
		return nil
	}
	defer time.AfterFunc(cancelTimeout, c.sever).Stop()
	_, err := call(c, c.rpc.CloseSession, &hiveserver.TCloseSessionReq{SessionHandle: c.session})
	return err
}

// Progress returns how far the running statement has come, as far as the server tells.
func (c *Client) Progress() ql.Progress {
	if p := c.progress.Load(); p != nil {
		return *p
	}
	return ql.Progress{}
}

// call makes one call, and turns its status into an error. After a failure of the link no call is
// made again, since a reply may be half read.
func call[Request any, Reply interface{ GetStatus() *hiveserver.TStatus }](
	c *Client, method func(context.Context, Request) (Reply, error), request Request,
) (reply Reply, err error) {
	if c.lost == nil {
		if reply, err = method(context.Background(), request); err == nil {
			return reply, failure(reply.GetStatus())
		}
		c.lost = fmt.Errorf("the connection to %s is lost: %w", c.url.Address(), err)
		c.sever()
	}
	return reply, c.lost
}

func failure(status *hiveserver.TStatus) error {
	switch status.StatusCode {
	case hiveserver.TStatusCode_ERROR_STATUS, hiveserver.TStatusCode_INVALID_HANDLE_STATUS:
		message := cmp.Or(status.GetErrorMessage(), strings.Join(status.InfoMessages, "\n"), status.StatusCode.String())
		return &Error{Message: message, State: status.GetSqlState(), Code: status.GetErrorCode()}
	}
	return nil
}
