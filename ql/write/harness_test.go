package write_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"hq/formats/serde"
	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/filesystems/clustertest"
	"hq/internal/vfs"
	"hq/internal/vfs/faultfs"
	"hq/ops"
	"hq/ops/udf"
	"hq/ql/analyze"
	"hq/ql/catalog"
	"hq/ql/ddl"
	"hq/ql/exec"
	"hq/ql/optimize"
	"hq/ql/parse"
	"hq/ql/plan"
	"hq/ql/write"
	"hq/vector"
	"hq/vector/mem"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A process is what one hq process holds, with every call to its files and catalog in one sequence
// that a test can fail. Statements may say $root for a directory that holds the warehouse.
type process struct {
	t         *testing.T
	root      string
	fs        *faultfs.FS
	warehouse *write.Warehouse
	session   *catalog.Session
	settings  *conf.Settings

	mu       sync.Mutex
	warnings []string
}

// localRoot returns a new directory, in memory if it can: on a disk, the syncs of thousands of commits take minutes.
func localRoot(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "hq-test-")
	if err != nil {
		return diskRoot(t)
	}
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	dir, err = filepath.EvalSymlinks(dir)
	check(t, err)
	return vfs.FromPath(dir)
}

func diskRoot(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(t, err)
	return vfs.FromPath(dir)
}

func newRouter(t *testing.T) *vfs.Router {
	return clustertest.Router(t)
}

func hdfsRoot(t *testing.T) string { return hdfsRootIn(t, "/tests") }

// hdfsRootIn returns a new directory of the test cluster. The catalog of a warehouse there is in a new directory too.
func hdfsRootIn(t *testing.T, parent string) string {
	cluster := os.Getenv("HQ_TEST_HDFS")
	if cluster == "" {
		t.Skip(`no HDFS: run eval "$(.ci/cluster up)" first`)
	}
	t.Setenv("XDG_DATA_HOME", vfs.Path(localRoot(t)))
	root, router := cluster+parent+"/"+rand.Text(), newRouter(t)
	t.Cleanup(func() { check(t, router.RemoveAll(context.Background(), root)) })
	return root
}

func newProcess(t *testing.T, root string, settings ...string) *process {
	p := &process{t: t, root: root, fs: faultfs.New(newRouter(t))}
	p.settings = conf.Of(append([]string{"hive.metastore.warehouse.dir", root + "/warehouse", "hq.threads", "4"}, settings...)...)
	var err error
	p.warehouse, err = write.OpenWarehouse(p.fs, p.settings)
	check(t, err)
	t.Cleanup(func() { p.warehouse.Close() })
	p.session = catalog.NewSession(faultyCatalog{p.warehouse.Catalog, p.fs})
	return p
}

func start(t *testing.T, script string, settings ...string) *process {
	t.Helper()
	p := newProcess(t, localRoot(t), settings...)
	p.run(script)
	return p
}

// A statement is analyzed, and has its snapshot, but has not run yet.
type statement struct {
	*process
	ctx      context.Context
	tree     parse.Statement
	plan     *plan.Plan
	env      write.Env
	snapshot *write.Snapshot
}

func (p *process) prepare(ctx context.Context, text string) (s *statement, err error) {
	s = &statement{process: p, ctx: ctx, snapshot: p.warehouse.Snapshot(p.session)}
	s.env = write.Env{
		Warehouse: p.warehouse, Catalog: p.session, Formats: inputformat.NewRegistry(), Threads: exec.Threads(p.settings), Warn: p.warn,
		Call:   &udf.Env{Now: time.Now(), Zone: time.UTC, Database: "default", User: "ann", Settings: p.settings},
		Memory: mem.NewBudget(max(conf.MemoryLimit.Get(p.settings), 0)),
	}
	if s.tree, err = parse.Parse(strings.ReplaceAll(text, "$root", p.root), parse.Options{}); err != nil {
		return nil, err
	}
	switch s.tree.(type) {
	case *parse.Query, *parse.Insert:
		if s.plan, err = s.analyze(ctx, s.tree); err == nil {
			err = s.optimize(s.plan)
		}
	}
	return s, err
}

func (p *process) warn(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warnings = append(p.warnings, message)
}

func (s *statement) analyze(ctx context.Context, tree parse.Statement) (*plan.Plan, error) {
	return analyze.Query(ctx, analyze.Env{Call: s.env.Call, Catalog: s.snapshot.Catalog()}, tree)
}

func (s *statement) scanEnv() inputformat.Env {
	return inputformat.Env{
		FS: s.snapshot.FS(), Formats: s.env.Formats, Call: s.env.Call, Warn: s.warn, Threads: s.env.Threads,
		Perf: func(string) func() { return func() {} },
	}
}

func (s *statement) optimize(p *plan.Plan) error {
	return optimize.Plan(s.ctx, optimize.Env{Call: s.env.Call, Catalog: s.snapshot.Catalog(), Scan: s.scanEnv()}, p)
}

func (s *statement) execute(p *plan.Plan, sinks []ops.Sink) error {
	_, err := exec.Run(s.ctx, exec.Env{Scan: s.scanEnv(), Budget: s.env.Memory}, p, sinks)
	return err
}

// stage runs an INSERT up to its commit.
func (s *statement) stage() (*write.Job, error) {
	job, err := write.Begin(s.ctx, s.env, s.plan)
	if err != nil {
		return nil, err
	}
	if err := s.execute(s.plan, job.Sinks()); err != nil {
		job.Abort()
		return nil, err
	}
	return job, nil
}

func (s *statement) finish() (printed string, err error) {
	switch s.tree.(type) {
	case *parse.Query:
		var text []byte
		err := s.execute(s.plan, []ops.Sink{ops.Stream(func(b *vector.Batch) error {
			text = serde.NewPrinter(b.Types(), time.UTC).AppendRows(text, b)
			return nil
		})})
		return strings.TrimSuffix(string(text), "\n"), err
	case *parse.Insert:
		job, err := s.stage()
		if err != nil {
			return "", err
		}
		return "", job.Commit(s.ctx)
	}
	result, err := ddl.Run(s.ctx, ddl.Env{
		Env:     s.env,
		Analyze: s.analyze,
		Execute: func(_ context.Context, p *plan.Plan, sinks []ops.Sink) error {
			if err := s.optimize(p); err != nil {
				return err
			}
			return s.execute(p, sinks)
		},
	}, s.tree)
	if err != nil {
		return "", err
	}
	return strings.Join(result.Padded, "\n"), nil
}

// try runs a script, and returns the last statement's rows joined by " ", with "," between cells.
func (p *process) try(script string) (rows string, err error) {
	for part := range parse.Split(script) {
		s, err := p.prepare(context.Background(), part.Text)
		if err == nil {
			rows, err = s.finish()
		}
		if err != nil {
			return "", err
		}
	}
	return compact(rows), nil
}

func compact(rows string) string { return strings.NewReplacer("\n", " ", "\t", ",").Replace(rows) }

func (p *process) run(script string) string {
	p.t.Helper()
	rows, err := p.try(script)
	if err != nil {
		p.t.Fatalf("%s: %v", script, err)
	}
	return rows
}

func (p *process) want(script, rows string) {
	p.t.Helper()
	if got := p.run(script); got != rows {
		p.t.Errorf("%s\n got: %s\nwant: %s", script, got, rows)
	}
}

func (p *process) wantError(script, part string) {
	p.t.Helper()
	if _, err := p.try(script); err == nil || !strings.Contains(err.Error(), part) {
		p.t.Errorf("%s: got error %v, want one with %q", script, err, part)
	}
}

// put makes a file below the root.
func (p *process) put(path, content string) {
	p.t.Helper()
	loc := vfs.Join(p.root, path)
	check(p.t, p.fs.MkdirAll(p.t.Context(), vfs.Dir(loc)))
	check(p.t, vfs.WriteFile(p.t.Context(), p.fs, loc, []byte(content)))
}

// tree returns the paths of all that is below a directory of the root, with "/" after an empty directory's.
func (p *process) tree(path string) (paths []string) {
	p.t.Helper()
	entries, err := vfs.ListIfExists(p.t.Context(), p.fs, vfs.Join(p.root, path))
	check(p.t, err)
	for _, entry := range entries {
		below := []string{""}
		if entry.Dir {
			if below = p.tree(path + "/" + entry.Name); len(below) == 0 {
				below = []string{""}
			}
			entry.Name += "/"
		}
		for _, rest := range below {
			paths = append(paths, entry.Name+rest)
		}
	}
	return paths
}

func (p *process) wantTree(path string, paths ...string) {
	p.t.Helper()
	if got := p.tree(path); !slices.Equal(got, paths) {
		p.t.Errorf("%s holds %q, want %q", path, got, paths)
	}
}

// copyRoot saves a local root, and returns the function that puts it back as it was.
func copyRoot(t *testing.T, root string) (restore func()) {
	saved := vfs.Path(localRoot(t))
	check(t, os.CopyFS(saved, os.DirFS(vfs.Path(root))))
	return func() {
		check(t, os.RemoveAll(vfs.Path(root)))
		check(t, os.CopyFS(vfs.Path(root), os.DirFS(saved)))
	}
}

// A faultyCatalog takes one step of the sequence before each call, and for a change another after
// it, which stands for a reply that is lost.
type faultyCatalog struct {
	catalog.Catalog
	fs *faultfs.FS
}

func ask[T any](c faultyCatalog, op string, call func() (T, error)) (none T, err error) {
	if err := c.fs.Step("catalog."+op, ""); err != nil {
		return none, err
	}
	return call()
}

func (c faultyCatalog) tell(op string, call func() error) error {
	if err := c.fs.Step("catalog."+op, ""); err != nil {
		return err
	}
	if err := call(); err != nil {
		return err
	}
	return c.fs.Step("catalog.reply", "")
}

func (c faultyCatalog) Database(ctx context.Context, name string) (*catalog.Database, error) {
	return ask(c, "Database", func() (*catalog.Database, error) { return c.Catalog.Database(ctx, name) })
}

func (c faultyCatalog) Table(ctx context.Context, database, name string) (*catalog.Table, error) {
	return ask(c, "Table", func() (*catalog.Table, error) { return c.Catalog.Table(ctx, database, name) })
}

func (c faultyCatalog) PartitionNames(ctx context.Context, t *catalog.Table) ([]string, error) {
	return ask(c, "PartitionNames", func() ([]string, error) { return c.Catalog.PartitionNames(ctx, t) })
}

func (c faultyCatalog) Partitions(ctx context.Context, t *catalog.Table, names []string) ([]catalog.Partition, error) {
	return ask(c, "Partitions", func() ([]catalog.Partition, error) { return c.Catalog.Partitions(ctx, t, names) })
}

func (c faultyCatalog) ColumnStats(ctx context.Context, t *catalog.Table, name string) ([]catalog.ColumnStats, error) {
	return ask(c, "ColumnStats", func() ([]catalog.ColumnStats, error) { return c.Catalog.ColumnStats(ctx, t, name) })
}

func (c faultyCatalog) Claims(ctx context.Context) ([]catalog.Claim, error) {
	return ask(c, "Claims", func() ([]catalog.Claim, error) { return c.Catalog.Claims(ctx) })
}

func (c faultyCatalog) CreateTable(ctx context.Context, t *catalog.Table, change catalog.Change) error {
	return c.tell("CreateTable", func() error { return c.Catalog.CreateTable(ctx, t, change) })
}

func (c faultyCatalog) Update(ctx context.Context, t *catalog.Table, change catalog.Change) error {
	return c.tell("Update", func() error { return c.Catalog.Update(ctx, t, change) })
}

func (c faultyCatalog) DropTable(ctx context.Context, t *catalog.Table) error {
	return c.tell("DropTable", func() error { return c.Catalog.DropTable(ctx, t) })
}

// numbers returns a subquery of the integers from 0 up to n, in the column i.
func numbers(n int) string {
	return fmt.Sprintf("(SELECT i FROM (SELECT posexplode(split(space(%d), ' ')) AS (i, blank)) every WHERE i < %d) numbers", n, n)
}
