// Package builtin is the one registry of functions. It resolves calls for the analyzer, and binds
// them for the evaluator. All of it is safe for concurrent use.
package builtin

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"hq/internal/fault"
	"hq/ops/udf"
	"hq/ops/udf/java"
)

var byName = sync.OnceValue(func() map[string]*udf.Func {
	table := make(map[string]*udf.Func, 512)
	for _, family := range Families() {
		for _, f := range family.Funcs() {
			table[f.Name] = f
			for _, alias := range f.Aliases {
				table[alias] = f
			}
		}
	}
	return table
})

// Lookup returns the function of a name or alias in any case, or of a [java.Name], or nil.
func Lookup(name string) *udf.Func {
	if f := byName()[strings.ToLower(name)]; f != nil {
		return f
	}
	return java.Lookup(name)
}

// All returns every function once, in order of name.
func All() []*udf.Func {
	var funcs []*udf.Func
	for _, name := range slices.Sorted(maps.Keys(byName())) {
		if f := byName()[name]; f.Name == name {
			funcs = append(funcs, f)
		}
	}
	return funcs
}

// Names returns what SHOW FUNCTIONS lists: names and aliases, in order.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(byName())), func(name string) bool {
		return byName()[name].Hidden
	})
}

// Describe returns the lines of DESCRIBE FUNCTION.
func Describe(name string, extended bool) []string {
	f := Lookup(name)
	if f == nil {
		return []string{"Function '" + name + "' does not exist."}
	}
	lines := []string{f.Usage + " - " + f.Doc}
	if !extended {
		return lines
	}
	synonyms := slices.DeleteFunc(append([]string{f.Name}, f.Aliases...), func(synonym string) bool {
		return strings.EqualFold(synonym, name)
	})
	if len(synonyms) > 0 {
		lines = append(lines, "Synonyms: "+strings.Join(synonyms, ", "))
	}
	if len(f.Examples) > 0 {
		lines = append(lines, "Example:")
	}
	for _, example := range f.Examples {
		lines = append(lines, "  > SELECT "+example.Call+";")
		for line := range strings.SplitSeq(example.Result, "\n") {
			lines = append(lines, "  "+line)
		}
	}
	return append(lines, "Function type:BUILTIN")
}

// Unknown returns the error for a name that Lookup does not find.
func Unknown(name string) error {
	if reason := leftOut(strings.ToLower(name)); reason != "" {
		return fault.Errorf(fault.Semantic, "Function %s is not supported: hq lacks %s", name, reason)
	}
	return fault.Errorf(fault.Semantic, "Invalid function %s%s", name, fault.DidYouMean(name, Names()))
}

// internalHelpers are the functions that Hive's compiler and daemons call, and queries do not.
const internalHelpers = `$sum0 assert_true_oom bloom_filter bucket_number cardinality_violation
	compute_bit_vector_fm compute_bit_vector_hll deserialize exception_in_vertex_udaf
	exception_in_vertex_udf get_llap_splits get_splits get_sql_schema in_bloom_filter
	ndv_compute_bit_vector restrict_information_schema split_map_privs sq_count_check surrogate_key
	validate_acid_sort_order current_authorizer`

// partitionedTableFunctions stand in FROM, with a syntax of their own.
const partitionedTableFunctions = `matchpath noop noopstreaming noopwithmap noopwithmapstreaming windowingtablefunction`

// leftOut names the group of Hive's functions that hq lacks and that a name belongs to, or returns "".
func leftOut(name string) string {
	switch {
	case strings.HasPrefix(name, "st_"):
		return "the geospatial functions"
	case strings.HasPrefix(name, "ds_"):
		return "the DataSketches functions"
	case strings.HasPrefix(name, "iceberg_"):
		return "the Iceberg functions"
	case slices.Contains(strings.Fields(internalHelpers), name):
		return "Hive's internal helpers"
	case slices.Contains(strings.Fields(partitionedTableFunctions), name):
		return "partitioned table functions"
	}
	return ""
}
