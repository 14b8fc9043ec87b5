package exec

import (
	"context"

	"hq/inputformat"
	"hq/ql/plan"
	"hq/vector/mem"
)

func (r *runner) scan(ctx context.Context, n *plan.Node, op *plan.Scan, c consumer) error {
	spec, env := op.Spec, r.Scan
	if r.everyRow {
		c.hints = nil
	}
	for _, h := range c.hints {
		h.narrow(&spec, &env)
	}
	mem.CalmCollector()
	var scan *inputformat.Scan
	err := r.timed(n, func() (err error) {
		scan, err = inputformat.Open(ctx, env, &spec)
		return err
	})
	if err != nil {
		return err
	}
	defer func() {
		scan.Close()
		counters, state := scan.Counters(), r.nodes[n]
		state.count("partitions", counters.Partitions)
		state.count("files", counters.Files)
		state.count("splits", counters.Splits)
		state.count("bytes read", counters.Bytes)
		state.count("records read", counters.Records)
	}()
	return r.read(n, scan, c)
}
