package inputformat

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hq/formats"
	"hq/inputformat/acid"
	"hq/internal/fault"
	"hq/ops/udf/builtin"
	"hq/vector/expr"
	"hq/vector/types"
)

// A layout is how a scan reads the files of the parts that agree in format, columns and properties.
type layout struct {
	Entry
	storage *formats.Storage // with the table's properties
	table   *acid.Table      // nil unless it is transactional

	// The batches of the format's reader.
	columns []int        // as in formats.ReadOptions
	fields  [][]int      // likewise
	outputs int          // likewise
	refs    []*expr.Expr // parallel to columns, with the file's types
	targets []int        // parallel to columns: positions in Spec.Columns

	// The filters of the Spec, by where they are applied.
	perFile []*expr.Expr // before a file is opened
	pushed  []*expr.Expr // by the format
	late    []*expr.Expr // to the format's batches, once they have the table's types and all columns
}

// findLayouts returns the layout of each part.
func findLayouts(ctx context.Context, env Env, spec *Spec) ([]*layout, error) {
	if err := checkTableKind(spec.Properties); err != nil {
		return nil, err
	}
	layouts := make([]*layout, len(spec.Parts))
	byPointer, byContent := map[*formats.Storage]*layout{}, map[string]*layout{}
	for p, part := range spec.Parts {
		if layouts[p] = byPointer[part.Storage]; layouts[p] != nil {
			continue
		}
		s := part.Storage
		content := fmt.Sprintf("%q %q %q %q", s.InputFormat, s.SerDe, s.Properties, s.Columns)
		if byContent[content] == nil {
			entry, err := env.Formats.entry(s)
			if err != nil {
				return nil, err
			}
			resolved, err := env.Resolve(ctx, s, spec.Properties)
			if err != nil {
				return nil, err
			}
			byContent[content] = newLayout(entry, resolved, spec)
		}
		layouts[p], byPointer[s] = byContent[content], byContent[content]
	}
	return layouts, useSnapshot(ctx, env, spec, layouts)
}

// checkTableKind refuses the tables whose directories hold old rows beside the live ones.
func checkTableKind(properties map[string]string) error {
	provider := strings.ToLower(properties["spark.sql.sources.provider"])
	var kind string
	switch {
	case properties["storage_handler"] != "":
		kind = "tables stored by " + properties["storage_handler"]
	case strings.EqualFold(properties["table_type"], "iceberg"):
		kind = "Iceberg tables"
	case provider == "delta" || provider == "hudi" || provider == "iceberg":
		kind = provider + " tables"
	default:
		return nil
	}
	return fault.Errorf(fault.Semantic, "reading %s is not supported", kind)
}

func newLayout(entry Entry, storage *formats.Storage, spec *Spec) *layout {
	l := &layout{Entry: entry, storage: storage}
	l.placeFilters(spec)

	lateColumns, pushedColumns := expr.Columns(l.late...), expr.Columns(l.pushed...)
	for c, column := range spec.Columns {
		if c < spec.Outputs || slices.ContainsFunc(lateColumns, column.Ref.Same) {
			l.read(c, column)
		}
	}
	l.outputs = len(l.columns)
	for c, column := range spec.Columns {
		if !slices.Contains(l.targets, c) && slices.ContainsFunc(pushedColumns, column.Ref.Same) {
			l.read(c, column)
		}
	}
	return l
}

// fileType returns the type in which the format gives a column, or nil if it does not give it.
func (l *layout) fileType(column Column) *types.Type {
	switch {
	case column.Origin == BlockOffset:
		return types.BigInt
	case column.Field != nil:
		return column.Ref.Type
	case column.Origin == FromFile && column.Index < len(l.storage.Columns):
		return l.storage.Columns[column.Index].Type
	}
	return nil
}

// read asks the format for column c of the Spec, if it has it.
func (l *layout) read(c int, column Column) {
	t, position := l.fileType(column), column.Index
	if t == nil {
		return
	}
	if column.Origin == BlockOffset {
		position = formats.OffsetColumn
	}
	l.columns, l.fields, l.targets = append(l.columns, position), append(l.fields, column.Field), append(l.targets, c)
	l.refs = append(l.refs, expr.Column(column.Ref.ID, column.Ref.Name, t))
}

func (l *layout) placeFilters(spec *Spec) {
	columns := map[expr.ColumnID]Column{}
	for _, column := range spec.Columns {
		columns[column.Ref.ID] = column
	}
	for _, filter := range expr.Conjuncts(expr.All(spec.Filters)) {
		constant, asInFile := true, true
		for _, ref := range expr.Columns(filter) {
			t := l.fileType(columns[ref.ID])
			constant, asInFile = constant && t == nil, asInFile && t != nil && t.Equal(ref.Type)
		}
		switch deterministic := builtin.Deterministic(filter); {
		case deterministic && constant:
			l.perFile = append(l.perFile, filter)
		case deterministic && asInFile && spec.Sample.Rows == 0: // a sample of rows comes before the filters
			l.push(filter)
		default:
			l.late = append(l.late, filter)
		}
	}
}

// push joins a filter to an earlier one of the same columns, which saves the format a step.
func (l *layout) push(filter *expr.Expr) {
	columns := expr.Columns(filter)
	for i, earlier := range l.pushed {
		if slices.EqualFunc(expr.Columns(earlier), columns, (*expr.Expr).Same) {
			l.pushed[i] = expr.All(append(expr.Conjuncts(earlier), filter))
			return
		}
	}
	l.pushed = append(l.pushed, filter)
}

func (l *layout) canCut(file string) bool {
	cutter, ok := l.Format.(formats.Cutter)
	return !ok || cutter.CanCut(file)
}
