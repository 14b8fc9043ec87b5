package ql

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/parse"
	"hq/ql/plan"
)

// Probe reads one row of a table for each way in which its partitions are stored, and returns the first
// failure. It fetches the partitions once, so its time is linear in their number.
func (s *Session) Probe(ctx context.Context, database, table string) (err error) {
	d := &driver{Session: s, out: &delivery{}, text: "SELECT * FROM " + parse.QuoteName(database) + "." + parse.QuoteName(table) + " LIMIT 1"}
	defer fault.Recover(&err)
	defer d.releaseLocks()
	defer func() { err = cmp.Or(err, d.endJava()) }()
	if err := d.compile(ctx); err != nil {
		return err
	}
	var scan *plan.Scan
	plan.Walk(d.plan.Roots, func(n *plan.Node) {
		if found, ok := n.Op.(*plan.Scan); ok {
			scan = found
		}
	})
	if scan == nil {
		return d.execute(ctx)
	}
	groups := groupByStorage(scan.Spec.Parts)
	if len(groups) < 2 {
		return d.execute(ctx)
	}
	for _, scan.Spec.Parts = range groups {
		if err := d.execute(ctx); err != nil {
			return fmt.Errorf("in the %d partition(s) stored as %s is: %w", len(scan.Spec.Parts), scan.Spec.Parts[0].Name, err)
		}
	}
	return nil
}

// groupByStorage puts together the partitions that agree in file system, classes, properties and columns.
func groupByStorage(parts []inputformat.Part) (groups [][]inputformat.Part) {
	type key struct{ root, storage string }
	positions, spellings := map[key]int{}, map[*formats.Storage]string{}
	for _, part := range parts {
		s := part.Storage
		if spellings[s] == "" {
			properties := maps.Clone(s.Properties)
			delete(properties, "path") // which Spark sets to each partition's location
			spellings[s] = fmt.Sprintf("%q %q %q %q", s.InputFormat, s.SerDe, properties, s.Columns)
		}
		k := key{vfs.Root(part.Location), spellings[s]}
		if _, known := positions[k]; !known {
			positions[k], groups = len(groups), append(groups, nil)
		}
		groups[positions[k]] = append(groups[positions[k]], part)
	}
	return groups
}
