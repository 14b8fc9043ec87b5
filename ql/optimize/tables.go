package optimize

import (
	"sync"

	"hq/inputformat"
	"hq/internal/fault"
	"hq/ql/plan"
)

// tableParts tells apart, well enough for an estimate, the data that scans read.
type tableParts struct {
	database, table, first, last string
	count                        int
}

func partsOf(scan *plan.Scan) tableParts {
	parts := scan.Spec.Parts
	key := tableParts{database: scan.Database, table: scan.Table, count: len(parts)}
	if len(parts) > 0 {
		key.first, key.last = parts[0].Location, parts[len(parts)-1].Location
	}
	return key
}

// A table is the estimate of some data, for all the columns that any scan reads from it.
type table struct {
	inputformat.Estimate
	spec   inputformat.Spec
	places map[tableColumn]int // in the columns of both
}

type tableColumn struct {
	origin inputformat.Origin
	index  int
}

func columnOf(c inputformat.Column) tableColumn { return tableColumn{c.Origin, c.Index} }

// parallelEstimates is how many tables are looked into at once.
const parallelEstimates = 16

// table returns the estimate for a scan. The first call makes those of all scans, so that their
// round trips overlap, and a plan with no choice to make reads nothing.
func (o *optimizer) table(scan *plan.Scan) *table {
	if o.tables == nil {
		o.tables = o.gatherTables()
		var running sync.WaitGroup
		slots := make(chan struct{}, parallelEstimates)
		for _, t := range o.tables {
			slots <- struct{}{}
			running.Go(func() {
				defer func() { <-slots }()
				var ignored error // the scan will meet it too
				defer fault.Recover(&ignored)
				t.Estimate = o.Estimates.Of(o.ctx, o.Scan, &t.spec)
			})
		}
		running.Wait()
	}
	return o.tables[partsOf(scan)]
}

func (o *optimizer) gatherTables() map[tableParts]*table {
	tables := map[tableParts]*table{}
	for _, n := range o.nodes() {
		scan, ok := n.Op.(*plan.Scan)
		if !ok {
			continue
		}
		t := tables[partsOf(scan)]
		if t == nil {
			t = &table{spec: scan.Spec, places: map[tableColumn]int{}}
			t.spec.Columns, t.spec.Filters = nil, nil
			tables[partsOf(scan)] = t
		}
		for _, column := range scan.Spec.Columns {
			if _, known := t.places[columnOf(column)]; !known {
				t.places[columnOf(column)], t.spec.Columns = len(t.spec.Columns), append(t.spec.Columns, column)
			}
		}
	}
	return tables
}
