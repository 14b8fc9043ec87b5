package yarn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ops"
	"hq/ql/plan"
)

// A cluster runs jobs. It is safe for concurrent use.
type cluster interface {
	// run returns when the job has ended, with the CPU time of its tasks if that is known. Cancelling
	// ctx kills the job.
	run(ctx context.Context, s *submission) (time.Duration, error)
}

// A submission is a job as Hadoop sees it.
type submission struct {
	name          string
	input, output string            // a file with a line for each map task; a new directory
	shipped       map[string]string // the locations of what a task finds in its directory, by name
	reducers      int
	fileSystems   []string // for which tasks need tokens

	started  func(id, url, killCommand string)
	progress func(mapPercent, reducePercent int)
}

func (e *Env) findCluster() (cluster, error) {
	if kind := conf.YarnRunner.Get(e.settings()); kind != "hadoop" {
		return &standIn{env: e, unreliable: kind == "unreliable"}, nil
	}
	return newStreaming(e)
}

// reducersFor is Utilities.estimateReducers.
func reducersFor(settings *conf.Settings, bytes int64) int {
	each := max(1, conf.BytesPerReducer.Get(settings))
	reducers := int(min(1+max(0, bytes-1)/each, int64(conf.MaxReducers.Get(settings))))
	if chosen := conf.Reducers.Get(settings); chosen > 0 {
		reducers = chosen
	}
	return bounded(settings, reducers, conf.MaxReducers)
}

// A launch is one run of a stage's job.
type launch struct {
	*query
	stage  *stage
	job    job
	shares []share
}

// runJob runs a stage in a new directory of the given name, and returns the reports of its tasks as one.
func (q *query) runJob(ctx context.Context, s *stage, name string, moved map[string]string) (*report, error) {
	l := &launch{query: q, stage: s, job: job{Build: build(), Dir: vfs.Join(q.scratch, name), Moved: moved, Files: q.addedFiles, Jars: q.jars}}
	if err := l.divide(ctx); err != nil {
		return nil, err
	}
	sub, err := l.prepare(ctx)
	if err != nil {
		return nil, err
	}
	var id string
	sub.started = func(jobID, url, killCommand string) {
		id = jobID
		q.status("Starting Job = %s, Tracking URL = %s", id, url)
		q.status("Kill Command = %s", killCommand)
		q.status("Hadoop job information for Stage-%d: number of mappers: %d; number of reducers: %d", s.number, len(l.shares), sub.reducers)
	}
	sub.progress = func(mapped, reduced int) {
		q.status("%s Stage-%d map = %d%%,  reduce = %d%%", time.Now().Format("2006-01-02 15:04:05,000"), s.number, mapped, reduced)
	}
	result := &report{}
	cpu, err := l.submit(ctx, sub)
	if err == nil {
		result, err = l.collect(ctx, sub.output)
	}
	if err == nil {
		q.status("Ended Job = %s", id)
		q.status("Counters of Stage-%d: %s", s.number, listCounters(result.Counters))
	} else if id != "" {
		q.status("Ended Job = %s with errors", id)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.outcomes = append(q.outcomes, outcome{s.number, len(l.shares), sub.reducers, cpu, result.Counters, err != nil})
	return result, err
}

func listCounters(counters map[string]int64) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(counters)) {
		items = append(items, fmt.Sprintf("%s=%d", name, counters[name]))
	}
	return strings.Join(items, ", ")
}

// divide decides the map tasks, the number of reducers and the hot keys, now that the sizes of all inputs are known.
func (l *launch) divide(ctx context.Context) error {
	splits, err := l.storedInputs(ctx)
	if err != nil {
		return err
	}
	var bytes int64
	parts := map[*mapper][]part{}
	for i, m := range l.stage.mappers {
		// Even with nothing to read there is a task: an aggregate of no rows has a row.
		if parts[m] = l.partsOf(m, splits); len(parts[m]) == 0 && len(l.shares) == 0 && i == len(l.stage.mappers)-1 {
			parts[m] = []part{{leaf: m.leaves[0]}}
		}
		places := map[*plan.Node]int{}
		for place, n := range nodesOf(m.root) {
			places[n] = place
		}
		for _, part := range parts[m] {
			l.shares = append(l.shares, share{Task: len(l.shares), Mapper: i, Leaf: places[part.leaf], Split: part.split})
		}
		bytes += bytesOf(parts[m])
	}
	l.job.Reducers = l.countReducers(bytes)
	var worst float64
	for _, m := range l.stage.spreadable {
		hot, share := l.findHot(ctx, m, parts[m], l.job.Stored, l.job.Reducers)
		if load := share * float64(bytesOf(parts[m])); load > worst {
			l.job.Hot, worst = hot, load
		}
	}
	return nil
}

// storedInputs gives the job the files of the stages that its tasks read whole, and pools those of the others into splits.
func (l *launch) storedInputs(ctx context.Context) (splits map[int][]inputformat.Split, err error) {
	splits, l.job.Stored = map[int][]inputformat.Split{}, map[int][]inputformat.Piece{}
	divided := map[*plan.Node]bool{}
	for _, m := range l.stage.mappers {
		for _, leaf := range m.leaves {
			divided[leaf] = true
		}
	}
	for _, n := range nodesOf(l.stage.roots()...) {
		switch files := l.storedFiles(n); {
		case len(files) == 0:
		case !divided[n]:
			l.job.Stored[storedBy(n)] = files
		default:
			if splits[storedBy(n)], err = inputformat.Splits(ctx, l.scratchEnv(), storedSpec(files)); err != nil {
				return nil, err
			}
		}
	}
	return splits, nil
}

func (l *launch) countReducers(bytes int64) int {
	reducers := reducersFor(l.settings(), bytes)
	switch {
	case l.stage.reducer == nil:
		l.status("Number of reduce tasks is set to 0 since there's no reduce operator")
		return 0
	case l.stage.single:
		l.status("Number of reduce tasks determined at compile time: 1")
		return 1
	case conf.Reducers.Get(l.settings()) > 0:
		l.status("Number of reduce tasks not specified. Defaulting to jobconf value of: %d", reducers)
	default:
		l.status("Number of reduce tasks not specified. Estimated from input data size: %d", reducers)
	}
	return reducers
}

// prepare writes the job and its input to the stage's directory.
func (l *launch) prepare(ctx context.Context) (_ *submission, err error) {
	sub := &submission{
		name: fmt.Sprintf("hq %s Stage-%d", l.id, l.stage.number), reducers: l.job.Reducers, shipped: maps.Clone(l.shipped),
		input: vfs.Join(l.job.Dir, "input"), output: vfs.Join(l.job.Dir, "output"),
	}
	sub.shipped[jobName] = vfs.Join(l.job.Dir, jobName)
	roots := map[string]bool{vfs.Root(l.scratch): true}
	for file := range l.files(l.stage.roots()) {
		roots[vfs.Root(file)] = true
	}
	if target := l.targetOf(l.stage); target != nil {
		l.job.Target = target.Assignment()
		roots[vfs.Root(l.job.Target.Table.Location)] = true
	}
	sub.fileSystems = slices.Sorted(maps.Keys(roots))
	l.job.Properties = l.fileProperties()
	for i, phase := range phases {
		if l.job.Memory[i], err = operatorBytes(l.settings(), phase); err != nil {
			return nil, err
		}
	}
	if l.job.Plan, err = l.serialize(); err != nil {
		return nil, err
	}
	var lines []byte
	for _, share := range l.shares {
		lines = appendLine(lines, share)
	}
	fs := l.Own
	if err := errors.Join(fs.MkdirAll(ctx, rowsDir(l.job.Dir)), fs.MkdirAll(ctx, failuresDir(l.job.Dir))); err != nil {
		return nil, err
	}
	return sub, errors.Join(vfs.WriteFile(ctx, fs, sub.input, lines), vfs.WriteFile(ctx, fs, sub.shipped[jobName], encode(l.job)))
}

func (l *launch) serialize() ([]byte, error) {
	if l.Scan.Perf != nil {
		defer l.Scan.Perf("serializePlan")()
	}
	return plan.Marshal(&plan.Plan{Context: l.context, Roots: l.stage.roots(), LastID: l.lastID})
}

// fileProperties returns what the client knows of the file systems, but for secrets.
func (e *Env) fileProperties() map[string]string {
	properties := e.settings().Properties()
	maps.DeleteFunc(properties, func(name, _ string) bool {
		family, _, _ := strings.Cut(name, ".")
		return e.settings().IsSecret(name) || !slices.Contains([]string{"fs", "dfs", "hadoop", "ipc"}, family)
	})
	return properties
}

// failurePoll is how often the client looks for failures that further attempts will not mend.
const failurePoll = 2 * time.Second

// submit runs the job, and if it fails returns the cause that its tasks gave.
func (l *launch) submit(ctx context.Context, sub *submission) (time.Duration, error) {
	running, kill := context.WithCancel(ctx)
	defer kill()
	failures := map[string]*failure{}
	stop := every(failurePoll, func() {
		if _, repeated := l.readFailures(ctx, failures); repeated {
			kill()
		}
	})
	cpu, err := l.cluster.run(running, sub)
	stop()
	if err == nil || ctx.Err() != nil {
		return cpu, cmp.Or(context.Cause(ctx), err)
	}
	if cause, _ := l.readFailures(ctx, failures); cause != nil {
		err = cause
	}
	return cpu, fmt.Errorf("Stage-%d failed: %w", l.stage.number, err)
}

// readFailures adds new failures to those that are known by attempt, and returns the likeliest cause
// for the job to fail. It reports whether that is the fault of the query or the data, and has recurred.
func (l *launch) readFailures(ctx context.Context, known map[string]*failure) (cause error, repeated bool) {
	dir := failuresDir(l.job.Dir)
	entries, _ := l.Own.List(ctx, dir) // without them, Hadoop's word is all there is
	seen, best := map[failure]int{}, 0
	for _, entry := range entries {
		if known[entry.Name] == nil {
			data, _ := vfs.ReadFile(ctx, l.Own, vfs.Join(dir, entry.Name))
			known[entry.Name], _ = decode[failure](data) // it may be half written
		}
		f := known[entry.Name]
		if f == nil {
			continue
		}
		seen[*f]++
		score := 2 * seen[*f]
		if f.Kind != fault.Environment {
			score, repeated = score+1, repeated || seen[*f] > 1
		}
		if attempt, _, _ := strings.Cut(entry.Name, "."); score > best {
			cause, best = fault.Errorf(f.Kind, "%s: %s", attempt, f.Message), score
		}
	}
	return cause, repeated
}

// collect reads the reports that Hadoop has committed, and makes sure that there is one of each task.
func (l *launch) collect(ctx context.Context, dir string) (*report, error) {
	const inFlight = 32
	all := &report{}
	entries, err := l.Own.List(ctx, dir)
	entries = slices.DeleteFunc(entries, func(entry vfs.Entry) bool { return vfs.Hidden(entry.Name) })
	reports := make([]*report, len(entries))
	if err == nil {
		err = ops.Parallel(inFlight, len(entries), func(i int) error {
			line, err := vfs.ReadFile(ctx, l.Own, vfs.Join(dir, entries[i].Name))
			if err == nil {
				reports[i], err = decodeLine[report](line)
			}
			return err
		})
	}
	if err != nil {
		return all, fmt.Errorf("the output of Stage-%d: %w", l.stage.number, err)
	}
	slices.SortFunc(reports, func(a, b *report) int { return a.Task - b.Task })
	tasks := cmp.Or(l.job.Reducers, len(l.shares))
	for task := range max(tasks, len(reports)) {
		if task >= min(tasks, len(reports)) || reports[task].Task != task {
			return all, fault.Errorf(fault.Environment, "Stage-%d succeeded, but its %d reports are not one from each of its %d tasks", l.stage.number, len(reports), tasks)
		}
		all.add(reports[task])
	}
	return all, nil
}
