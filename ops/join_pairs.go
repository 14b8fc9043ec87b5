package ops

import (
	"slices"

	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// dictionaryRows is the largest build side whose columns, if there are strings among them, leave a join
// as dictionaries, so that functions and grouping look at each of its rows only once.
const dictionaryRows = 1 << 18

// pairs assembles columns from the two sides of a join. It belongs to one worker.
type pairs struct {
	join         *Join
	build, probe []int // the position of each column on its side, or -1
	coded        bool  // the build side's columns are dictionaries
	own          *vector.Batch
	nulls        []*vector.Vector
	view         vector.Batch
}

func (j *Join) newPairs(columns []*expr.Expr) *pairs {
	p := &pairs{join: j, own: vector.NewBatch(expr.Types(columns))}
	p.view.Cols = slices.Clone(p.own.Cols)
	build, probe := positionsOf(j.Build.Columns), positionsOf(j.Probe.Columns)
	find := func(side map[expr.ColumnID]int, column *expr.Expr) int {
		if position, ok := side[column.ID]; ok {
			return position
		}
		return -1
	}
	for _, column := range columns {
		p.build, p.probe = append(p.build, find(build, column)), append(p.probe, find(probe, column))
		p.coded = p.coded || j.rows.N <= dictionaryRows && find(build, column) >= 0 && column.Type.Layout() == types.LayoutBytes
		p.nulls = append(p.nulls, vector.Of(column.Type, types.Null))
	}
	return p
}

// gather returns the given rows of each side, side by side. A side with no list is all NULL.
func (p *pairs) gather(probe *vector.Batch, probeRows, buildRows []uint32) *vector.Batch {
	j, n := p.join, max(len(probeRows), len(buildRows))
	whole := probe != nil && isSequence(probeRows, probe.N)
	for c, own := range p.own.Cols {
		p.view.Cols[c] = own
		switch {
		case p.probe[c] >= 0 && whole:
			p.view.Cols[c] = probe.Cols[len(j.Keys)+p.probe[c]]
		case p.probe[c] >= 0 && probeRows != nil:
			own.Gather(probe.Cols[len(j.Keys)+p.probe[c]], probeRows)
		case p.build[c] < 0 || buildRows == nil:
			own.SetConstant(p.nulls[c], 0, n)
		case p.coded:
			own.SetDictionary(j.rows.Cols[p.build[c]], j.ids[p.build[c]], n)
			copy(own.Codes, buildRows)
		default:
			own.Gather(j.rows.Cols[p.build[c]], buildRows)
		}
	}
	p.view.N = n
	return &p.view
}

// marked fills the last column of out, if the join marks rows, with whether each of rows matched.
func (p *pairs) marked(out *vector.Batch, matched vector.Bitmap, rows []uint32) *vector.Batch {
	if p.join.Build.Alone != MarkedRows && p.join.Probe.Alone != MarkedRows {
		return out
	}
	marks := out.Cols[len(out.Cols)-1]
	marks.Resize(len(rows))
	for i, row := range rows {
		marks.Ints[i] = 0
		if matched.Has(int(row)) {
			marks.Ints[i] = 1
		}
	}
	return out
}

// isSequence reports whether rows lists each of n rows once, in order.
func isSequence(rows []uint32, n int) bool {
	if len(rows) != n {
		return false
	}
	for i, row := range rows {
		if row != uint32(i) {
			return false
		}
	}
	return true
}
