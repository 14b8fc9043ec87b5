// Package metastore is a Hive Metastore of version 2.3, 3.1 or 4.x as a catalog.Catalog.
//
// A Metastore has no transaction that spans calls, so an Update may stop half way; package write
// takes that back. Each operation first looks at what is there and then makes up the difference, so
// it is safe to repeat on another connection. The Metastore is never asked to delete a file.
package metastore

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/sasl"
	"hq/internal/vfs"
	"hq/ql/catalog"
)

// maxConnections is how many calls can be at the Metastore at once.
const maxConnections = 4

// A Client is the catalog of one Metastore, which may run at several addresses. It connects on first use.
type Client struct {
	addresses []string // host:port
	batch     int      // partitions or tables in one call
	settings  *conf.Settings
	login     *sasl.Login
	turns     chan struct{}

	mu      sync.Mutex
	idle    []*conn
	current int // the address that last answered
	version string
}

// New returns the client of hive.metastore.uris. It refuses settings that it cannot follow.
func New(settings *conf.Settings, login *sasl.Login) (*Client, error) {
	if err := checkSupported(settings); err != nil {
		return nil, err
	}
	c := &Client{settings: settings.Clone(), batch: conf.MetastoreBatch.Get(settings), login: login, turns: make(chan struct{}, maxConnections)}
	for text := range strings.SplitSeq(conf.MetastoreURIs.Get(settings), ",") {
		uri, err := url.Parse(strings.TrimSpace(text))
		if err != nil || uri.Scheme != "thrift" || uri.Hostname() == "" || uri.Port() == "" {
			return nil, fault.Errorf(fault.Environment, "%s holds %q, and not thrift://HOST:PORT", conf.MetastoreURIs.Name(), text)
		}
		c.addresses = append(c.addresses, uri.Host)
	}
	return c, nil
}

func checkSupported(settings *conf.Settings) error {
	for _, feature := range [][3]string{
		{"metastore.use.SSL", "false", "TLS"},
		{"metastore.client.thrift.transport.mode", "binary", "HTTP"},
		{"metastore.client.transport.mode", "binary", "HTTP"},
		{"metastore.client.auth.mode", "nosasl kerberos", "a password or token"},
		{"metastore.service.discovery.mode", "", "ZooKeeper"},
		{"metastore.catalog.default", "hive", "a catalog other than hive"},
	} {
		for _, name := range []string{feature[0], "hive." + feature[0]} {
			if value, _ := settings.Lookup(name); !strings.Contains(feature[1], strings.ToLower(strings.TrimSpace(value))) {
				return fault.Errorf(fault.Environment, "%s is %s, but reaching a Metastore through %s is not supported", name, value, feature[2])
			}
		}
	}
	if conf.MetastoreSASL.Get(settings) && conf.ProxyUser.Get(settings) != "" {
		return fault.Errorf(fault.Environment, "%s is set, but acting for another user at a Metastore with Kerberos is not supported", conf.ProxyUser.Name())
	}
	if conf.MetastoreSASL.Get(settings) && conf.MetastorePrincipal.Get(settings) == "" {
		return fault.Errorf(fault.Environment, "%s is true, so %s must be set", conf.MetastoreSASL.Name(), conf.MetastorePrincipal.Name())
	}
	return nil
}

// Close ends the idle connections. A later call makes a new one.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, idle := range c.idle {
		_ = idle.socket.Close() // nothing is unsent
	}
	c.idle = nil
	return nil
}

// Version connects, and returns "2.3", "3.1" or "4.1": the value of hq.compat that is nearest.
func (c *Client) Version(ctx context.Context) (string, error) {
	c.mu.Lock()
	version := c.version
	c.mu.Unlock()
	if version != "" {
		return version, nil
	}
	return ask(ctx, c, func(cn *conn) (string, error) { return cn.version, nil })
}

// User returns the name by which the Metastore knows this client.
func (c *Client) User() string {
	if proxied := conf.ProxyUser.Get(c.settings); proxied != "" {
		return proxied
	}
	if conf.MetastoreSASL.Get(c.settings) {
		if _, identity, err := c.login.Client(); err == nil {
			return identity.User()
		}
	}
	return vfs.User()
}

// take returns an idle connection, or a new one to the first address that answers.
func (c *Client) take(ctx context.Context) (*conn, error) {
	c.mu.Lock()
	first := c.current
	if last := len(c.idle) - 1; last >= 0 {
		defer c.mu.Unlock()
		cn := c.idle[last]
		c.idle = c.idle[:last]
		return cn, nil
	}
	c.mu.Unlock()
	var causes []string
	for i := range c.addresses {
		at := (first + i) % len(c.addresses)
		cn, err := c.dial(ctx, at)
		switch {
		case err == nil:
			c.mu.Lock()
			defer c.mu.Unlock()
			c.current, c.version = at, cn.version
			return cn, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(err, sasl.ErrLogin) && i == len(c.addresses)-1:
			return nil, fault.Errorf(fault.Environment, "the Metastore at %s: %w", c.addresses[at], err)
		}
		if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
			err = failure.Err
		}
		causes = append(causes, fmt.Sprintf("%s: %v", c.addresses[at], err))
	}
	return nil, fault.Errorf(fault.Environment, "cannot reach the Metastore at %s", strings.Join(causes, "; nor at "))
}

// do runs work on a connection, and again on another if that one breaks. It does not repeat a call
// that timed out, which the Metastore may still be working on.
func (c *Client) do(ctx context.Context, work func(*conn) error) error {
	select {
	case c.turns <- struct{}{}:
		defer func() { <-c.turns }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for attempt := 0; ; attempt++ {
		cn, err := c.take(ctx)
		if err != nil {
			return err
		}
		err = cn.run(ctx, work)
		_, ours := errors.AsType[*fault.Error](err)
		answered := err == nil || ours || isException(err)
		c.put(cn, answered && ctx.Err() == nil)
		switch address := c.addresses[cn.at]; {
		case answered:
			return translate(err)
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case errors.Is(err, os.ErrDeadlineExceeded):
			return fault.Errorf(fault.Environment, "the Metastore at %s gave no answer within %v (%s)", address, cn.timeout, conf.MetastoreTimeout.Name())
		case attempt > len(c.addresses):
			return fault.Errorf(fault.Environment, "lost the connection to the Metastore at %s: %w", address, err)
		}
	}
}

// put keeps a sound connection for later. After a broken one, the others are not trusted either.
func (c *Client) put(cn *conn, sound bool) {
	c.mu.Lock()
	c.idle = append(c.idle, cn)
	if !sound {
		c.current = (cn.at + 1) % len(c.addresses)
		for _, idle := range c.idle {
			_ = idle.socket.Close()
		}
		c.idle = nil
	}
	c.mu.Unlock()
}

func ask[T any](ctx context.Context, c *Client, work func(*conn) (T, error)) (result T, err error) {
	err = c.do(ctx, func(cn *conn) error {
		result, err = work(cn)
		return err
	})
	return result, err
}

// isException reports whether the Metastore itself answered with err.
func isException(err error) bool {
	thrown, ok := errors.AsType[thrift.TException](err)
	return ok && (thrown.TExceptionType() == thrift.TExceptionTypeCompiled || thrown.TExceptionType() == thrift.TExceptionTypeApplication)
}

func is[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

func isMissing(err error) bool {
	return is[*hms.NoSuchObjectException](err) || is[*hms.UnknownDBException](err) || is[*hms.UnknownTableException](err)
}

func isUnknownMethod(err error) bool {
	thrown, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && thrown.TypeId() == thrift.UNKNOWN_METHOD
}

// An exception is one that the Metastore's interface declares.
type exception interface {
	error
	GetMessage() string
}

func translate(err error) error {
	if err == nil || is[*fault.Error](err) {
		return err
	}
	message := err.Error()
	if thrown, ok := errors.AsType[exception](err); ok {
		message, _, _ = strings.Cut(thrown.GetMessage(), "\n\tat ") // the rest is a Java stack
	}
	switch {
	case isMissing(err):
		return fault.Errorf(fault.Semantic, "%w in the Metastore: %s", catalog.ErrNotFound, message)
	case is[*hms.InvalidOperationException](err), is[*hms.InvalidObjectException](err), is[*hms.AlreadyExistsException](err):
		return fault.Errorf(fault.Semantic, "the Metastore refused: %s", message)
	}
	return fault.Errorf(fault.Environment, "the Metastore failed: %s", message)
}
