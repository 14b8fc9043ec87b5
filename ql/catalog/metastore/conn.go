package metastore

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os/user"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/internal/conf"
	"hq/internal/sasl"
)

// maxMessageBytes is the default of hive.thrift.client.max.message.size.
const maxMessageBytes = 1 << 30

// The values of conn.version, which sort as the versions do.
const (
	hive2 = "2.3"
	hive3 = "3.1"
	hive4 = "4.1"
)

// A conn carries one call at a time. rpc must stay out of interfaces: the linker would then keep
// the code of every call that the Metastore has, which is 9 MB.
type conn struct {
	rpc     *hms.ThriftHiveMetastoreClient
	ctx     context.Context // of the work in hand
	socket  net.Conn
	timeout time.Duration // for each call
	at      int           // among the client's addresses
	version string

	batch     int
	defaultFS string
}

func (c *Client) dial(ctx context.Context, at int) (*conn, error) {
	patience := conf.MetastoreConnectTimeout.Get(c.settings)
	socket, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, "tcp", c.addresses[at])
	if err != nil {
		return nil, err
	}
	cn := &conn{socket: socket, timeout: patience, at: at, batch: c.batch, defaultFS: conf.DefaultFS.Get(c.settings)}
	if err := cn.run(ctx, c.greet); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	cn.timeout = conf.MetastoreTimeout.Get(c.settings)
	return cn, nil
}

// run breaks the connection if ctx is cancelled meanwhile.
func (cn *conn) run(ctx context.Context, work func(*conn) error) error {
	defer context.AfterFunc(ctx, func() { _ = cn.socket.Close() })()
	cn.ctx = context.Background() // Thrift would go on reading after a timeout while a deadline of ctx lies ahead
	return work(cn)
}

// Read implements io.Reader for the layers above the socket.
func (cn *conn) Read(p []byte) (int, error) { return cn.socket.Read(p) }

// Write sends a request, and so starts the time for its reply.
func (cn *conn) Write(p []byte) (int, error) {
	var deadline time.Time
	if cn.timeout > 0 {
		deadline = time.Now().Add(cn.timeout)
	}
	if err := cn.socket.SetDeadline(deadline); err != nil {
		return 0, err
	}
	return cn.socket.Write(p)
}

// greet logs in, and learns the version.
func (c *Client) greet(cn *conn) (err error) {
	var stream io.ReadWriter = struct{ io.ReadWriter }{cn}
	kerberos := conf.MetastoreSASL.Get(c.settings)
	if kerberos {
		if stream, err = c.authenticate(stream, c.addresses[cn.at]); err != nil {
			return err
		}
	}
	limits := &thrift.TConfiguration{MaxMessageSize: maxMessageBytes, MaxFrameSize: maxMessageBytes}
	var transport thrift.TTransport = &messageTransport{Reader: bufio.NewReaderSize(stream, 64<<10), stream: stream}
	if conf.MetastoreFramed.Get(c.settings) && !kerberos {
		transport = thrift.NewTFramedTransportConf(transport, limits)
	}
	var protocol thrift.TProtocol = thrift.NewTBinaryProtocolConf(transport, limits)
	if conf.MetastoreCompact.Get(c.settings) {
		protocol = thrift.NewTCompactProtocolConf(transport, limits)
	}
	cn.rpc = hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, &nullWriter{TProtocol: protocol}))
	if !kerberos {
		name := c.User()
		if _, err := cn.rpc.SetUgi(cn.ctx, name, groupsOf(name)); err != nil && !isException(err) {
			return fmt.Errorf("no answer to the first call (does it need Kerberos? see %s): %w", conf.MetastoreSASL.Name(), err)
		}
	}
	cn.version, err = cn.learnVersion()
	return err
}

func (c *Client) authenticate(stream io.ReadWriter, address string) (io.ReadWriter, error) {
	list, _ := c.settings.Lookup("hadoop.rpc.protection")
	allowed, err := sasl.ParseProtection(list)
	if err != nil {
		return nil, fmt.Errorf("hadoop.rpc.protection: %w", err)
	}
	host, _, _ := net.SplitHostPort(address)
	return sasl.DialThrift(stream, c.login, sasl.ServicePrincipal(conf.MetastorePrincipal.Get(c.settings), host), allowed)
}

// groupsOf returns the local groups of a user, which a Metastore without Kerberos takes on trust.
func groupsOf(name string) (groups []string) {
	account, err := user.Lookup(name)
	if err != nil {
		return nil
	}
	ids, _ := account.GroupIds()
	for _, id := range ids {
		if group, err := user.LookupGroupId(id); err == nil {
			groups = append(groups, group.Name)
		}
	}
	return groups
}

// learnVersion cannot rely on getVersion, which says "3.0" in every Hive before 4.
func (cn *conn) learnVersion() (string, error) {
	told, err := cn.rpc.GetVersion(cn.ctx)
	if err != nil || told >= "4" {
		return hive4, err
	}
	_, err = cn.rpc.GetCatalogs(cn.ctx)
	switch {
	case isUnknownMethod(err):
		return hive2, nil
	case isException(err):
		return hive3, nil
	}
	return hive3, err
}

// A messageTransport sends each message in one Write, as SASL's framing needs.
type messageTransport struct {
	*bufio.Reader
	request bytes.Buffer
	stream  io.Writer
}

func (t *messageTransport) Write(p []byte) (int, error)       { return t.request.Write(p) }
func (t *messageTransport) WriteByte(c byte) error            { return t.request.WriteByte(c) }
func (t *messageTransport) WriteString(s string) (int, error) { return t.request.WriteString(s) }
func (t *messageTransport) RemainingBytes() uint64            { return math.MaxUint64 }
func (t *messageTransport) IsOpen() bool                      { return true }
func (t *messageTransport) Open() error                       { return nil }
func (t *messageTransport) Close() error                      { return nil }

func (t *messageTransport) Flush(context.Context) error {
	_, err := t.request.WriteTo(t.stream)
	return err
}

// A nullWriter leaves out a field that is an empty string. The Go bindings have no other value for
// Java's null, which is what a Metastore expects of a view's location or an absent comment.
type nullWriter struct {
	thrift.TProtocol
	pending bool // a string field has begun, and has not been written
	name    string
	id      int16
}

func (w *nullWriter) WriteFieldBegin(ctx context.Context, name string, kind thrift.TType, id int16) error {
	if w.pending, w.name, w.id = kind == thrift.STRING, name, id; w.pending {
		return nil
	}
	return w.TProtocol.WriteFieldBegin(ctx, name, kind, id)
}

func (w *nullWriter) WriteString(ctx context.Context, value string) error {
	if w.pending && value == "" {
		w.pending = false
		return nil
	}
	return w.WriteBinary(ctx, []byte(value))
}

func (w *nullWriter) WriteBinary(ctx context.Context, value []byte) error {
	if w.pending {
		w.pending = false
		if err := w.TProtocol.WriteFieldBegin(ctx, w.name, thrift.STRING, w.id); err != nil {
			return err
		}
	}
	return w.TProtocol.WriteBinary(ctx, value)
}
