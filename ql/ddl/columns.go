package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"hq/formats"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/vector/types"
)

func (a *alteration) columnIndex(s *formats.Storage, name string) (int, error) {
	i := catalog.IndexOf(s.Columns, name)
	if i < 0 {
		return 0, refuse(a.stmt, "Invalid column reference %s%s", name, fault.DidYouMean(name, catalog.Names(s.Columns)))
	}
	return i, nil
}

// alterColumns applies ADD, REPLACE, CHANGE or DROP COLUMN.
func (a *alteration) alterColumns(s *formats.Storage) error {
	switch action := a.stmt.Action.(type) {
	case *parse.AddColumns:
		if action.Replace {
			s.Columns = nil
		}
		s.Columns = append(s.Columns, columnsOf(action.Columns)...)
	case *parse.DropColumn:
		i, err := a.columnIndex(s, action.Name)
		if err != nil && action.IfExists {
			return nil
		} else if err != nil {
			return err
		}
		if s.Columns = slices.Delete(s.Columns, i, i+1); len(s.Columns) == 0 {
			return refuse(a.stmt, "cannot drop the only column of %s", a.old.FullName())
		}
	case *parse.ChangeColumn:
		return a.changeColumn(s, action)
	}
	return nil
}

func (a *alteration) changeColumn(s *formats.Storage, action *parse.ChangeColumn) error {
	i, err := a.columnIndex(s, action.Old)
	if err != nil {
		return err
	}
	column := formats.Column{Name: action.New.Name, Type: action.New.Type, Comment: cmp.Or(action.New.Comment, s.Columns[i].Comment)}
	s.Columns = slices.Delete(s.Columns, i, i+1)
	if action.First {
		i = 0
	} else if action.After != "" {
		if i, err = a.columnIndex(s, action.After); err != nil {
			return err
		}
		i++
	}
	s.Columns = slices.Insert(s.Columns, i, column)
	s.BucketBy = renamed(s.BucketBy, action)
	for k, key := range s.SortBy {
		if key.Name == action.Old {
			s.SortBy[k].Name = column.Name
		}
	}
	return nil
}

func renamed(names []string, action *parse.ChangeColumn) []string {
	names = slices.Clone(names)
	if i := slices.Index(names, action.Old); i >= 0 {
		names[i] = action.New.Name
	}
	return names
}

// afterStorage checks the table's new layout, and carries a change of columns to what depends on them.
func (a *alteration) afterStorage() error {
	t := a.next
	var cascade bool
	var constraints []parse.Constraint
	switch action := a.stmt.Action.(type) {
	case *parse.AddColumns:
		cascade, constraints = action.Cascade, action.Constraints
	case *parse.DropColumn:
		cascade = action.Cascade
	case *parse.ChangeColumn:
		cascade, constraints = action.Cascade, action.Constraints
		for i, c := range t.Constraints {
			t.Constraints[i].Columns = renamed(c.Columns, action)
		}
		if t.Skew != nil {
			t.Skew = &catalog.Skew{Columns: renamed(t.Skew.Columns, action), Values: t.Skew.Values}
		}
	}
	if err := cmp.Or(checkColumns(t), a.checkTypes()); err != nil {
		return fault.Locate(a.stmt.Pos, err)
	}
	t.Constraints = slices.DeleteFunc(t.Constraints, func(c catalog.Constraint) bool {
		return slices.ContainsFunc(c.Columns, func(name string) bool { return catalog.IndexOf(t.Columns(), name) < 0 })
	})
	a.change.ColumnStats = map[string][]catalog.ColumnStats{"": nil}
	if err := a.addConstraints(t, constraints); err != nil || !cascade {
		return err
	}
	return a.cascade()
}

// cascade gives every partition the table's columns.
func (a *alteration) cascade() error {
	parts, err := catalog.AllPartitions(a.ctx, a.Catalog, a.old)
	altered := map[*formats.Storage]*formats.Storage{a.old.Storage: a.next.Storage}
	for i, p := range parts {
		if altered[p.Storage] == nil {
			altered[p.Storage] = catalog.CloneStorage(p.Storage)
			altered[p.Storage].Columns = a.next.Storage.Columns
		}
		parts[i].Storage, a.change.ColumnStats[p.Name] = altered[p.Storage], nil
	}
	a.change.Put = parts
	return err
}

// checkTypes refuses a type, at any position, that the values stored there may not fit.
func (a *alteration) checkTypes() error {
	before, after := a.old.Storage.Columns, a.next.Storage.Columns
	var unfit []string
	for i := range min(len(before), len(after)) {
		if !widens(before[i].Type, after[i].Type) {
			unfit = append(unfit, fmt.Sprintf("%s (%s to %s)", after[i].Name, before[i].Type, after[i].Type))
		}
	}
	if len(unfit) == 0 || !conf.CheckColumnChanges.Get(a.Call.Settings) {
		return nil
	}
	return fault.Errorf(fault.Semantic, "The following columns have types incompatible with the existing columns in their respective positions: %s. Set %s=false to allow it",
		strings.Join(unfit, ", "), conf.CheckColumnChanges.Name())
}

// widens follows the Metastore's ColumnType.areColTypesCompatible, which ignores all parameters.
func widens(from, to *types.Type) bool {
	order := []types.Kind{types.KindTinyInt, types.KindSmallInt, types.KindInt, types.KindBigInt, types.KindDecimal, types.KindFloat, types.KindDouble}
	switch {
	case from.Kind == to.Kind:
		return true
	case to.IsText():
		return from.IsText() || from.IsNumeric() || from.IsDatetime()
	case from.IsText():
		return to.Kind == types.KindDouble
	}
	return from.IsNumeric() && slices.Index(order, from.Kind) < slices.Index(order, to.Kind)
}
