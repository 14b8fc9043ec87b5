package inputformat

import (
	"context"
	"slices"
	"sync/atomic"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ops/udf"
)

// Env is what a scan needs of its session.
type Env struct {
	FS      vfs.FS
	Formats *Registry
	Call    *udf.Env
	Warn    func(message string) // may be nil; calls by one scan never overlap
	Threads int                  // how many workers will read
	// Perf, unless nil, logs the start of one of Hive's PERFLOG methods, and returns what logs its end.
	Perf func(method string) (end func())
	// Meter, unless nil, counts what is read.
	Meter *Meter
	// Bounds are for one scan, of whose columns they speak.
	Bounds []Bound
}

// Counters say what a scan has done. A scan that ends early counts only what it reached.
type Counters struct {
	Partitions int64 // that survived pruning; an unpartitioned table has none
	Files      int64
	Splits     int64
	Bytes      int64 // read from files
	Records    int64 // read from files, before any filter
}

// A Scan is an ops.Source of the rows of a Spec, in the order of its parts, of their files by name,
// and of the rows in each file. It can be read once.
type Scan struct {
	env       Env
	formatEnv formats.Env
	spec      *Spec
	layouts   []*layout // parallel to spec.Parts
	listing   *listing
	splitter  splitter
	morsels   morselCutter
	report    report

	bytes, records atomic.Int64
	occupied       []atomic.Bool // by part, whether it has given a row, if no more are wanted
}

// Open starts a scan, and waits until its first directory is listed. The others are listed a little
// ahead of the readers. The scan must be closed.
func Open(ctx context.Context, env Env, spec *Spec) (*Scan, error) {
	if env.Perf != nil {
		defer env.Perf("getSplits")()
	}
	s := &Scan{env: env, spec: spec, report: report{tell: env.Warn}}
	s.formatEnv = formats.NewEnv(env.Call.Settings, env.Call.Zone, s.report.warn)
	var err error
	if s.layouts, err = findLayouts(ctx, env, spec); err != nil {
		return nil, err
	}
	if spec.wantsExtremes() && !slices.ContainsFunc(spec.Columns, func(c Column) bool { return c.Origin == FromFile }) {
		s.occupied = make([]atomic.Bool, len(spec.Parts))
	}
	s.listing = newListing(ctx, s)
	s.splitter.init(s, conf.SplitMaxSize.Get(env.Call.Settings))
	s.morsels.splitter = &s.splitter
	if err := s.splitter.start(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Counters may be called at any time.
func (s *Scan) Counters() Counters {
	counters := Counters{
		Files: s.splitter.files.Load(), Splits: s.splitter.splits.Load(), Bytes: s.bytes.Load(), Records: s.records.Load(),
	}
	if len(s.spec.Parts) > 0 && s.spec.Parts[0].Name != "" {
		counters.Partitions = int64(len(s.spec.Parts))
	}
	return counters
}

// Close stops the listing, and warns of the values that were read as NULL. No reader may be at work.
func (s *Scan) Close() {
	s.listing.close()
	s.report.finish()
}
