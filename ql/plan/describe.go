package plan

import (
	"fmt"
	"strconv"
	"strings"

	"hq/vector/expr"
)

// details are the lines under an operator's title in EXPLAIN.
type details []string

// add adds a line, unless the value is empty text.
func (d *details) add(name string, value any) {
	if text := fmt.Sprint(value); text != "" {
		*d = append(*d, name+": "+text)
	}
}

var joinNames = [...]string{
	Inner: "Inner Join", Left: "Left Outer Join", Right: "Right Outer Join", Full: "Full Outer Join",
	Semi: "Left Semi Join", Anti: "Anti Join", Mark: "Mark Join", Single: "Single Join",
}

// describe returns a step's title, in Hive's words where Hive has the operator, and its details.
func describe(step Step) (title string, d details) {
	switch step.Phase {
	case Keep:
		return "Shared Rows Sink", nil
	case Reread:
		d.add("columns", expr.List(step.Node.Out))
		return "Shared Rows Scan", d
	case Collect:
		return describeCollecting(step.Node)
	}
	switch op := step.Node.Op.(type) {
	case *Scan:
		return "TableScan", op.details(step.Node)
	case *Values:
		d.add("number of rows", len(op.Rows))
		title = "Values Operator"
	case *Filter:
		d.add("predicate", op.Cond)
		title = "Filter Operator"
	case *Project:
		d.add("expressions", expr.List(op.Exprs))
		d.add("outputColumnNames", expr.List(step.Node.Out))
		title = "Select Operator"
	case *Expand:
		for _, row := range op.Rows {
			d.add("set", expr.List(row))
		}
		title = "Grouping Sets Operator"
	case *Aggregate:
		d.add("mode", "final")
		d.add("outputColumnNames", expr.List(step.Node.Out))
		title = "Group By Operator"
	case *Join:
		return "Map Join Operator", op.details()
	case *Sort:
		title = "Sorted Rows Scan"
	case *Exchange:
		d.add("partition columns", expr.List(op.Keys))
		title = "Distribute Operator"
	case *Limit:
		d.add("Number of rows", op.Count)
		if op.Offset > 0 {
			d.add("Offset of rows", op.Offset)
		}
		title = "Limit"
	case *Union:
		title = "Union"
	case *Window:
		for _, call := range op.Calls {
			d.add("window function", callText(call.Call, call.Distinct)+" "+frameText(call.Frame))
		}
		title = "PTF Operator"
	case *Generate:
		d.add("function", op.Call)
		d.add("outer", op.Outer)
		title = "UDTF Operator"
	case *Transform:
		d.add("command", strconv.Quote(op.Command))
		d.add("expressions", expr.List(op.Args))
		title = "Transform Operator"
	case *Write:
		d.add("target", op.Target())
		title = "File Output Operator"
	}
	return title, d
}

func describeCollecting(n *Node) (title string, d details) {
	title = "Reduce Output Operator"
	switch op := n.Op.(type) {
	case *Aggregate:
		var calls []string
		for _, call := range op.Calls {
			calls = append(calls, callText(call.Call, call.Distinct))
		}
		d.add("aggregations", strings.Join(calls, ", "))
		d.add("keys", expr.List(op.Keys))
		d.add("mode", "partial")
		title = "Group By Operator"
	case *Sort:
		d.add("key expressions", keysText(op.Keys))
		if op.Top > 0 {
			d.add("top n", op.Top)
		}
	case *Window:
		d.add("partition columns", expr.List(op.PartitionBy))
		d.add("key expressions", keysText(op.OrderBy))
		if op.Top > 0 {
			d.add("top n", op.Top)
		}
	case *Join:
		title = "HashTable Sink Operator"
	case *Union:
		title = "Union Sink"
	}
	return title, d
}

// shownPartitions is how many of a scan's partitions EXPLAIN names.
const shownPartitions = 10

func (s *Scan) details(n *Node) (d details) {
	d.add("alias", s.Alias)
	d.add("table", s.Database+"."+s.Table)
	d.add("columns", expr.List(n.Out))
	if len(s.Spec.Filters) > 0 {
		d.add("filterExpr", expr.All(s.Spec.Filters))
	}
	if !s.Partitioned {
		return d
	}
	if s.AllPartitions == Uncounted {
		d.add("partitions kept", fmt.Sprint(len(s.Spec.Parts)))
	} else {
		d.add("partitions kept", fmt.Sprintf("%d of %d", len(s.Spec.Parts), s.AllPartitions))
	}
	for i, part := range s.Spec.Parts {
		if i == shownPartitions {
			return append(d, fmt.Sprintf("  and %d more", len(s.Spec.Parts)-i))
		}
		d = append(d, "  "+part.Name)
	}
	return d
}

func (j *Join) details() (d details) {
	d.add("condition map", joinNames[j.Kind])
	var keys []string
	for _, key := range j.Keys {
		operator := expr.Equal
		if key.NullSafe {
			operator = expr.NullSafe
		}
		keys = append(keys, fmt.Sprint(key.Left, " ", operator, " ", key.Right))
	}
	d.add("keys", strings.Join(keys, ", "))
	if j.Cond != nil {
		d.add("residual filter", j.Cond)
	}
	if j.BuildLeft {
		d.add("hash table side", "left")
	}
	return d
}

func callText(call *expr.Expr, distinct bool) string {
	if distinct {
		return call.Name + "(DISTINCT " + expr.List(call.Args) + ")"
	}
	return call.String()
}

func keysText(keys []SortKey) string {
	var texts []string
	for _, key := range keys {
		direction, nulls := " ASC", " NULLS LAST"
		if key.Descending {
			direction = " DESC"
		}
		if key.NullsFirst {
			nulls = " NULLS FIRST"
		}
		texts = append(texts, key.Expr.String()+direction+nulls)
	}
	return strings.Join(texts, ", ")
}

func frameText(f Frame) string {
	unit := "ROWS"
	if f.Range {
		unit = "RANGE"
	}
	return unit + " BETWEEN " + boundText(f.Start, "PRECEDING") + " AND " + boundText(f.End, "FOLLOWING")
}

func boundText(b Bound, outward string) string {
	switch {
	case b.Unbounded:
		return "UNBOUNDED " + outward
	case b.Offset < 0:
		return fmt.Sprint(-b.Offset, " PRECEDING")
	case b.Offset > 0:
		return fmt.Sprint(b.Offset, " FOLLOWING")
	}
	return "CURRENT ROW"
}
