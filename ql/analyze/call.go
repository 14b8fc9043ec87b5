package analyze

import (
	"context"

	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/vector/expr"
)

// kindOf returns the kind of the function that a call names.
func (a *analyzer) kindOf(call *parse.Call) (udf.Kind, error) {
	if a.Macros[call.Name] != nil || call.Name == groupingFunction {
		return udf.Scalar, nil
	}
	f, err := a.function(call)
	switch {
	case err != nil:
		return 0, fault.Locate(call.Pos, err)
	case f == nil:
		return 0, fault.Locate(call.Pos, builtin.Unknown(call.Name))
	case f.Kind == udf.Window && call.WithinGroup != nil:
		return udf.Aggregate, nil
	}
	return f.Kind, nil
}

func (b *binder) call(call *parse.Call) (*expr.Expr, error) {
	kind, err := b.kindOf(call)
	switch {
	case err != nil:
		return nil, err
	case kind == udf.Table:
		return nil, errorAt(call, "UDTF's are not supported outside the SELECT clause, nor nested in expressions, nor beside other items: '%s'", call.Name)
	case kind != udf.Scalar && call.Over != nil:
		return b.window(call)
	case kind == udf.Window:
		return nil, errorAt(call, "Missing over clause for function '%s'", call.Name)
	case kind == udf.Aggregate:
		return b.aggregate(call)
	}
	if err := refuseModifiers(call); err != nil {
		return nil, err
	}
	args, err := b.arguments(call.Args)
	switch {
	case err != nil:
		return nil, err
	case b.Macros[call.Name] != nil:
		return b.expandMacro(b.Macros[call.Name], call, args)
	case call.Name == groupingFunction:
		return b.groupingBits(call, args)
	}
	return b.resolve(call, call.Name, args...)
}

// refuseModifiers refuses what only an aggregate or a window function takes.
func refuseModifiers(call *parse.Call) error {
	var modifier string
	switch {
	case call.Over != nil:
		modifier = "OVER"
	case call.Distinct:
		modifier = "DISTINCT"
	case call.IgnoreNulls:
		modifier = "IGNORE NULLS"
	case call.WithinGroup != nil:
		modifier = "WITHIN GROUP"
	default:
		return nil
	}
	return errorAt(call, "Invalid function '%s' with %s: it is not an aggregate or a window function", call.Name, modifier)
}

// arguments binds the arguments of a call. A star among them stands for all its columns.
func (b *binder) arguments(args []parse.Expr) ([]*expr.Expr, error) {
	bound := make([]*expr.Expr, 0, len(args))
	for _, arg := range args {
		fields, several, err := b.expand(arg, b.input)
		if err != nil {
			return nil, err
		}
		for _, f := range fields {
			bound = append(bound, f.ref)
		}
		if !several {
			value, err := b.bind(arg)
			if err != nil {
				return nil, err
			}
			bound = append(bound, value)
		}
	}
	return bound, nil
}

// A macroBody is a macro's expression over a column for each parameter.
type macroBody struct {
	parameters []*expr.Expr
	value      *expr.Expr
}

// CheckMacro reports what is wrong with the definition of a macro, if anything is.
func CheckMacro(env Env, macro *parse.CreateMacro) error {
	a := newAnalyzer(context.Background(), env)
	_, err := a.macroBody(macro)
	return err
}

// macroBody binds a macro once for the statement.
func (a *analyzer) macroBody(macro *parse.CreateMacro) (*macroBody, error) {
	if body := a.macros[macro.Name]; body != nil {
		if body.value == nil {
			return nil, errorAt(macro, "Recursive definition of macro '%s' detected", macro.Name)
		}
		return body, nil
	}
	defer a.leave()
	if err := a.enter(macro); err != nil {
		return nil, err
	}
	body := &macroBody{}
	a.macros[macro.Name] = body
	scope := &relation{}
	for _, parameter := range macro.Params {
		column := a.plan.NewColumn(parameter.Name, parameter.Type)
		body.parameters = append(body.parameters, column)
		scope.fields = append(scope.fields, field{name: parameter.Name, ref: column})
	}
	if err := refuseRepeats(macro, body.parameters); err != nil {
		return nil, err
	}
	var err error
	body.value, err = a.newRowlessBinder(scope, "a macro").bind(macro.Body)
	return body, err
}

func (b *binder) expandMacro(macro *parse.CreateMacro, call *parse.Call, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) != len(macro.Params) {
		return nil, errorAt(call, "The macro %s accepts exactly %d argument(s), got %d", macro.Name, len(macro.Params), len(args))
	}
	body, err := b.macroBody(macro)
	if err != nil {
		return nil, within(err, call, "MACRO "+macro.Name)
	}
	for i, parameter := range body.parameters {
		if args[i], err = builtin.Cast(b.Call, args[i], parameter.Type); err != nil {
			return nil, fault.Locate(call.Pos, err)
		}
		if args[i], err = b.once(call, args[i]); err != nil {
			return nil, err
		}
	}
	value := algebra.Define(body.parameters, args).Substitute(body.value)
	if err := b.checkSize(call, value); err != nil {
		return nil, err
	}
	return value.Rewrite(func(e *expr.Expr) *expr.Expr { return builtin.FoldCall(b.Call, e) }), nil
}
