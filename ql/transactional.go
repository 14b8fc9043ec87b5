package ql

import (
	"context"

	"hq/ql/plan"
)

// takeSnapshots decides what the scans of a plan see of transactional tables, before any file is listed.
func (d *driver) takeSnapshots(ctx context.Context, p *plan.Plan) (err error) {
	plan.Walk(p.Roots, func(n *plan.Node) {
		scan, ok := n.Op.(*plan.Scan)
		if !ok || err != nil || d.warehouse.Metastore == nil || !scan.Spec.Transactional() {
			return
		}
		if d.reading == nil {
			if d.reading, err = d.warehouse.Metastore.BeginReading(ctx); err != nil {
				return
			}
		}
		scan.Spec.Snapshot, err = d.reading.Snapshot(ctx, scan.Database, scan.Table)
	})
	return err
}

func (d *driver) endReading() {
	if d.reading == nil {
		return
	}
	if err := d.reading.End(context.Background()); err != nil {
		d.warn("the statement's read-only transaction did not commit: " + err.Error())
	}
}
