// Package yarn runs a plan as MapReduce jobs, through Hadoop Streaming.
//
// The planner cuts the plan into stages. A task is hq itself: ql/exec runs a fragment of the plan whose
// leaves are a split, the shuffle or an earlier stage's files, and whose root is the shuffle, such files
// or a table's staging directory. Scheduling, sorting the shuffle and retrying are left to Hadoop.
package yarn

import (
	"context"
	"slices"
	"time"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ql/exec"
	"hq/ql/plan"
	"hq/ql/write"
)

// Env is what a statement's jobs need of its session. Its exec.Env is for what runs in the client.
type Env struct {
	exec.Env
	Snapshot *write.Snapshot
	Own      vfs.FS            // for the scratch directory
	User     func() string     // returns the name under which that is made
	Hinted   func() []string   // returns the aliases that MAPJOIN hints name
	Status   func(line string) // takes Hive's lines of progress; safe for concurrent use
}

func (e *Env) settings() *conf.Settings { return e.Scan.Call.Settings }

// scratchEnv is for the files in which stages store their rows.
func (e *Env) scratchEnv() inputformat.Env {
	env := e.Scan
	env.FS, env.Perf, env.Meter = e.Own, nil, nil
	return env
}

// reaches reports whether tasks can use a location. Only if the default file system is the local one
// are they taken to share it.
func (e *Env) reaches(location string) bool {
	if scheme, _, _ := vfs.Split(location); scheme == "viewfs" && e.settings().Confined() {
		return false // it may be mounted on a local disk, where a link could lead a task out of the allowed roots
	}
	return !vfs.IsLocal(location) || e.sharesDisk()
}

func (e *Env) sharesDisk() bool {
	root, err := vfs.Qualify("/", conf.DefaultFS.Get(e.settings()))
	return err == nil && vfs.IsLocal(root)
}

func (e *Env) reachesAll(scan *plan.Scan) bool {
	for _, part := range scan.Spec.Parts {
		if !e.reaches(part.Location) {
			return false
		}
	}
	return true
}

// UsesJobs reports whether a plan is for Run. A fetch is not, nor is a plan that reads nothing that tasks can reach.
func (e *Env) UsesJobs(p *plan.Plan) bool {
	if conf.Engine.Get(e.settings()) != "yarn" || p.IsFetch() {
		return false
	}
	return conf.FetchConversion.Get(e.settings()) == "none" || slices.ContainsFunc(nodesOf(p.Roots...), func(n *plan.Node) bool {
		scan, ok := n.Op.(*plan.Scan)
		return ok && len(scan.Spec.Parts) > 0 && e.reachesAll(scan)
	})
}

// Explain returns the lines of EXPLAIN for the jobs that Run would start.
func (e *Env) Explain(ctx context.Context, p *plan.Plan) ([]string, error) {
	s, _, err := cut(ctx, e, p)
	if err != nil {
		return nil, err
	}
	return s.explain(), nil
}

// Run is exec.Run by way of jobs. The sink of a Write must be a write.Shared. Cancelling ctx kills the jobs.
func (e *Env) Run(ctx context.Context, p *plan.Plan, sinks []ops.Sink) (err error) {
	defer fault.Recover(&err)
	if err := e.checkAllowed(); err != nil {
		return err
	}
	q := &query{Env: e, context: p.Context, sinks: sinks}
	if q.schedule, q.lastID, err = cut(ctx, e, p); err != nil {
		return err
	}
	return q.run(ctx)
}

// runHere runs a tree in the client.
func (e *Env) runHere(ctx context.Context, root *plan.Node, stored storedFiles, sink ops.Sink) error {
	env := e.Env
	env.Receive = receiver(e.scratchEnv(), stored, nil)
	_, err := exec.Run(ctx, env, &plan.Plan{Roots: []*plan.Node{root}}, []ops.Sink{sink})
	return err
}

// every calls f at intervals, on another goroutine, until stop returns.
func every(interval time.Duration, f func()) (stop func()) {
	ticker, quit, done := time.NewTicker(interval), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-ticker.C:
				f()
			case <-quit:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(quit)
		<-done
	}
}
