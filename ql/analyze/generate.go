package analyze

import (
	"slices"
	"strings"

	"hq/inputformat"
	"hq/ops/udf"
	"hq/ql/analyze/algebra"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector/expr"
	"hq/vector/types"
)

func (a *analyzer) lateralView(view *parse.LateralView, s site) (*relation, error) {
	r, err := a.source(view.Source, s)
	if err != nil {
		return nil, err
	}
	if kind, err := a.kindOf(view.Call); err != nil {
		return nil, err
	} else if kind != udf.Table {
		return nil, errorAt(view.Call, "LATERAL VIEW needs a table function (UDTF), and '%s' is not one", view.Call.Name)
	}
	b := a.newBinder(r, s, "LATERAL VIEW")
	args, err := b.arguments(view.Call.Args)
	if err != nil {
		return nil, err
	}
	node, err := b.applyAll(r.node)
	if err != nil {
		return nil, err
	}
	op, columns, err := a.generator(view.Call, args, view.Columns)
	if err != nil {
		return nil, err
	}
	op.Outer = view.Outer
	fields := slices.Clone(r.fields)
	for _, column := range columns {
		fields = append(fields, field{table: view.Alias, label: view.Alias, name: column.Name, ref: column})
	}
	return &relation{node: algebra.Node(op, slices.Concat(node.Out, columns), node), fields: fields}, nil
}

// generator returns a call of a table function and its columns, under the given names if there are any.
func (a *analyzer) generator(call *parse.Call, args []*expr.Expr, names []string) (*plan.Generate, []*expr.Expr, error) {
	if err := refuseModifiers(call); err != nil {
		return nil, nil, err
	}
	bound, err := a.resolve(call, call.Name, args...)
	if err != nil {
		return nil, nil, err
	}
	if len(names) == 0 {
		names = bound.Type.Names
	}
	if len(names) != len(bound.Type.Elems) {
		return nil, nil, errorAt(call, "The number of aliases supplied in the AS clause does not match the number of columns output by the UDTF: expected %d aliases but got %d",
			len(bound.Type.Elems), len(names))
	}
	columns := make([]*expr.Expr, len(names))
	for i, name := range names {
		columns[i] = a.plan.NewColumn(strings.ToLower(name), bound.Type.Elems[i])
	}
	return &plan.Generate{Call: bound}, columns, refuseRepeats(call, columns)
}

func refuseRepeats(at parse.Node, columns []*expr.Expr) error {
	seen := make(map[string]bool, len(columns))
	for _, column := range columns {
		if seen[column.Name] {
			return errorAt(at, "Column alias already exists: %s", column.Name)
		}
		seen[column.Name] = true
	}
	return nil
}

// soleTableFunction returns the call in a select list that is just one table function, or nil.
func (a *analyzer) soleTableFunction(block *parse.Select) *parse.Call {
	if call, ok := block.Items[0].Expr.(*parse.Call); ok && len(block.Items) == 1 && block.Transform == nil {
		if kind, err := a.kindOf(call); err == nil && kind == udf.Table {
			return call
		}
	}
	return nil
}

// selectTableFunction analyzes SELECT f(args): a select list of the arguments, and the function over that.
func (a *analyzer) selectTableFunction(block *parse.Select, call *parse.Call, s site) (*relation, error) {
	if block.GroupBy != nil {
		return nil, errorAt(block.GroupBy, "GROUP BY is not supported with a UDTF in the SELECT clause")
	}
	inner := *block
	inner.Distinct = false
	inner.Items = algebra.Map(call.Args, func(arg parse.Expr) parse.SelectItem { return parse.SelectItem{Expr: arg} })
	selected, err := a.selectList(&inner, &parse.Query{}, s)
	if err != nil {
		return nil, err
	}
	names := block.Items[0].Aliases
	if alias := block.Items[0].Alias; alias != "" {
		names = []string{alias}
	}
	op, columns, err := a.generator(call, selected.values(), names)
	if err != nil {
		return nil, err
	}
	node := algebra.Node(op, slices.Concat(selected.node.Out, columns), selected.node)
	return named(algebra.Keep(node, columns)), nil
}

// selectTransform analyzes SELECT TRANSFORM, MAP and REDUCE.
func (a *analyzer) selectTransform(block *parse.Select, s site) (*relation, error) {
	if err := a.Call.Settings.Permit("TRANSFORM, MAP or REDUCE"); err != nil {
		return nil, err
	}
	selected, err := a.selectList(block, &parse.Query{}, s)
	if err != nil {
		return nil, err
	}
	script := block.Transform
	op := &plan.Transform{Command: script.Script, Args: selected.values()}
	if op.ToScript, err = scriptFormat(script.InFormat); err != nil {
		return nil, err
	}
	if op.FromScript, err = scriptFormat(script.OutFormat); err != nil {
		return nil, err
	}
	if script.InFormat == nil {
		op.ToScript["hq.nested.json"] = "true" // DelimitedJSONSerDe
	}
	definitions := script.Columns
	if definitions == nil {
		definitions = []parse.ColumnDef{{Name: "key"}, {Name: "value"}}
		op.FromScript["serialization.last.column.takes.rest"] = "true"
	}
	columns := algebra.Map(definitions, func(column parse.ColumnDef) *expr.Expr {
		if column.Type == nil {
			column.Type = types.String
		}
		return a.plan.NewColumn(column.Name, column.Type)
	})
	return named(algebra.Node(op, columns, selected.node)), refuseRepeats(script, columns)
}

// scriptFormat returns the SerDe properties of the rows to or from a script. Fields are parted by tabs
// only if there is no ROW FORMAT; with one, the default is a table's.
func scriptFormat(format *parse.RowFormat) (map[string]string, error) {
	if format == nil {
		return map[string]string{"field.delim": "\t"}, nil
	}
	if format.SerDe != "" && format.SerDe != inputformat.LazySimpleSerDe {
		return nil, errorAt(format, "SerDe '%s' is not supported in TRANSFORM", format.SerDe)
	}
	properties := make(map[string]string, len(format.Properties))
	for _, property := range format.Properties {
		properties[property.Key] = property.Value
	}
	return properties, nil
}
