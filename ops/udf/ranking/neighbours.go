package ranking

import (
	"slices"

	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

// candidates are the rows that a function may take its value from: all, or with IGNORE NULLS those that have one.
type candidates struct {
	rows []uint32
	all  bool
}

func candidatesOf(v *vector.Vector, ignoreNulls bool) candidates {
	if !ignoreNulls || len(v.Nulls) == 0 {
		return candidates{all: true}
	}
	var present vector.Bitmap
	present.Fill(v.N)
	present.AndNot(v.Nulls)
	return candidates{rows: present.Rows(nil)}
}

// before returns how many candidates come before a row.
func (c candidates) before(row uint32) int {
	if c.all {
		return int(row)
	}
	n, _ := slices.BinarySearch(c.rows, row)
	return n
}

// nth returns the candidate of a place among them, if it lies within the span.
func (c candidates) nth(n int, within vector.Span) (row int, ok bool) {
	if row = n; !c.all {
		if n < 0 || n >= len(c.rows) {
			return 0, false
		}
		row = int(c.rows[n])
	}
	return row, int(within.Off) <= row && row < int(within.Off+within.Len)
}

// bindShift binds lead (direction 1) or lag (-1).
func bindShift(direction int) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Arity(1, 3); err != nil {
			return err
		}
		t := c.Args[0].Type
		c.Returns(t)
		c.Default(1, types.Int, types.Value{Int: 1})
		c.Default(2, t, types.Null)
		distance, err := c.RequireConstant(1)
		switch {
		case err != nil:
			return err
		case !c.Args[1].Type.IsInteger() || distance.Null || distance.Int < 0:
			return c.Errorf("the distance must be an integer that is not negative")
		case !types.Castable(c.Args[2].Type, t) && !c.Args[2].Type.Equal(t):
			return c.Mismatch(2, t.String())
		}
		c.Cast(2, t)
		c.Sees, c.Distance = udf.Neighbour, int64(direction)*distance.Int
		c.WindowKernel = func(w *udf.WindowRows, out *vector.Vector) error {
			shift(w, direction*int(min(distance.Int, int64(w.N))), out)
			return nil
		}
		return nil
	}
}

// A picker appends rows of a source to out, many at a time.
type picker struct {
	source, out *vector.Vector
	rows        []uint32
}

func (p *picker) pick(row int) {
	if p.rows = append(p.rows, uint32(row)); len(p.rows) == vector.BatchRows {
		p.flush()
	}
}

// flush appends the rows picked so far. It must come before anything else is appended to out.
func (p *picker) flush() {
	if len(p.rows) > 0 {
		p.out.AppendRows(p.source, p.rows)
		p.rows = p.rows[:0]
	}
}

func shift(w *udf.WindowRows, distance int, out *vector.Vector) {
	from := candidatesOf(w.Args[0], w.IgnoreNulls && distance != 0)
	both := vector.New(out.Type) // the values, and then the defaults that are needed
	both.AppendRange(w.Args[0], 0, w.N)
	rows, missing := make([]uint32, w.N), []uint32(nil)
	for i := range rows {
		n := from.before(uint32(i)) + distance
		if distance > 0 {
			n = from.before(uint32(i+1)) + distance - 1
		}
		row, ok := from.nth(n, w.Partition[i])
		if !ok {
			row, missing = w.N+len(missing), append(missing, uint32(i))
		}
		rows[i] = uint32(row)
	}
	both.AppendRows(w.Args[2], missing)
	out.Gather(both, rows)
}

// bindEdge binds last_value or first_value.
func bindEdge(last bool) func(*udf.Call) error {
	return func(c *udf.Call) error {
		if err := c.Arity(1, 2); err != nil {
			return err
		}
		c.Returns(c.Args[0].Type)
		c.Default(1, types.Boolean, types.Value{})
		skipNulls, err := c.RequireConstant(1)
		if err != nil || c.Args[1].Type.Kind != types.KindBoolean {
			return c.Mismatch(1, "a constant boolean")
		}
		c.Sees = udf.EdgeOfFrame
		c.WindowKernel = func(w *udf.WindowRows, out *vector.Vector) error {
			from := candidatesOf(w.Args[0], w.IgnoreNulls || skipNulls.Int != 0)
			picked := picker{source: w.Args[0], out: out}
			for _, frame := range w.Frame {
				n := from.before(frame.Off)
				if last {
					n = from.before(frame.Off+frame.Len) - 1
				}
				if row, ok := from.nth(n, frame); ok {
					picked.pick(row)
				} else {
					picked.flush()
					out.AppendNull()
				}
			}
			picked.flush()
			return nil
		}
		return nil
	}
}
