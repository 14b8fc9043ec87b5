// Package keyset holds the test of membership by which a join narrows the scans under its probe side.
package keyset

import (
	"encoding/binary"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

const name = "in_key_set"

// Contains returns the condition that column, of LayoutInt, is low+i for some row i of members.
// The last word of members must be empty.
func Contains(column *expr.Expr, low int64, members vector.Bitmap) *expr.Expr {
	bytes := make([]byte, 0, 8*len(members))
	for _, word := range members {
		bytes = binary.LittleEndian.AppendUint64(bytes, word)
	}
	return expr.Call(name, types.Boolean, column,
		expr.Constant(types.BigInt, types.Value{Int: low}), expr.Constant(types.Binary, types.Value{Str: string(bytes)}))
}

// Funcs returns the family.
func Funcs() []*udf.Func { return []*udf.Func{{Name: name, Hidden: true, Bind: bind}} }

func bind(c *udf.Call) error {
	if err := c.Signature(types.Boolean, nil, types.BigInt, types.Binary); err != nil {
		return err
	}
	low, _ := c.Constant(1)
	members, _ := c.Constant(2)
	if c.Args[0].Type.Layout() != types.LayoutInt || members.Str == "" {
		return c.Errorf("is not for use in queries")
	}
	var keys udf.Column[int64]
	c.Total = true
	return udf.Test(c, func(args []*vector.Vector, n int, out *udf.Verdict) error {
		values := keys.Flat(args[0])[:n]
		for w := range out.True {
			out.True[w] = membersAmong(values[w<<6:min(w<<6+64, n)], low.Int, members.Str)
		}
		out.AddNulls(args[0])
		return nil
	})
}

// membersAmong returns a bit for each of at most 64 values. The last byte of members is empty, and stands for all beyond it.
func membersAmong(values []int64, low int64, members string) (word uint64) {
	last := uint64(len(members) - 1)
	for i := len(values) - 1; i >= 0; i-- {
		at := uint64(values[i] - low)
		word = word<<1 | uint64(members[min(at>>3, last)])>>(at&7)&1
	}
	return word
}
