package main

import (
	"fmt"
	"slices"
	"strings"
)

// The engines, as indexes. One comes after the engine whose dialect it takes.
const (
	hq = iota
	duck
	clickHouse
	dataFusion
	polars
	spark
	hive
	limitedHQ
	engineCount
)

// An engineKind is what the runner knows of an engine.
type engineKind struct {
	name    string
	dialect int      // the engine whose spelling of a query it gets, unless it has its own
	reads   []string // the layouts of files that it is given; nil for all
	module  string   // for an engine that peers.py drives, the Python module that it needs
	jvm     bool     // its first run of a query is slower than later ones, however long it takes

	otherNullOrder bool // it has no setting for Hive's order of NULLs
}

var engineKinds = [engineCount]engineKind{
	hq:         {name: "hq"},
	duck:       {name: "DuckDB", dialect: hq, reads: []string{"parquet", "text", "json", "csv"}},
	clickHouse: {name: "ClickHouse", dialect: duck, module: "chdb", reads: []string{"parquet", "orc", "text", "json", "csv"}, otherNullOrder: true},
	dataFusion: {name: "DataFusion", dialect: duck, module: "datafusion", reads: []string{"parquet", "text", "json", "csv"}},
	polars:     {name: "Polars", dialect: duck, module: "polars", reads: []string{"parquet", "text", "json", "csv"}, otherNullOrder: true},
	spark:      {name: "Spark", dialect: hq, module: "pyspark", reads: []string{"parquet", "orc", "text", "json", "csv"}, jvm: true, otherNullOrder: true},
	hive:       {name: "Hive", dialect: hq, module: "subprocess", jvm: true},
	limitedHQ:  {name: "hq-limited", dialect: hq},
}

func enginesNamed(names []string) ([]int, error) {
	engines := make([]int, len(names))
	for i, name := range names {
		engines[i] = slices.IndexFunc(engineKinds[:], func(k engineKind) bool { return strings.EqualFold(k.name, name) })
		if engines[i] < 0 {
			return nil, fmt.Errorf("there is no engine %q", name)
		}
	}
	return engines, nil
}

// formatFor returns the format that the engine reads when hq reads the given one: the same if it can.
func (k engineKind) formatFor(format string) string {
	if f := fileFormats[format]; k.reads != nil && !slices.Contains(k.reads, f.layout) {
		return f.nearest
	}
	return format
}

// A declaration tells peers.py of a table.
type declaration struct {
	Name, Layout, Directory string
	Gzip                    bool
	Columns, Dividers       [][2]string // names and types
}

// declare returns the requests that make a table known to an engine.
func (t table) declare(e int, format, directory string) []request {
	switch e {
	case hq, limitedHQ, hive:
		return statements(t.declareInHQ(format, directory)...)
	case duck:
		return statements(t.inDuckDB(format, directory))
	}
	pairs := func(columns []column) [][2]string {
		list := make([][2]string, len(columns))
		for i, c := range columns {
			list[i] = [2]string{c.name, c.kind}
		}
		return list
	}
	f := fileFormats[format]
	return []request{{Table: &declaration{
		Name: t.name, Layout: f.layout, Directory: directory, Gzip: f.gzip, Columns: pairs(t.columns), Dividers: pairs(t.dividers),
	}}}
}

func statements(texts ...string) []request {
	requests := make([]request, len(texts))
	for i, text := range texts {
		requests[i].SQL = text
	}
	return requests
}
