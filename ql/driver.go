package ql

import (
	"cmp"
	"context"
	"time"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ops"
	"hq/ops/udf"
	"hq/ql/analyze"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore"
	"hq/ql/ddl"
	"hq/ql/exec"
	"hq/ql/optimize"
	"hq/ql/parse"
	"hq/ql/pathtable"
	"hq/ql/plan"
	"hq/ql/write"
	"hq/vector/types"
)

// A driver takes one statement through its phases, under the PERFLOG names of Hive's Driver.
type driver struct {
	*Session
	out     *delivery
	log     statementLog
	text    string // after parse, as it was parsed
	written string // with its comments

	parameters []any
	statement  parse.Statement
	plan       *plan.Plan // of a query or an insert, alone or under EXPLAIN

	call      *udf.Env
	warehouse *write.Warehouse
	catalog   *catalog.Session
	snapshot  *write.Snapshot
	paths     *pathtable.Catalog
	locks     *metastore.Locks
	reading   *metastore.Reading
	job       *write.Job
}

func (d *driver) run(ctx context.Context) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	// A command stays out of the log, as in Hive: the value of a SET may be a secret.
	if !parse.IsCommand(d.text) {
		d.openLog()
		defer d.log.close()
	}
	defer func() {
		if err != nil {
			d.log.note("ERROR", "FAILED", err.Error())
		}
	}()
	defer fault.Recover(&err)
	defer d.log.perf("Driver.run")()
	defer d.releaseLocks()
	defer func() { err = cmp.Or(err, d.endJava()) }()
	err = d.log.timed("TimeToSubmit", func() error {
		return d.log.timed("compile", func() error { return d.compile(ctx) })
	})
	if err != nil {
		return err
	}
	defer d.log.perf("Driver.execute")()
	return d.log.timed("runTasks", func() error { return d.execute(ctx) })
}

func (d *driver) openLog() {
	var err error
	// Only a directory that the user chose is worth a warning: a home may be read-only on purpose.
	if d.log, err = openLog(d.settings); err != nil && conf.LogDir.IsSet(d.settings) && !d.logWarned {
		d.logWarned = true
		d.out.warn("hive.log is not being written: " + err.Error())
	}
	d.log.monitor = d.out.Monitor
	d.log.note("INFO", "Compiling command", d.text)
}

func (d *driver) warn(message string) {
	d.log.note("WARN", "Warning", message)
	d.out.warn(message)
}

func (d *driver) releaseLocks() {
	defer d.log.perf("releaseLocks")()
	if d.job != nil {
		d.job.Abort()
	}
	d.locks.Release(context.Background())
	d.endReading()
}

func (d *driver) compile(ctx context.Context) error {
	if err := d.log.timed("parse", d.parse); err != nil {
		return err
	}
	if err := d.guest.admit(d.statement); err != nil {
		return err
	}
	switch d.statement.(type) {
	case *parse.Set, *parse.Reset, *parse.Resources:
		return nil // these must work even while a setting is wrong
	}
	defer d.log.perf("semanticAnalyze")()
	warehouse, err := d.connect(ctx)
	if err == nil {
		err = d.prepare(warehouse)
	}
	if err != nil {
		return err
	}
	d.beginJava(ctx)
	planned := plannedPart(d.statement)
	switch planned.(type) {
	case nil:
		return nil
	case *parse.Query:
		ctx = catalog.ForReading(ctx)
	}
	if d.plan, err = analyze.Query(ctx, d.analyzeEnv(), planned); err != nil {
		return err
	}
	return d.optimize(ctx, d.plan)
}

func (d *driver) parse() error {
	text, unset, err := d.substitute(parse.StripComments(d.text))
	if err != nil {
		return err
	}
	d.written, d.text = d.text, text
	options := parse.Options{DoubleQuotedNames: conf.QuotedIdentifiers.Get(d.settings) == "standard"}
	if options.Parameters, err = literals(d.parameters); err != nil {
		return err
	}
	if d.statement, err = parse.Parse(text, options); err != nil {
		return err
	}
	// Hive would go on, match nothing, and replace the data with nothing.
	if unset != "" && ddl.Destroys(d.statement) {
		return fault.Errorf(fault.Semantic, "the variable %s is not set, and this statement replaces or deletes data. "+
			"Set it, or keep it as text with %s=false", unset, conf.Substitute.Name())
	}
	return nil
}

// plannedPart returns the part of a statement that the driver itself plans, or nil.
func plannedPart(statement parse.Statement) parse.Statement {
	switch s := statement.(type) {
	case *parse.Query, *parse.Insert:
		return s
	case *parse.Explain:
		if create, ok := s.Statement.(*parse.CreateTable); ok && create.Query != nil {
			return create.Query
		}
		return plannedPart(s.Statement)
	}
	return nil
}

// prepare fixes what the statement sees: its time, settings and view of the warehouse.
func (d *driver) prepare(warehouse *write.Warehouse) error {
	zone, err := types.LoadZone(conf.TimeZone.Get(d.settings))
	if err != nil {
		return err
	}
	d.call = &udf.Env{Now: time.Now(), Zone: zone, Database: d.database, User: d.user(warehouse), Settings: d.settings.Clone()}
	d.locks = warehouse.Metastore.Locks(d.call.Settings, d.call.User, d.warn)
	if d.catalogs[warehouse] == nil {
		d.catalogs[warehouse] = catalog.NewSession(warehouse.Catalog)
	}
	d.catalog, d.warehouse = d.catalogs[warehouse], d.view(warehouse)
	d.snapshot = d.warehouse.Snapshot(d.catalog)
	d.paths = d.pathCatalog()
	return nil
}

func (d *driver) execute(ctx context.Context) error {
	switch s := d.statement.(type) {
	case *parse.Query:
		d.detach()
		sink, err := d.out.sink(d.plan, d.call.Zone)
		if err != nil {
			return err
		}
		return d.runPlan(ctx, d.plan, []ops.Sink{sink})
	case *parse.Insert:
		return d.insert(ctx)
	case *parse.Explain:
		return d.explain(ctx, s)
	case *parse.Set:
		if !s.Assign && (s.Key == "" || conf.FollowsServer(s.Key)) {
			_, _ = d.connect(ctx) // without an answer, the defaults are those of Hive 4.1
		}
		return d.runSet(s, d.out)
	case *parse.Reset:
		d.reset(s.Keys)
		return nil
	case *parse.Resources:
		return d.runResources(ctx, s, d.out)
	case *parse.DFS:
		return d.runDFS(ctx, s)
	case *parse.CreateMacro:
		return d.createMacro(s)
	case *parse.DropMacro:
		delete(d.macros, s.Name) // as in Hive, it need not exist
		return nil
	case *parse.ShowFunctions:
		return d.showFunctions(ctx, s.Pattern)
	case *parse.DescribeFunction:
		return d.describeFunction(ctx, s)
	case *parse.CreateFunction:
		return d.createFunction(ctx, s)
	case *parse.DropFunction:
		return d.dropFunction(ctx, s)
	case *parse.Reload:
		return nil // nothing is cached
	}
	return d.runDDL(ctx)
}

func (d *driver) insert(ctx context.Context) error {
	job, err := write.Begin(ctx, d.writeEnv(), d.plan)
	if err != nil {
		return err
	}
	d.job = job
	if err := d.runPlan(ctx, d.plan, job.Sinks()); err != nil {
		return err
	}
	return job.Commit(ctx)
}

func (d *driver) runDDL(ctx context.Context) error {
	result, err := ddl.Run(ctx, d.ddlEnv(), d.statement)
	if err != nil || result == nil {
		return err
	}
	if result.Database != "" {
		d.database = result.Database
	}
	if len(result.Columns) == 0 {
		return nil
	}
	return d.out.table(result.Columns, result.Rows, result.Padded)
}

func (d *driver) optimize(ctx context.Context, p *plan.Plan) error {
	if err := d.lockTables(ctx, p); err != nil {
		return err
	}
	if err := d.takeSnapshots(ctx, p); err != nil {
		return err
	}
	return optimize.Plan(ctx, optimize.Env{Call: d.call, Catalog: d.paths, Scan: d.scanEnv(), Estimates: d.estimates()}, p)
}

func (d *driver) runPlan(ctx context.Context, p *plan.Plan, sinks []ops.Sink) (err error) {
	env := d.execEnv()
	defer d.watch(ctx, p, &env.Scan)()
	if jobs := d.jobEnv(env); jobs.UsesJobs(p) {
		return cmp.Or(jobs.Run(ctx, p, sinks), d.endJava())
	}
	if conf.ShipPlans.Get(d.settings) {
		if p, env.Scan.Call, err = shipped(p); err != nil {
			return err
		}
		env.Scan.Call.Java = d.call.Java
	}
	_, err = exec.Run(ctx, env, p, sinks)
	return cmp.Or(err, d.endJava()) // a function that fails as it closes must stop a commit
}

// shipped returns a plan and its environment as another process would rebuild them.
func shipped(p *plan.Plan) (*plan.Plan, *udf.Env, error) {
	encoded, err := plan.Marshal(p)
	if err != nil {
		return nil, nil, err
	}
	if p, err = plan.Unmarshal(encoded); err != nil {
		return nil, nil, err
	}
	env, err := p.Context.Env()
	return p, env, err
}

func (d *driver) analyzeEnv() analyze.Env {
	return analyze.Env{Call: d.call, Catalog: d.paths, Paths: d.paths, Macros: d.macros, FindFunction: d.findFunction, Resolve: d.scanEnv().Resolve}
}

func (d *driver) scanEnv() inputformat.Env {
	return inputformat.Env{
		FS: d.snapshot.FS(), Formats: d.engine.formats, Call: d.call,
		Warn: d.warn, Threads: exec.Threads(d.settings), Perf: d.log.perf,
	}
}

func (d *driver) execEnv() exec.Env {
	return exec.Env{Scan: d.scanEnv(), Budget: d.engine.budget(d.settings), Files: d.resources.files()}
}

func (d *driver) writeEnv() write.Env {
	return write.Env{
		Warehouse: d.warehouse, Catalog: d.catalog, Locks: d.locks, Formats: d.engine.formats, Call: d.call,
		Memory: d.engine.budget(d.settings), Threads: exec.Threads(d.settings), Warn: d.warn,
	}
}

func (d *driver) ddlEnv() ddl.Env {
	return ddl.Env{
		Env:     d.writeEnv(),
		Paths:   d.paths,
		HasJars: len(d.resources.added["jar"]) > 0,
		Analyze: func(ctx context.Context, query parse.Statement) (*plan.Plan, error) {
			return analyze.Query(ctx, d.analyzeEnv(), query)
		},
		Execute: func(ctx context.Context, p *plan.Plan, sinks []ops.Sink) error {
			if err := d.optimize(ctx, p); err != nil {
				return err
			}
			return d.runPlan(ctx, p, sinks)
		},
	}
}
