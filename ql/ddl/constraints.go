package ddl

import (
	"cmp"
	"fmt"
	"slices"

	"hq/internal/fault"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// constraintKinds gives each parse.ConstraintKind its kind in the catalog, and the start of a made-up name.
var constraintKinds = [...]struct {
	kind   catalog.ConstraintKind
	prefix string
}{
	parse.PrimaryKey: {catalog.PrimaryKey, "pk"}, parse.ForeignKey: {catalog.ForeignKey, "fk"}, parse.Unique: {catalog.Unique, "uc"},
	parse.NotNull: {catalog.NotNull, "nn"}, parse.Default: {catalog.Default, "dc"}, parse.Check: {catalog.Check, "ch"},
}

func (r *runner) addConstraints(t *catalog.Table, declared []parse.Constraint) error {
	for _, d := range declared {
		of := constraintKinds[d.Kind]
		c := catalog.Constraint{
			Name: cmp.Or(d.Name, fmt.Sprintf("%s_%d_%d_%d", of.prefix, t.ID%1e9, r.Call.Now.UnixMilli(), len(t.Constraints))),
			Kind: of.kind, Columns: d.Columns, Expr: d.Text, RefColumns: d.RefColumns, Enabled: d.Enabled, Validate: d.Validate, Rely: d.Rely,
		}
		for _, other := range t.Constraints {
			if other.Name == c.Name {
				return refuse(d, "Constraint name already exists: %s", c.Name)
			}
			if other.Kind == catalog.PrimaryKey && c.Kind == catalog.PrimaryKey {
				return refuse(d, "Primary key already exists for %s", t.FullName())
			}
		}
		if err := checkNamed(d, t, d.Columns); err != nil {
			return err
		}
		if d.Kind == parse.ForeignKey {
			parent, err := r.parentOf(t, d)
			if err != nil {
				return err
			}
			c.RefTable = parent.FullName()
		}
		t.Constraints = append(t.Constraints, c)
	}
	return nil
}

func (r *runner) parentOf(t *catalog.Table, key parse.Constraint) (parent *catalog.Table, err error) {
	if parent = t; r.database(key.References) != t.Database || key.References.Name != t.Name {
		if parent, err = r.table(key.References); err != nil {
			return nil, err
		}
	}
	if len(key.RefColumns) != len(key.Columns) {
		return nil, refuse(key, "a foreign key must name as many columns as it refers to")
	}
	return parent, checkNamed(key, parent, key.RefColumns)
}

func checkNamed(at parse.Node, t *catalog.Table, names []string) error {
	for _, name := range names {
		if columns := t.Columns(); catalog.IndexOf(columns, name) < 0 {
			return refuse(at, "%s is not a column of %s%s", name, t.FullName(), fault.DidYouMean(name, catalog.Names(columns)))
		}
	}
	return nil
}

func dropConstraint(t *catalog.Table, name string) error {
	i := slices.IndexFunc(t.Constraints, func(c catalog.Constraint) bool { return c.Name == name })
	if i < 0 {
		return fault.Errorf(fault.Semantic, "The constraint %s does not exist for %s", name, t.FullName())
	}
	t.Constraints = slices.Delete(t.Constraints, i, i+1)
	return nil
}
