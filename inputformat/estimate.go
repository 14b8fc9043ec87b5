package inputformat

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"hq/formats"
	"hq/internal/vfs"
	"hq/vector/types"
)

// An Estimate is a guess at what the parts of a scan hold, before its filters and sample.
type Estimate struct {
	Rows, Bytes float64
	Columnar    bool             // a scan reads only the columns that it wants
	Columns     []ColumnEstimate // parallel to Spec.Columns
}

// A ColumnEstimate is a guess at the values of a column. The zero value knows nothing.
type ColumnEstimate struct {
	Distinct  float64 // without NULL; zero if unknown
	NullShare float64
	// HasRange says that the values lie from about Low to High, as Magnitude gives them.
	HasRange  bool
	Low, High float64
}

// Magnitude returns a number, a date or a time as a float, and reports whether the value is one.
func Magnitude(t *types.Type, v types.Value) (float64, bool) {
	switch {
	case v.Null:
		return 0, false
	case t.Kind == types.KindDecimal && t.Layout() == types.LayoutInt:
		return float64(v.Int) / math.Pow10(t.Scale), true
	case t.Kind == types.KindDecimal:
		return types.DecimalToDouble(v.Wide, t.Scale), true
	case t.Layout() == types.LayoutInt:
		return float64(v.Int), true
	case t.IsFloating():
		return v.Float, math.Abs(v.Float) < math.MaxFloat64/4
	}
	return float64(v.Wide.Hi), t.IsDatetime()
}

// Step returns the least difference between the magnitudes of two values of a type, or zero if there is none.
func Step(t *types.Type) float64 {
	switch {
	case t.Kind == types.KindDecimal:
		return math.Pow10(-t.Scale)
	case t.Layout() == types.LayoutInt:
		return 1
	}
	return 0
}

func (c *ColumnEstimate) include(x float64) {
	if !c.HasRange {
		c.HasRange, c.Low, c.High = true, x, x
	}
	c.Low, c.High = min(c.Low, x), max(c.High, x)
}

// Span returns how many values of a type lie in the range, which may be infinitely many.
func (c *ColumnEstimate) Span(t *types.Type) float64 {
	if !c.HasRange || Step(t) == 0 {
		return math.Inf(1)
	}
	return math.Round((c.High-c.Low)/Step(t)) + 1
}

// Estimates remembers what was learnt of files, by their location, size and time. It is safe for
// concurrent use, and the zero value is ready.
type Estimates struct {
	mu    sync.Mutex
	known map[estimateKey]fileColumn
}

// mostEstimates bounds the columns that are remembered, to some tens of megabytes.
const mostEstimates = 1 << 16

type estimateKey struct {
	location       string
	size, modified int64
	storage        string
	position       int // or rowsOnly
	typ            string
}

// rowsOnly is the position under which the rows of a file are remembered.
const rowsOnly = math.MinInt

// A fileColumn is an estimate of one column in a file, or in a stretch of one.
type fileColumn struct {
	ColumnEstimate
	rows     float64
	columnar bool
}

// Of guesses what a scan will find. It lists three parts at most, and reads the footers or a few
// short stretches of three files, or of one if they are remote. It is for planning only, and so reports
// no error: the scan will.
func (e *Estimates) Of(ctx context.Context, env Env, spec *Spec) Estimate {
	estimate := Estimate{Columns: make([]ColumnEstimate, len(spec.Columns))}
	if len(spec.Parts) == 0 {
		return estimate
	}
	parts := slices.Compact([]int{0, len(spec.Parts) / 2, len(spec.Parts) - 1})
	layouts, files, listed := listSome(ctx, env, spec, parts)
	if len(files) == 0 {
		estimate.Rows = float64(len(spec.Parts) - len(parts))
		return estimate
	}
	estimate.Bytes = float64(listed) * float64(len(spec.Parts)) / float64(len(parts))
	var rows, bytes float64
	seen := make([][]fileColumn, len(spec.Columns))
	chosen := representatives(files)
	for _, file := range chosen {
		l := layouts[file.part]
		whole, columns := e.ofFile(ctx, env, l, file)
		rows, bytes, estimate.Columnar = rows+whole.rows, bytes+float64(file.size), whole.columnar
		for i, c := range l.targets {
			if l.refs[i].Type.Equal(spec.Columns[c].Ref.Type) {
				seen[c] = append(seen[c], columns[i])
			}
		}
	}
	estimate.Rows = math.Round(estimate.Bytes * rows / bytes)
	for c, column := range spec.Columns {
		switch column.Origin {
		case FromPartition:
			estimate.Columns[c] = partitionEstimate(spec.Parts, column)
		case FromFile:
			if estimate.Columns[c] = combine(column.Ref.Type, seen[c], estimate.Rows); len(chosen) == 1 && estimate.Bytes > 2*bytes {
				estimate.Columns[c].HasRange = false // other files may hold other times or serial numbers
			}
		}
	}
	return estimate
}

// listSome lists the chosen parts of a scan, up to the first error.
func listSome(ctx context.Context, env Env, spec *Spec, chosen []int) (_ []*layout, _ []listedFile, bytes int64) {
	few := &Spec{Columns: spec.Columns, Outputs: len(spec.Columns), Properties: spec.Properties, Snapshot: spec.Snapshot}
	for _, p := range chosen {
		few.Parts = append(few.Parts, spec.Parts[p])
	}
	layouts, err := findLayouts(ctx, env, few)
	finder := fileFinder{ctx: ctx, fs: env.FS}
	for p := 0; p < len(layouts) && err == nil; p++ {
		err = finder.addPart(p, few.Parts[p].Location, layouts[p])
	}
	for _, file := range finder.files {
		bytes += file.size
	}
	return layouts, finder.files, bytes
}

// representatives chooses the files to look into.
func representatives(files []listedFile) []listedFile {
	largest := slices.MaxFunc(files, func(a, b listedFile) int { return cmp.Compare(a.size, b.size) })
	if !vfs.IsLocal(largest.location) {
		return []listedFile{largest}
	}
	files = slices.DeleteFunc(files, func(f listedFile) bool { return f.size < largest.size/16 })
	return slices.Compact([]listedFile{files[0], files[len(files)/2], files[len(files)-1]})
}

// ofFile returns the rows of a file, and the columns that a layout reads.
func (e *Estimates) ofFile(ctx context.Context, env Env, l *layout, file listedFile) (whole fileColumn, columns []fileColumn) {
	s := l.storage
	key := estimateKey{file.location, file.size, file.modified, fmt.Sprint(s.InputFormat, s.SerDe, s.Properties), rowsOnly, ""}
	keys := make([]estimateKey, len(l.columns)+1)
	for i, position := range l.columns {
		keys[i] = key
		keys[i].position, keys[i].typ = position, l.refs[i].Name+" "+l.refs[i].Type.String()
	}
	keys[len(l.columns)] = key
	columns, found := e.recall(keys)
	if !found {
		var err error
		if columns, err = survey(ctx, env, l, file); err == nil {
			e.remember(keys, columns)
		}
	}
	return columns[len(l.columns)], columns
}

func (e *Estimates) recall(keys []estimateKey) (columns []fileColumn, found bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	columns = make([]fileColumn, len(keys))
	for i, key := range keys {
		if columns[i], found = e.known[key]; !found {
			return nil, false
		}
	}
	return columns, true
}

func (e *Estimates) remember(keys []estimateKey, columns []fileColumn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.known == nil || len(e.known) > mostEstimates {
		e.known = map[estimateKey]fileColumn{}
	}
	for i, key := range keys {
		e.known[key] = columns[i]
	}
}

func partitionEstimate(parts []Part, column Column) (estimate ColumnEstimate) {
	values := map[valueKey]bool{}
	for _, part := range parts {
		value := part.Values[column.Index]
		if value.Null {
			estimate.NullShare += 1 / float64(len(parts))
			continue
		}
		values[keyOf(value)] = true
		if x, ok := Magnitude(column.Ref.Type, value); ok {
			estimate.include(x)
		}
	}
	estimate.Distinct = float64(len(values))
	return estimate
}

// A valueKey tells scalar values apart.
type valueKey struct {
	number uint64
	wide   types.Int128
	text   string
}

func keyOf(v types.Value) valueKey {
	return valueKey{uint64(v.Int) ^ math.Float64bits(v.Float), v.Wide, v.Str}
}

// fromSummary restates what a format knows of a column in a stretch of rows.
func fromSummary(t *types.Type, summary formats.ColumnSummary, rows int64) fileColumn {
	c := fileColumn{rows: float64(rows)}
	c.Distinct, c.NullShare = float64(summary.Distinct), min(float64(summary.Nulls)/c.rows, 1)
	if summary.AllNull {
		c.NullShare = 1
	}
	low, hasLow := Magnitude(t, summary.Min)
	high, hasHigh := Magnitude(t, summary.Max)
	if summary.HasRange && hasLow && hasHigh {
		c.HasRange, c.Low, c.High = true, low, high
	}
	return c
}

// combine guesses at a column of so many rows from some stretches of it.
func combine(t *types.Type, stretches []fileColumn, rows float64) (whole ColumnEstimate) {
	if len(stretches) == 0 {
		return whole
	}
	var seen, nulls float64
	ranged := true
	for _, s := range stretches {
		seen, nulls = seen+s.rows, nulls+s.NullShare*s.rows
		if ranged = ranged && (s.HasRange || s.NullShare == 1); s.HasRange {
			whole.include(s.Low)
			whole.include(s.High)
		}
	}
	whole.HasRange, whole.NullShare = whole.HasRange && ranged, nulls/max(seen, 1)
	values, span := rows*(1-whole.NullShare), whole.Span(t)
	if !math.IsInf(span, 1) {
		whole.Distinct = min(values, span)
	}
	if richest := slices.MaxFunc(stretches, func(a, b fileColumn) int { return cmp.Compare(a.Distinct, b.Distinct) }); richest.Distinct > 0 {
		distinct := extrapolate(richest.Distinct, richest.rows*(1-richest.NullShare), values, span <= values)
		if own := richest.Span(t); own < span && !math.IsInf(span, 1) {
			distinct = max(distinct, richest.Distinct*span/own) // the rest of the range is as dense
		}
		whole.Distinct = min(values, span, distinct)
	}
	return whole
}

// extrapolate guesses the distinct values among all rows from those among some that lie together.
// Equal keys tend to lie together too, so dense ones are taken to go on until their range is full.
func extrapolate(distinct, some, all float64, dense bool) float64 {
	switch {
	case all <= some || distinct*distinct < some:
		return distinct
	case dense || distinct > 0.95*some:
		return distinct * all / max(some, 1)
	}
	domain := distinct // from which even draws would have given as many
	for range 20 {
		domain = distinct / -math.Expm1(-some/domain)
	}
	return domain * -math.Expm1(-all/domain)
}
