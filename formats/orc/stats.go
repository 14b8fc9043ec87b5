package orc

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"hq/formats"
	"hq/formats/columnar"
	"hq/vector/types"
)

// The fields of a ColumnStatistics message.
const (
	statsValues = 1 + iota
	statsIntegers
	statsFloats
	statsStrings
	statsBooleans
	statsDecimals
	statsDates
	statsBinaries
	statsTimestamps
	statsHasNull
)

// The fields of the statistics of a type. Those of timestamps in UTC are two further on.
const (
	boundMin = 1 + iota
	boundMax
	boundSum
	boundMinUTC = boundMin + 2
	boundMaxUTC = boundMax + 2
)

// boundsField returns the field of ColumnStatistics that has the bounds of a type, or zero.
func boundsField(t *types.Type) int {
	switch {
	case t.IsInteger():
		return statsIntegers
	case t.IsFloating():
		return statsFloats
	case t.IsText():
		return statsStrings
	case t.Kind == types.KindDecimal:
		return statsDecimals
	case t.Kind == types.KindDate:
		return statsDates
	case t.IsDatetime():
		return statsTimestamps
	}
	return 0
}

// stripeMayMatch asks the filters about the statistics of a stripe that is not open yet.
func (r *reader) stripeMayMatch(stripe int) (may bool, err error) {
	if len(r.stages) == 0 {
		return true, nil
	}
	if r.statistics, err = r.file.stripeStatistics(r.statistics[:0], stripe); err != nil {
		return false, r.file.Blame(r.file.metadata.offset, fmt.Errorf("stripe statistics: %w", err))
	}
	return r.mayMatch(func(c *column) (formats.Statistics, error) {
		if len(r.statistics) != len(r.file.types) {
			return formats.Statistics{}, nil
		}
		return r.interpret(c.root.leaf(), r.statistics[c.root.leaf().element.id]), nil
	})
}

// nextStretch returns the first rows, from the start of a row group on, that no filter rules out by the index.
func (r *reader) nextStretch(row int64) (from, to int64, err error) {
	s, stride := &r.stripe, r.file.stride
	if indexed, err := r.loadIndexes(); !indexed {
		return row, s.rows, err
	}
	from = row
	for to = row; to < s.rows; to += stride {
		may, err := r.groupMayMatch(int(to / stride))
		switch {
		case err != nil:
			return 0, 0, err
		case !may && from < to:
			return from, to, nil
		case !may:
			from += stride
		}
	}
	return min(from, s.rows), s.rows, nil
}

// loadIndexes reports whether any column of a filter has an index that could tell more than its stripe's statistics did.
func (r *reader) loadIndexes() (indexed bool, err error) {
	for _, s := range r.stages {
		for _, i := range s.columns {
			if c := r.columns[i]; c.constant == nil && (r.stripe.groups() > 1 || c.blooms.usable) {
				found, err := c.root.leaf().index.load(&r.stripe)
				if err != nil {
					return false, c.blame(&r.stripe, err)
				}
				indexed = indexed || found
			}
		}
	}
	return indexed, nil
}

func (r *reader) groupMayMatch(group int) (bool, error) {
	return r.mayMatch(func(c *column) (stats formats.Statistics, err error) {
		if found, err := c.root.leaf().index.load(&r.stripe); !found {
			return stats, c.blame(&r.stripe, err)
		}
		var p parser
		for f := range p.fields(c.root.leaf().index.entries[group]) {
			if f.number == entryStatistics {
				stats = r.interpret(c.root.leaf(), f.bytes)
			}
		}
		if c.blooms.usable {
			c.blooms.group, stats.MayContain = group, c.blooms.mayContain
		}
		return stats, c.blame(&r.stripe, p.err)
	})
}

// mayMatch asks the filters about some rows, given the source of the statistics of a stored column.
func (r *reader) mayMatch(stored func(*column) (formats.Statistics, error)) (may bool, err error) {
	for _, s := range r.stages {
		for i, position := range s.columns {
			if c := r.columns[position]; c.constant != nil {
				s.stats[i] = formats.Statistics{AllNull: c.root != nil}
			} else if s.stats[i], err = stored(c); err != nil {
				return false, err
			} else if c.root != c.root.leaf() { // a field's statistics leave out the rows in which its struct is NULL
				s.stats[i].NoNulls = false
			}
		}
		if !s.filter.MayMatch(s.stats) {
			return false, nil
		}
	}
	return true, nil
}

// interpret returns what can be trusted of encoded statistics, in the table's type.
func (r *reader) interpret(n *node, encoded []byte) (stats formats.Statistics) {
	from := n.element.typ
	if from.IsNested() {
		return stats
	}
	var p parser
	var bounds [boundMaxUTC + 1]field
	var hasNull, noValues bool
	for f := range p.fields(encoded) {
		switch int(f.number) {
		case statsValues:
			noValues = f.value == 0
		case statsHasNull:
			hasNull, stats.NoNulls = f.value != 0, f.value == 0
		case boundsField(from):
			for bound := range p.fields(f.bytes) {
				if int(bound.number) < len(bounds) {
					bounds[bound.number] = bound
				}
			}
		}
	}
	if p.err != nil {
		return formats.Statistics{}
	}
	// A conversion may yield NULL, and need not keep order. Writers that keep no statistics give zeros.
	exact := n.cast == nil && !n.element.unbounded && columnar.HoldsAsIs(from, n.to)
	stats.AllNull, stats.NoNulls = noValues && hasNull, stats.NoNulls && !noValues && exact
	if exact && !noValues {
		stats.Min, stats.Max, stats.HasRange = r.bounds(from, n.to, &bounds)
		stats.HasRange = stats.HasRange && types.Compare(n.to, stats.Min, stats.Max) <= 0
	}
	return stats
}

// bounds returns the range of a column whose values the table's type holds as they are.
func (r *reader) bounds(from, to *types.Type, fields *[boundMaxUTC + 1]field) (low, high types.Value, ok bool) {
	least, most, f := fields[boundMin], fields[boundMax], &r.file
	if boundsField(from) == statsTimestamps {
		least, most = fields[boundMinUTC], fields[boundMaxUTC]
	}
	if least.number == 0 || most.number == 0 {
		return low, high, false
	}
	switch boundsField(from) {
	case statsIntegers:
		low, high = types.DecimalValue(to, types.Widen(least.signed())), types.DecimalValue(to, types.Widen(most.signed()))
		return low, high, true
	case statsDates:
		low.Int, high.Int = least.signed(), most.signed()
		return low, high, !r.times.hybrid || low.Int >= columnar.GregorianStart
	case statsFloats: // the Java writer's bounds stay NaN once they are
		low.Float, high.Float = math.Float64frombits(least.value), math.Float64frombits(most.value)
		return low, high, !math.IsNaN(low.Float) && !math.IsNaN(high.Float) && !math.IsNaN(math.Float64frombits(fields[boundSum].value))
	case statsStrings: // Java replaces the bytes of a bound that are not UTF-8; padding and cutting change the order
		low.Str, high.Str = string(least.bytes), string(most.bytes)
		intact := !strings.ContainsRune(low.Str, utf8.RuneError) && !strings.ContainsRune(high.Str, utf8.RuneError)
		return low, high, intact && f.writerVersion >= orderedStatistics && verbatim(from, to)
	case statsDecimals:
		x, lowOK := types.ParseDecimal(least.bytes, to.Precision, to.Scale)
		y, highOK := types.ParseDecimal(most.bytes, to.Precision, to.Scale)
		faulty := f.writerVersion < orderedStatistics || f.writer == javaWriter && f.writerVersion == utcStatistics
		return types.DecimalValue(to, x), types.DecimalValue(to, y), lowOK && highOK && !faulty
	}
	// Writers round the milliseconds of timestamps in several ways, and are a second off before 1970.
	const margin = 2
	low.Wide.Hi, high.Wide.Hi = least.signed()/1000-margin, most.signed()/1000+margin
	rebased := r.times.hybrid && low.Wide.Hi < columnar.GregorianStart*types.SecondsPerDay
	return low, high, f.writerVersion >= utcStatistics && !rebased
}

// verbatim reports whether the table's type shows stored strings unchanged.
func verbatim(from, to *types.Type) bool {
	return from.Kind != types.KindChar && to.Kind != types.KindChar && (to.Length == 0 || 0 < from.Length && from.Length <= to.Length)
}
