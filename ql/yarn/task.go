package yarn

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/filesystems"
	"hq/internal/jvm"
	"hq/internal/sasl"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ql/analyze/algebra"
	"hq/ql/exec"
	"hq/ql/plan"
	"hq/ql/write"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/mem"
	"hq/vector/types"
)

// TaskCommand is the argument by which Hadoop Streaming starts hq.
const TaskCommand = "yarn-task"

// The variables in which Hadoop Streaming describes an attempt.
const (
	attemptVariable   = "mapreduce_task_attempt_id"
	isMapVariable     = "mapreduce_task_ismap"
	partitionVariable = "mapreduce_task_partition"
)

// The counters of a task, besides those of its operators.
const (
	cpuCounter      = "CPU milliseconds"
	readCounter     = "file bytes read"
	writtenCounter  = "file bytes written"
	shuffledCounter = "bytes shuffled"
	sentCounter     = "rows shuffled"
)

// heartbeat is how often a task says that it lives. Hadoop kills one that is silent for ten minutes.
const heartbeat = 20 * time.Second

// A process is what Hadoop Streaming gives an attempt at a task.
type process struct {
	dir     string
	getenv  func(name string) string
	in      io.Reader
	out     io.Writer
	log     io.Writer // safe for concurrent use
	formats *inputformat.Registry
	own     bool // the attempt has the process to itself
}

// Main runs this process as a task, and returns its exit code.
func Main() int {
	dir, err := os.Getwd()
	if err == nil {
		// A container has no home. The directory above is that of the job on this node.
		err = os.Setenv("XDG_CACHE_HOME", filepath.Dir(dir))
	}
	if err == nil {
		err = process{dir, os.Getenv, os.Stdin, os.Stdout, os.Stderr, inputformat.NewRegistry(), true}.run(context.Background())
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "hq %s: %v\n", TaskCommand, err)
		return 1
	}
	return 0
}

// A task is one attempt, at work.
type task struct {
	process
	job     *job
	plan    *plan.Plan
	attempt string // unique, even if Hadoop repeats its own name for it
	isMap   bool
	env     exec.Env
	fs      *taskFS
	inbox   *inbox
	mappers report // theirs, in the first reducer

	mu     sync.Mutex // for warnings, which come from any worker
	report report
}

func (p process) run(ctx context.Context) error {
	data, err := os.ReadFile(filepath.Join(p.dir, jobName))
	if err != nil {
		return fmt.Errorf("only Hadoop Streaming runs this command: %w", err)
	}
	t := &task{process: p, attempt: p.getenv(attemptVariable) + "." + rand.Text()[:8], isMap: p.getenv(isMapVariable) == "true"}
	if t.job, err = decode[job](data); err != nil {
		return err
	}
	// The node's own configuration has what the client does not send: the secrets.
	site, err := conf.LoadSite(conf.SiteDirs())
	settings := conf.New()
	if err == nil {
		err = settings.UseSite(site)
	}
	if err != nil {
		return err
	}
	properties, login := settings.Properties(), sasl.NewLogin("", "")
	defer login.Close()
	maps.Copy(properties, t.job.Properties)
	router := filesystems.New(properties, login)
	defer router.Close()
	t.fs = &taskFS{FS: router, moved: t.job.Moved}
	if err = t.work(ctx); err != nil {
		// If this fails too, the cause is still in the task's log.
		_ = vfs.WriteFile(ctx, router, vfs.Join(failuresDir(t.job.Dir), t.attempt), encode(failure{fault.KindOf(err), err.Error()}))
	}
	return err
}

func (t *task) work(ctx context.Context) (err error) {
	defer fault.Recover(&err)
	defer every(heartbeat, func() { fmt.Fprintf(t.log, "reporter:status:%d bytes read\n", t.fs.read.Load()) })()
	if ours := build(); ours != "" && t.job.Build != "" && ours != t.job.Build {
		return fault.Errorf(fault.Semantic, "%s is hq %s, and the client is %s", conf.YarnBinary.Name(), ours, t.job.Build)
	}
	if err := t.prepare(); err != nil {
		return err
	}
	machine, call := new(jvm.Machine), t.env.Scan.Call
	defer machine.Close()
	call.Java = machine.Begin(ctx, call.Settings, call.Zone)
	call.Java.Use(func() (jvm.Resources, error) {
		return jvm.Resources{Jars: t.localized(t.job.Jars), Files: t.env.Files}, nil
	})
	if t.isMap {
		return t.mapSplit(ctx)
	}
	return t.reduce(ctx)
}

// prepare rebuilds the plan, and gives it the means of this container.
func (t *task) prepare() (err error) {
	if t.plan, err = plan.Unmarshal(t.job.Plan); err != nil {
		return err
	}
	limit := t.job.Memory[1]
	if t.isMap {
		limit = t.job.Memory[0]
	}
	if t.own {
		mem.LimitHeap(limit)
	}
	t.plan.Context.Settings[conf.ScratchDir.Name()] = t.dir // YARN removes it
	jvm.DropAbsent(t.plan.Context.Settings)
	call, err := t.plan.Context.Env()
	if err != nil {
		return err
	}
	warn := func(message string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.report.warn(message)
	}
	t.env = exec.Env{
		Scan:   inputformat.Env{FS: t.fs, Formats: t.formats, Call: call, Warn: warn, Threads: max(1, conf.Threads.Get(call.Settings))},
		Budget: mem.NewBudget(limit), Files: t.localized(t.job.Files), Profile: true,
	}
	return nil
}

func (t *task) localized(names []string) []string {
	return algebra.Map(names, func(name string) string { return filepath.Join(t.dir, filesName, name) })
}

func (t *task) mapSplit(ctx context.Context) error {
	line, err := io.ReadAll(t.in)
	if err != nil {
		return err
	}
	share, err := decodeLine[share](line)
	if err != nil {
		return err
	}
	t.report.Task = share.Task
	root := t.plan.Roots[share.Mapper]
	root, stored := forSplit(root, nodesOf(root)[share.Leaf], share.Split, t.job.Stored)
	t.env.Receive = receiver(t.env.Scan, stored, nil)
	send, shuffles := root.Op.(*plan.Send)
	if !shuffles {
		return t.keep(ctx, root)
	}
	w := &recordWriter{out: bufio.NewWriter(t.out), task: share.Task, reducers: t.job.Reducers}
	rows := root.In[0]
	s := newSender(w, send.Tag, expr.Types(rows.Out), expr.Types(send.Keys), t.job.Hot, conf.BatchRows.Get(t.env.Scan.Call.Settings))
	if err = t.execute(ctx, algebra.Compute(t.plan, rows, slices.Concat(rows.Out, send.Keys)), ops.Stream(s.push)); err == nil {
		err = s.flush()
	}
	if err != nil {
		return err
	}
	t.report.count(sentCounter, s.rows)
	t.report.count(shuffledCounter, w.bytes)
	t.tellCounters()
	return w.end(encode(t.report))
}

func (t *task) reduce(ctx context.Context) (err error) {
	if t.report.Task, err = strconv.Atoi(t.getenv(partitionVariable)); err != nil {
		return fmt.Errorf("%s: %w", partitionVariable, err)
	}
	root := t.plan.Roots[len(t.plan.Roots)-1]
	for _, n := range nodesOf(root) {
		if merge, ok := n.Op.(*plan.Merge); ok {
			merge.Aggregate.Always = t.ownGroups(&merge.Aggregate)
		}
	}
	t.inbox = newInbox(t.in)
	err = t.inbox.each(reportTag, func(value []byte) error {
		other, err := decode[report](value)
		if err == nil {
			t.mappers.add(other)
		}
		return err
	})
	if err != nil {
		return err
	}
	t.env.Receive = receiver(t.env.Scan, func(n *plan.Node) []inputformat.Piece { return t.job.Stored[storedBy(n)] }, t.inbox)
	return t.keep(ctx, root)
}

// ownGroups returns those of the groups that need no rows whose rows would come to this reducer.
func (t *task) ownGroups(op *plan.Aggregate) [][]types.Value {
	keys, h := vector.NewBatch(expr.Types(op.Keys)), newHasher(expr.Types(op.Keys))
	return slices.DeleteFunc(op.Always, func(key []types.Value) bool {
		keys.Reset()
		for c, value := range key {
			keys.Cols[c].AppendValue(value)
		}
		return reducerOf(h.hash(keys.Cols, 1)[0], t.job.Reducers) != t.report.Task
	})
}

// keep runs a tree that ends in a Store or a Write, and reports the files.
func (t *task) keep(ctx context.Context, root *plan.Node) (err error) {
	fill := func(sink ops.Sink) error { return t.execute(ctx, root.In[0], sink) }
	if scan := t.env.Scan; t.job.Target == nil {
		t.report.Stored, err = storeRows(ctx, scan, vfs.Join(rowsDir(t.job.Dir), t.attempt), expr.Types(root.In[0].Out), fill)
	} else {
		env := write.Env{
			Warehouse: &write.Warehouse{FS: t.fs}, Formats: t.formats, Call: scan.Call, Memory: t.env.Budget, Threads: scan.Threads, Warn: scan.Warn,
		}
		t.report.Staged, err = t.job.Target.Stage(ctx, env, t.attempt, fill)
	}
	if err == nil && t.inbox != nil {
		err = t.inbox.drain()
	}
	if err != nil {
		return err
	}
	t.tellCounters()
	t.report.add(&t.mappers)
	_, err = t.out.Write(appendLine(nil, t.report))
	return err
}

func (t *task) execute(ctx context.Context, root *plan.Node, sink ops.Sink) error {
	profile, err := exec.Run(ctx, t.env, &plan.Plan{Context: t.plan.Context, Roots: []*plan.Node{root}, LastID: t.plan.LastID}, []ops.Sink{sink})
	for _, measures := range profile {
		for _, counter := range measures.Counters {
			if !slices.Contains([]string{"partitions", "files", "splits", "bytes read"}, counter.Name) { // tasks share those
				t.report.count(counter.Name, counter.Value)
			}
		}
	}
	return cmp.Or(err, t.env.Scan.Call.Java.End())
}

// tellCounters completes the task's counters, and gives them to Hadoop.
func (t *task) tellCounters() {
	t.report.count(readCounter, t.fs.read.Load())
	t.report.count(writtenCounter, t.fs.written.Load())
	for _, whose := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if t.own && syscall.Getrusage(whose, &usage) == nil {
			t.report.count(cpuCounter, time.Duration(usage.Utime.Nano()+usage.Stime.Nano()).Milliseconds())
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.report.Counters)) {
		fmt.Fprintf(t.log, "reporter:counter:hq,%s,%d\n", name, t.report.Counters[name])
	}
}
