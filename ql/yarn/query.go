package yarn

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ql/plan"
	"hq/ql/write"
	"hq/vector/expr"
)

// A query is one run of a schedule.
type query struct {
	*Env
	*schedule
	context plan.Context
	lastID  expr.ColumnID
	sinks   []ops.Sink

	id, scratch      string
	cluster          cluster
	shipped          map[string]string // by name in a task's directory
	addedFiles, jars []string          // below filesName

	mu       sync.Mutex
	launched int
	stored   map[int][]inputformat.Piece // by stage
	outcomes []outcome
}

// An outcome is how a job ended.
type outcome struct {
	stage, maps, reducers int
	cpu                   time.Duration // as Hadoop counts it; zero if it did not say
	counters              map[string]int64
	failed                bool
}

func (q *query) status(format string, args ...any) { q.Status(fmt.Sprintf(format, args...)) }

func (q *query) run(ctx context.Context) (err error) {
	if q.cluster, err = q.findCluster(); err != nil {
		return err
	}
	q.id = fmt.Sprintf("%s_%s_%s", q.Scan.Call.User, time.Now().Format("20060102150405"), strings.ToLower(rand.Text()))
	q.stored = map[int][]inputformat.Piece{}
	q.status("Query ID = %s", q.id)
	q.status("Total jobs = %d", q.jobs())
	var remove func() error
	if q.scratch, remove, err = q.makeScratch(ctx); err != nil {
		return err
	}
	defer func() {
		if err := remove(); err != nil {
			q.Scan.Warn("could not remove the scratch directory: " + err.Error())
		}
	}()
	if err := q.shipFiles(ctx); err != nil {
		return err
	}
	err = q.runStages(ctx)
	q.summarize()
	for i := 0; i < len(q.fetched) && err == nil; i++ {
		if q.fetched[i] != nil {
			err = q.runHere(ctx, q.fetched[i], q.storedFiles, q.sinks[i])
		}
	}
	return err
}

// shipFiles puts what all the jobs need in the scratch directory, from which YARN fetches it once for each node.
func (q *query) shipFiles(ctx context.Context) (err error) {
	q.shipped = map[string]string{}
	if q.addedFiles, err = q.ship(ctx, "file", q.Files); err != nil {
		return err
	}
	if q.jars, err = q.ship(ctx, "jar", q.Scan.Call.Java.Shipment()); err != nil {
		return err
	}
	if len(q.addedFiles)+len(q.jars) > 0 {
		q.shipped[filesName] = vfs.Join(q.scratch, filesName)
	}
	if _, real := q.cluster.(*streaming); !real {
		return nil
	}
	binary, err := q.binary()
	if q.shipped[binaryName] = binary; err != nil || !vfs.IsLocal(binary) {
		return err
	}
	q.shipped[binaryName] = vfs.Join(q.scratch, binaryName)
	if err := vfs.Copy(ctx, q.Own, binary, q.shipped[binaryName]); err != nil {
		return fmt.Errorf("cannot send hq, or what %s names, to the tasks: %w", conf.YarnBinary.Name(), err)
	}
	return nil
}

func (q *query) storedFiles(n *plan.Node) []inputformat.Piece {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.stored[storedBy(n)]
}

// runStages starts each stage once those that it reads have ended. The first failure kills the others.
func (q *query) runStages(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	slots := make(chan struct{}, bounded(q.settings(), min(conf.ParallelJobs.Get(q.settings()), len(q.stages)), conf.ParallelJobs))
	ended := make([]chan struct{}, len(q.stages))
	var running sync.WaitGroup
	for i, s := range q.stages {
		ended[i] = make(chan struct{})
		running.Go(func() {
			defer close(ended[i])
			for _, number := range stagesRead(s.roots()...) {
				<-ended[number-1]
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			if ctx.Err() != nil {
				return
			}
			if err := q.runStage(ctx, s); err != nil {
				cancel(err)
			}
		})
	}
	running.Wait()
	return context.Cause(ctx)
}

// replacedTries is how often a job may run, if its files are replaced each time that it does.
const replacedTries = 3

func (q *query) runStage(ctx context.Context, s *stage) (err error) {
	defer fault.Recover(&err)
	if s.inClient {
		return q.copyTable(ctx, s)
	}
	q.mu.Lock()
	q.launched++
	q.status("Launching Job %d out of %d", q.launched, q.jobs())
	q.mu.Unlock()
	moved, err := q.Snapshot.Moved(ctx, q.files(s.roots()))
	for try := 1; err == nil; try++ {
		result, failure := q.runJob(ctx, s, fmt.Sprintf("stage-%d.%d", s.number, try), moved)
		before := moved
		if moved, err = q.Snapshot.Moved(ctx, q.files(s.roots())); err != nil || ctx.Err() != nil || maps.Equal(before, moved) {
			if failure != nil || err != nil {
				return cmp.Or(failure, err)
			}
			return q.accept(s, result)
		}
		// Tasks may have read new files under the names of the old.
		if try == replacedTries {
			return fault.Errorf(fault.Environment, "the files that Stage-%d reads keep being replaced; run the query again", s.number)
		}
		q.status("Files that Stage-%d reads were replaced while it ran. Running it again on the old ones", s.number)
	}
	return err
}

// copyTable stores a table that tasks cannot reach.
func (q *query) copyTable(ctx context.Context, s *stage) error {
	rows, dir := s.last().In[0], vfs.Join(q.scratch, fmt.Sprintf("stage-%d", s.number))
	if err := q.Own.MkdirAll(ctx, dir); err != nil {
		return err
	}
	files, err := storeRows(ctx, q.scratchEnv(), vfs.Join(dir, "client"), expr.Types(rows.Out), func(sink ops.Sink) error {
		return q.runHere(ctx, rows, nil, sink)
	})
	if err != nil {
		return err
	}
	return q.accept(s, &report{Stored: files})
}

// accept takes what a stage has made.
func (q *query) accept(s *stage, result *report) error {
	for _, warning := range result.Warnings {
		q.Scan.Warn(warning)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stored[s.number] = result.Stored
	if target := q.targetOf(s); target != nil {
		return target.Adopt(result.Staged)
	}
	return nil
}

func (q *query) targetOf(s *stage) write.Shared {
	if _, writes := s.last().Op.(*plan.Write); writes {
		return q.sinks[s.target].(write.Shared)
	}
	return nil
}

// summarize prints the lines of Hive's Driver.
func (q *query) summarize() {
	if len(q.outcomes) == 0 {
		return
	}
	q.status("MapReduce Jobs Launched: ")
	slices.SortStableFunc(q.outcomes, func(a, b outcome) int { return a.stage - b.stage })
	var total time.Duration
	for _, o := range q.outcomes {
		line := fmt.Sprintf("Stage-Stage-%d: Map: %d  ", o.stage, o.maps)
		if o.reducers > 0 {
			line += fmt.Sprintf("Reduce: %d  ", o.reducers)
		}
		if total += o.cpu; o.cpu > 0 {
			line += fmt.Sprintf(" Cumulative CPU: %g sec  ", o.cpu.Seconds())
		}
		verdict := "SUCCESS"
		if o.failed {
			verdict = "FAIL"
		}
		q.status("%s HDFS Read: %d HDFS Write: %d %s", line, o.counters[readCounter], o.counters[writtenCounter], verdict)
	}
	q.status("Total MapReduce CPU Time Spent: %d seconds %d msec", total/time.Second, total.Milliseconds()%1000)
}
