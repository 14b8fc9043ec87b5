package eval

import (
	"encoding/binary"
	"math"

	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// A term is a checked expression. Equal expressions share one term.
type term struct {
	expr *expr.Expr
	args []*term
	id   uint32

	position int            // of a column, in the batch
	base     *vector.Vector // of a constant: its one row
	baseID   uint64
	call     *udf.Call // of a call: its binding, until a node takes it

	total  bool  // all of it is cheap and cannot fail
	costly bool  // it has a call that is
	mixed  bool  // it is volatile, must see each row, or uses several columns
	only   *term // unless mixed, the one column that it uses, if any
}

// A compiler makes the terms of one program.
type compiler struct {
	env       *udf.Env
	positions map[expr.ColumnID]int
	byPointer map[*expr.Expr]*term
	byKey     map[string]*term
	count     uint32
}

func newCompiler(env *udf.Env, input []*expr.Expr) *compiler {
	c := &compiler{env: env, positions: map[expr.ColumnID]int{}, byPointer: map[*expr.Expr]*term{}, byKey: map[string]*term{}}
	for i := len(input) - 1; i >= 0; i-- {
		c.positions[input[i].ID] = i
	}
	return c
}

func (c *compiler) term(e *expr.Expr) (t *term, err error) {
	if t, ok := c.byPointer[e]; ok {
		return t, nil
	}
	switch e.Kind {
	case expr.KindConstant:
		t = c.intern(&term{expr: e, total: true}, appendValueKey(nil, e.Value))
	case expr.KindColumn:
		t, err = c.column(e)
	default:
		t, err = c.call(e)
	}
	c.byPointer[e] = t
	return t, err
}

func (c *compiler) column(e *expr.Expr) (*term, error) {
	position, ok := c.positions[e.ID]
	if !ok {
		return nil, fault.Errorf(fault.Internal, "column %s (%d) is not in the input of its expression", e.Name, e.ID)
	}
	t := &term{expr: e, position: position, total: true}
	t.only = t
	return c.intern(t, binary.AppendUvarint(nil, uint64(position))), nil
}

func (c *compiler) call(e *expr.Expr) (*term, error) {
	call, err := builtin.Bind(c.env, e)
	switch {
	case err != nil:
		return nil, err
	case call.Instead != nil:
		return c.term(call.Instead)
	case call.Kernel == nil && !branches(e):
		return nil, fault.Errorf(fault.Semantic, "%s is not a scalar function", e.Name)
	}
	t := &term{expr: expr.Call(call.Name, call.Type, call.Args...), call: call, total: call.Total, costly: call.Costly, mixed: builtin.Volatile(e)}
	key := append([]byte(call.Name), 0)
	if t.mixed { // each volatile call is a term of its own
		key = binary.AppendUvarint(key, uint64(c.count))
	}
	t.mixed = t.mixed || call.EachRow
	for _, argument := range call.Args {
		arg, err := c.term(argument)
		if err != nil {
			return nil, err
		}
		t.add(arg)
		key = binary.AppendUvarint(key, uint64(arg.id))
	}
	return c.intern(t, key), nil
}

func (t *term) add(arg *term) {
	t.args = append(t.args, arg)
	t.total, t.costly = t.total && arg.total, t.costly || arg.costly
	t.mixed = t.mixed || arg.mixed || t.only != nil && arg.only != nil && t.only != arg.only
	if t.only == nil {
		t.only = arg.only
	}
}

// intern returns the first term of t's kind and type that had the key.
func (c *compiler) intern(t *term, key []byte) *term {
	key = append(append(key, byte(t.expr.Kind)), t.expr.Type.String()...)
	if first, ok := c.byKey[string(key)]; ok {
		return first
	}
	c.count++
	t.id, c.byKey[string(key)] = c.count, t
	return t
}

func appendValueKey(key []byte, v types.Value) []byte {
	for _, field := range [...]uint64{
		uint64(udf.Truth(v.Null)), uint64(v.Int), math.Float64bits(v.Float), v.Wide.Lo, uint64(v.Wide.Hi),
		uint64(len(v.Str)), uint64(len(v.Elems)),
	} {
		key = binary.AppendUvarint(key, field)
	}
	key = append(key, v.Str...)
	for _, elem := range v.Elems {
		key = appendValueKey(key, elem)
	}
	return key
}

// bind returns a binding of the call t for one node, whose scratch space no other node touches.
func (c *compiler) bind(t *term) (*udf.Call, error) {
	if call := t.call; call != nil {
		t.call = nil
		return call, nil
	}
	return builtin.Bind(c.env, t.expr)
}
