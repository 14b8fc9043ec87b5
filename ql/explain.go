package ql

import (
	"context"
	"reflect"

	"hq/internal/fault"
	"hq/ops"
	"hq/ql/exec"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/vector"
)

func (d *driver) explain(ctx context.Context, explain *parse.Explain) (err error) {
	if d.plan == nil {
		if explain.Analyze {
			return fault.At(fault.Semantic, explain.Pos, "EXPLAIN ANALYZE needs a statement that holds a query")
		}
		return d.out.lines("Explain", []string{
			"STAGE DEPENDENCIES:", "  Stage-0 is a root stage", "", "STAGE PLANS:", "  Stage: Stage-0",
			"    " + reflect.TypeOf(explain.Statement).Elem().Name(),
		})
	}
	if jobs := d.jobEnv(d.execEnv()); jobs.UsesJobs(d.plan) {
		return d.explainJobs(ctx, jobs, explain)
	}
	var profile plan.Profile
	if explain.Analyze {
		// As in Hive, the query runs and its target stays as it is.
		sinks := make([]ops.Sink, len(d.plan.Roots))
		for i := range sinks {
			sinks[i] = discard{}
		}
		env := d.execEnv()
		env.Profile = true
		if profile, err = exec.Run(ctx, env, d.plan, sinks); err != nil {
			return err
		}
	}
	return d.out.lines("Explain", plan.Explain(d.plan, profile))
}

// discard is a sink that keeps nothing.
type discard struct{}

func (discard) Order() ops.Order                                { return ops.AnyOrder }
func (discard) NewLocal(context.Context) (ops.LocalSink, error) { return discard{}, nil }
func (discard) Push(int, *vector.Batch) error                   { return nil }
func (discard) Flush() error                                    { return nil }
