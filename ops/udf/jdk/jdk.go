// Package jdk holds Hive's functions of reflection. They serve the methods that scripts commonly
// call themselves, and leave any other to Hive's own classes in a JVM.
package jdk

import (
	"cmp"
	"strings"

	"hq/internal/jvm"
	"hq/ops/udf"
	"hq/ops/udf/internal/javatext"
	"hq/ops/udf/java"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Funcs returns the family.
func Funcs() []*udf.Func {
	return []*udf.Func{
		{Name: "reflect", Aliases: []string{"java_method"}, Volatile: true, Usage: "reflect(class, method, x1, ...)",
			Doc: "The result of a static Java method as a string; NULL if it throws. The names are constants. These need no [JVM](java.md): `URLDecoder`, `URLEncoder`, " +
				"`UUID.randomUUID`, `String.valueOf`, `System.currentTimeMillis`, the hex digests of `DigestUtils`, and the common methods of `Math`, `Integer`, `Long` and `Double`.",
			Examples: udf.Examples("reflect('java.net.URLDecoder', 'decode', 'a+%C3%A9', 'UTF-8')", "a é", "reflect('java.lang.Math', 'max', 2, 3)", "3"),
			Bind:     bindStatic},
		{Name: "reflect2", Usage: "reflect2(x, method, x1, ...)",
			Doc:      "The result of a Java method of a value. The common methods of strings, numbers, dates and timestamps need no [JVM](java.md).",
			Examples: udf.Examples("reflect2('warehouse', 'substring', 4, 6)", "ho"), Bind: bindInstance},
	}
}

// An invocation is one row's call. Its arguments, of which none is NULL, include any receiver.
type invocation struct {
	args []*vector.Vector
	row  int
	out  *vector.Vector
}

func (in *invocation) text(k int) []byte   { return in.args[k].Bytes(in.row) }
func (in *invocation) integer(k int) int64 { return in.args[k].Ints[in.row] }
func (in *invocation) float(k int) float64 { return in.args[k].Floats[in.row] }

// A method is logic of its own, or one of hq's functions that does the same.
type method struct {
	result *types.Type
	// run appends the result to out, or returns what Java would throw. It belongs to one worker.
	run   func(in *invocation) error
	same  string
	extra []*expr.Expr // more arguments for that function
}

// signature spells a call as in "max(int,int)".
func signature(name string, args []*expr.Expr) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.Kind.String()
	}
	return name + "(" + strings.Join(names, ",") + ")"
}

// name returns argument i, a constant string.
func name(c *udf.Call, i int) (string, error) {
	value, err := c.RequireConstant(i)
	return value.Str, cmp.Or(c.RequireText(i), err)
}

func bindStatic(c *udf.Call) error {
	if err := cmp.Or(c.Env.Settings.Permit("reflection"), c.Arity(2, udf.Many)); err != nil {
		return err
	}
	class, classErr := name(c, 0)
	methodName, methodErr := name(c, 1)
	if err := cmp.Or(classErr, methodErr); err != nil {
		return err
	}
	called := signature(methodName, c.Args[2:])
	m, found := staticMethods(c, class)[called]
	switch {
	case found && m.same != "":
		return c.Become(m.same, append(c.Args[2:], m.extra...)...)
	case !found && class == "java.lang.String" && servesString(c, called): // Hive calls the method on a new, empty string
		return becomeText(c, expr.Constant(types.String, types.Value{}), c.Args[1:])
	case !found:
		return becomeJava(c, jvm.Volatile, "GenericUDFReflect")
	}
	c.Returns(types.String)
	in := invocation{out: vector.New(m.result)}
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		in.args, in.row = args[2:], i
		in.out.Reset()
		if thrown := m.run(&in); thrown == nil {
			start := len(out.Data)
			out.Data = javatext.Append(out.Data, in.out, 0, c.Env.Zone)
			out.EndBytes(start)
		} else {
			out.AppendNull()
		}
		return nil
	})
}

// becomeJava leaves a call to one of Hive's classes.
func becomeJava(c *udf.Call, kind jvm.Kind, class string) error {
	return c.Become(java.Name(jvm.Function{Name: c.Name, Kind: kind, Class: "org.apache.hadoop.hive.ql.udf.generic." + class}), c.Args...)
}

// servesString reports whether becomeText has a method of java.lang.String.
func servesString(c *udf.Call, called string) bool {
	_, found := instanceMethods(c, types.String)[called]
	return found || strings.HasPrefix(called, "valueOf(") && len(c.Args) == 3
}

// becomeText makes c the text of a method's result. The first of the arguments is its name.
func becomeText(c *udf.Call, receiver *expr.Expr, args []*expr.Expr) error {
	if args[0].Value.Str == "valueOf" && len(args) == 2 {
		return c.Become("printf", expr.Constant(types.String, types.Value{Str: "%s"}), args[1])
	}
	result, err := c.Registry.Resolve("reflect2", append([]*expr.Expr{receiver}, args...)...)
	if err != nil {
		return err
	}
	return c.Become("printf", expr.Constant(types.String, types.Value{Str: "%s"}), result)
}

func bindInstance(c *udf.Call) error {
	if err := cmp.Or(c.Env.Settings.Permit("reflection"), c.Arity(2, udf.Many)); err != nil {
		return err
	}
	methodName, err := name(c, 1)
	if err != nil {
		return err
	}
	t, called := c.Args[0].Type, signature(methodName, c.Args[2:])
	m, found := instanceMethods(c, t)[called]
	switch {
	case !found:
		return becomeJava(c, jvm.Scalar, "GenericUDFReflect2")
	case m.same == expr.Cast:
		c.Instead = c.Registry.Fold(c.Args[0].To(m.result))
		return nil
	case m.same != "":
		return c.Become(m.same, append(c.Args[:1], c.Args[2:]...)...)
	}
	c.Returns(m.result)
	var in invocation
	return udf.Rows(c, func(args []*vector.Vector, i int, out *vector.Vector) error {
		in.args, in.row, in.out = append(append(in.args[:0], args[0]), args[2:]...), i, out
		if thrown := m.run(&in); thrown != nil {
			c.Fail("%s: %v", called, thrown)
		}
		return c.Failure()
	})
}

// The following make a method from a function that throws nothing.

func giveInt(t *types.Type, f func(in *invocation) int64) method {
	return method{result: t, run: func(in *invocation) error {
		in.out.AppendInt(types.Wrap(t.Kind, f(in)))
		return nil
	}}
}

func giveBool(f func(in *invocation) bool) method {
	return method{result: types.Boolean, run: func(in *invocation) error {
		in.out.AppendInt(udf.Truth(f(in)))
		return nil
	}}
}

func giveFloat(t *types.Type, f func(in *invocation) float64) method {
	return method{result: t, run: func(in *invocation) error {
		in.out.AppendFloat(f(in))
		return nil
	}}
}

// giveText is for a function that appends to dst, and may throw.
func giveText(f func(dst []byte, in *invocation) ([]byte, error)) method {
	return method{result: types.String, run: func(in *invocation) error {
		start := len(in.out.Data)
		data, thrown := f(in.out.Data, in)
		if thrown == nil {
			in.out.Data = data
			in.out.EndBytes(start)
		}
		return thrown
	}}
}
