// Package misc holds the functions about the session, and hashes and checks of any value.
package misc

import (
	cryptorand "crypto/rand"
	"encoding/binary"
	"math/rand/v2"
	"os/user"
	"slices"

	"hq/internal/fault"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// hiveVersion is the release of Hive whose answers hq gives. Scripts compare the first word of version() with it.
const hiveVersion = "4.1.0"

// Funcs returns the family.
func Funcs() []*udf.Func {
	return append(hashFuncs(),
		fact("current_database", "The database in use.", "current_database()", "default",
			func(env *udf.Env) string { return env.Database }, "current_schema"),
		fact("current_catalog", "The catalog in use, which is always hive.", "current_catalog()", "hive", func(*udf.Env) string { return "hive" }),
		fact("current_user", "The name of the session's user.", "current_user() IS NULL", "false",
			func(env *udf.Env) string { return env.User }, "logged_in_user"),
		fact("version", "The version of Hive whose answers hq gives, then a word for the build.", "split(version(), ' ')[0]", hiveVersion,
			func(*udf.Env) string { return hiveVersion + " hq" }, "buildversion"),
		&udf.Func{Name: "current_groups", Usage: "current_groups()", Doc: "The groups of the session's user on this machine.",
			Examples: udf.Examples("typeof(current_groups())", "array<string>"), Bind: bindGroups},
		&udf.Func{Name: "typeof", Usage: "typeof(x)", Doc: "The name of the type of x.", Examples: udf.Examples("typeof(1.5)", "decimal(2,1)"),
			Bind: func(c *udf.Call) error {
				err := c.Arity(1, 1)
				if err == nil {
					c.Instead = expr.Constant(types.String, types.Value{Str: c.Args[0].Type.String()})
				}
				return err
			}},
		&udf.Func{Name: "assert_true", Usage: "assert_true(condition)", Volatile: true, Bind: bindAssert,
			Doc: "NULL if the condition is true; otherwise the query fails.", Examples: udf.Examples("assert_true(1 < 2)", "NULL")},
		&udf.Func{Name: "enforce_constraint", Hidden: true, Usage: "enforce_constraint(condition, message)", Bind: bindConstraint,
			Doc: "Fails the query with the message if the condition is false, and is otherwise true."},
		&udf.Func{Name: "uuid", Usage: "uuid()", Volatile: true, Bind: bindUUID,
			Doc: "A random UUID, as a string.", Examples: udf.Examples("uuid() LIKE '________-____-4___-____-____________'", "true")},
		&udf.Func{Name: "grouping", Usage: "grouping(key, ...)",
			Doc:  "Under GROUPING SETS, ROLLUP or CUBE, a bit for each key, the first highest: 1 if the row's group spans all of its values.",
			Bind: func(c *udf.Call) error { return c.Errorf("its arguments must be keys of GROUP BY") }},
	)
}

// fact returns a function of no arguments that gives a string about the session.
func fact(name, doc, call, result string, get func(*udf.Env) string, aliases ...string) *udf.Func {
	return &udf.Func{Name: name, Aliases: aliases, Usage: name + "()", Doc: doc, Examples: udf.Examples(call, result),
		Bind: func(c *udf.Call) error {
			c.Instead = expr.Constant(types.String, types.Value{Str: get(c.Env)})
			return c.Arity(0, 0)
		}}
}

func bindGroups(c *udf.Call) error {
	var ids []string
	if account, err := user.Lookup(c.Env.User); err == nil {
		ids, _ = account.GroupIds() // as in Hadoop, a user who cannot be looked up is in no group
	}
	var groups types.Value
	for _, id := range ids {
		if group, err := user.LookupGroupId(id); err == nil {
			groups.Elems = append(groups.Elems, types.Value{Str: group.Name})
		}
	}
	c.Instead = expr.Constant(types.Array(types.String), groups)
	return c.Arity(0, 0)
}

func bindAssert(c *udf.Call) error {
	if err := c.Signature(types.Void, nil); err != nil {
		return err
	}
	if err := c.Coerce(0, types.Boolean); err != nil {
		return err
	}
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		if args[0].Nulls.Has(i) || args[0].Ints[i] == 0 {
			c.Fail("assertion failed")
		}
		out.AppendNull()
		return c.Failure()
	})
}

func bindConstraint(c *udf.Call) error {
	if err := c.Signature(types.Boolean, types.Boolean, types.String); err != nil {
		return err
	}
	return udf.RowsWithNulls(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		if !args[0].Nulls.Has(i) && args[0].Ints[i] == 0 {
			return fault.Errorf(fault.Runtime, "%s", args[1].Bytes(i))
		}
		out.AppendInt(1)
		return nil
	})
}

func bindUUID(c *udf.Call) error {
	if err := c.Signature(types.String); err != nil {
		return err
	}
	var seed [32]byte
	cryptorand.Read(seed[:])
	random := rand.NewChaCha8(seed)
	return udf.Rows(c, func(_ []*vector.Vector, _ int, out *vector.Vector) error {
		const size, digits = 36, "0123456789abcdef"
		start := len(out.Data)
		out.Data = slices.Grow(out.Data, size)[:start+size]
		text, first, second := (*[size]byte)(out.Data[start:]), random.Uint64(), random.Uint64()
		binary.LittleEndian.PutUint64(text[0:], hexDigits(first))
		binary.LittleEndian.PutUint64(text[9:], hexDigits(first>>4))
		binary.LittleEndian.PutUint64(text[20:], hexDigits(second))
		binary.LittleEndian.PutUint64(text[28:], hexDigits(second>>4))
		// Two of the digits that dashes cover fill the places that are left.
		text[17], text[19] = text[13], digits[8+second>>24&3]
		text[8], text[13], text[14], text[18], text[23] = '-', '-', '4', '-', '-'
		out.EndBytes(start)
		return nil
	})
}

// hexDigits turns the low half of each byte into a digit.
func hexDigits(x uint64) uint64 {
	const ones = 0x0101010101010101
	x &= 15 * ones
	return x + '0'*ones + (x+6*ones)>>4&ones*('a'-'9'-1)
}
