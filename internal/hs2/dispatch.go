package hs2

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/thrift/lib/go/thrift"
	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/internal/conf"
	"hq/internal/fault"
)

// maxElements is the most elements in a list or map of a request. The generated code allocates
// whatever a header claims.
const maxElements = 10_000

// A reply is what a method returns.
type reply interface {
	Write(ctx context.Context, out thrift.TProtocol) error
}

// A method returns an empty argument, and the call that will take it once it is read.
type method func() (argument thrift.TStruct, call func(context.Context, *caller) (reply, error))

func bind[Argument any, P interface {
	*Argument
	thrift.TStruct
}](f func(context.Context, *caller, P) (reply, error),
) method {
	return func() (thrift.TStruct, func(context.Context, *caller) (reply, error)) {
		argument := P(new(Argument))
		return argument, func(ctx context.Context, from *caller) (reply, error) { return f(ctx, from, argument) }
	}
}

// methodTable stands in for the generated processor, which ends the connection at an unknown method
// (PyHive and impyla probe with some), and starts a goroutine for each call.
func (s *Server) methodTable() map[string]method {
	return map[string]method{
		"OpenSession":           bind(s.openSession),
		"CloseSession":          bind(s.closeSession),
		"GetInfo":               bind(s.getInfo),
		"SetClientInfo":         bind(s.setClientInfo),
		"ExecuteStatement":      bind(s.executeStatement),
		"GetOperationStatus":    bind(s.getOperationStatus),
		"GetQueryId":            bind(s.getQueryID),
		"GetResultSetMetadata":  bind(s.getResultSetMetadata),
		"FetchResults":          bind(s.fetchResults),
		"CancelOperation":       bind(s.cancelOperation),
		"CloseOperation":        bind(s.closeOperation),
		"GetCatalogs":           bind(s.getCatalogs),
		"GetSchemas":            bind(s.getSchemas),
		"GetTables":             bind(s.getTables),
		"GetTableTypes":         bind(s.getTableTypes),
		"GetColumns":            bind(s.getColumns),
		"GetFunctions":          bind(s.getFunctions),
		"GetTypeInfo":           bind(s.getTypeInfo),
		"GetPrimaryKeys":        bind(s.getPrimaryKeys),
		"GetCrossReference":     bind(s.getCrossReference),
		"GetDelegationToken":    bind(refuseTokens[*api.TGetDelegationTokenReq]),
		"CancelDelegationToken": bind(refuseTokens[*api.TCancelDelegationTokenReq]),
		"RenewDelegationToken":  bind(refuseTokens[*api.TRenewDelegationTokenReq]),
	}
}

func refuseTokens[Argument any](context.Context, *caller, Argument) (reply, error) {
	return nil, errors.New("delegation tokens are not supported by hq")
}

// A request is one call, as it was read.
type request struct {
	name     string
	sequence int32
	call     func(context.Context, *caller) (reply, error)
	refusal  thrift.TApplicationException // in place of call
}

// readRequest reads one message. After an error the request is still to be answered, but in is of no more use.
func (s *Server) readRequest(ctx context.Context, in *bufio.Reader) (*request, error) {
	source := &boundedReader{in: in, left: s.limits.messageBytes}
	config := &thrift.TConfiguration{MaxMessageSize: int32(s.limits.messageBytes), TBinaryStrictRead: new(true)}
	r := &request{}
	err := r.read(ctx, boundedProtocol{thrift.NewTBinaryProtocolConf(source, config)}, s.methods)
	if tooLarge, ok := errors.AsType[thrift.TProtocolException](err); source.left < 0 || ok && tooLarge.TypeId() == thrift.SIZE_LIMIT {
		err = fmt.Errorf("it is larger than %s allows (%d bytes)", conf.MaxMessageSize.Name(), s.limits.messageBytes)
	}
	if err != nil {
		r.refusal = thrift.NewTApplicationException(thrift.PROTOCOL_ERROR, "cannot read the request: "+err.Error())
	}
	return r, err
}

func (r *request) read(ctx context.Context, in thrift.TProtocol, methods map[string]method) (err error) {
	if r.name, _, r.sequence, err = in.ReadMessageBegin(ctx); err != nil {
		return err
	}
	known := methods[r.name]
	if known == nil {
		r.refusal = thrift.NewTApplicationException(thrift.UNKNOWN_METHOD, fmt.Sprintf("Invalid method name: '%.100s'", r.name))
		return in.Skip(ctx, thrift.STRUCT)
	}
	for {
		_, kind, id, err := in.ReadFieldBegin(ctx)
		switch {
		case err != nil:
		case kind == thrift.STOP && r.call == nil:
			err = errors.New("it has no argument")
		case kind == thrift.STOP:
			return nil
		case kind == thrift.STRUCT && id == 1:
			var argument thrift.TStruct
			argument, r.call = known()
			err = argument.Read(ctx, in)
		default:
			err = in.Skip(ctx, kind)
		}
		if err != nil {
			return err
		}
	}
}

// answer makes the call, and appends the message that answers it to dst.
func (r *request) answer(ctx context.Context, from *caller, dst *bytes.Buffer) {
	// Writes to memory do not fail.
	out := thrift.NewTBinaryProtocolConf(&thrift.TMemoryBuffer{Buffer: dst}, nil)
	if r.refusal != nil {
		_ = out.WriteMessageBegin(ctx, r.name, thrift.EXCEPTION, r.sequence)
		_ = r.refusal.Write(ctx, out)
		return
	}
	result, err := r.invoke(ctx, from)
	if err != nil {
		result = failureReply(r.name, err)
	}
	_ = out.WriteMessageBegin(ctx, r.name, thrift.REPLY, r.sequence)
	_ = out.WriteFieldBegin(ctx, "success", thrift.STRUCT, 0)
	_ = result.Write(ctx, out)
	_ = out.WriteFieldStop(ctx)
}

func (r *request) invoke(ctx context.Context, from *caller) (_ reply, err error) {
	defer fault.Recover(&err)
	return r.call(ctx, from)
}

// A boundedReader is the transport of one request. It fails once it has given its bytes.
type boundedReader struct {
	thrift.TMemoryBuffer // for the methods that reading never calls
	in                   *bufio.Reader
	left                 int64
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.in.Read(p)
	if b.left -= int64(n); b.left < 0 {
		return 0, io.ErrShortBuffer
	}
	return n, err
}

func (b *boundedReader) ReadByte() (byte, error) {
	if b.left--; b.left < 0 {
		return 0, io.ErrShortBuffer
	}
	return b.in.ReadByte()
}

func (b *boundedReader) RemainingBytes() uint64 { return math.MaxUint64 }

// A boundedProtocol refuses a list or map of over maxElements.
type boundedProtocol struct{ thrift.TProtocol }

func (p boundedProtocol) ReadListBegin(ctx context.Context) (element thrift.TType, size int, err error) {
	element, size, err = p.TProtocol.ReadListBegin(ctx)
	return element, size, cmp.Or(err, checkElements(size))
}

func (p boundedProtocol) ReadMapBegin(ctx context.Context) (key, value thrift.TType, size int, err error) {
	key, value, size, err = p.TProtocol.ReadMapBegin(ctx)
	return key, value, size, cmp.Or(err, checkElements(size))
}

func checkElements(size int) error {
	if size > maxElements {
		return fmt.Errorf("a list or map has %d elements, and the limit is %d", size, maxElements)
	}
	return nil
}
