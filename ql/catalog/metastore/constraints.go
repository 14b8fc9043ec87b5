package metastore

import (
	"cmp"
	"slices"
	"strings"

	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/ql/catalog"
)

// defaultCatalog is the one of a Metastore's catalogs that hq uses.
const defaultCatalog = "hive"

// fetchConstraints asks for the kinds that the Metastore's version has.
func (cn *conn) fetchConstraints(database, table string) (*hms.SQLAllTableConstraints, error) {
	if cn.version >= hive4 {
		reply, err := cn.rpc.GetAllTableConstraints(cn.ctx, &hms.AllTableConstraintsRequest{DbName: database, TblName: table, CatName: defaultCatalog})
		if err != nil {
			return nil, err
		}
		return reply.AllTableConstraints, nil
	}
	primary, err := cn.rpc.GetPrimaryKeys(cn.ctx, &hms.PrimaryKeysRequest{DbName: database, TblName: table})
	if err != nil {
		return nil, err
	}
	foreign, err := cn.rpc.GetForeignKeys(cn.ctx, &hms.ForeignKeysRequest{ForeignDbName: database, ForeignTblName: table})
	if err != nil {
		return nil, err
	}
	all := &hms.SQLAllTableConstraints{PrimaryKeys: primary.PrimaryKeys, ForeignKeys: foreign.ForeignKeys}
	if cn.version < hive3 {
		return all, nil
	}
	unique, err := cn.rpc.GetUniqueConstraints(cn.ctx, &hms.UniqueConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})
	if err != nil {
		return nil, err
	}
	notNull, err := cn.rpc.GetNotNullConstraints(cn.ctx, &hms.NotNullConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})
	if err != nil {
		return nil, err
	}
	defaults, err := cn.rpc.GetDefaultConstraints(cn.ctx, &hms.DefaultConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})
	if err != nil {
		return nil, err
	}
	checks, err := cn.rpc.GetCheckConstraints(cn.ctx, &hms.CheckConstraintsRequest{CatName: defaultCatalog, DbName: database, TblName: table})
	if err != nil {
		return nil, err
	}
	all.UniqueConstraints, all.NotNullConstraints = unique.UniqueConstraints, notNull.NotNullConstraints
	all.DefaultConstraints, all.CheckConstraints = defaults.DefaultConstraints, checks.CheckConstraints
	return all, nil
}

// constraints gathers the Metastore's rows, one for each column, into constraints in order of name.
func (cn *conn) constraints(t *catalog.Table) ([]catalog.Constraint, error) {
	stored, err := cn.fetchConstraints(t.Database, t.Name)
	if isUnknownMethod(err) || isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	type row struct {
		catalog.Constraint
		column, refColumn string
		place             int32
	}
	var rows []row
	add := func(kind catalog.ConstraintKind, name, column string, place int32, enabled, validate, rely bool) *row {
		c := catalog.Constraint{Name: name, Kind: kind, Enabled: enabled, Validate: validate, Rely: rely}
		rows = append(rows, row{Constraint: c, column: column, place: place})
		return &rows[len(rows)-1]
	}
	for _, k := range stored.PrimaryKeys {
		add(catalog.PrimaryKey, k.PkName, k.ColumnName, k.KeySeq, k.EnableCstr, k.ValidateCstr, k.RelyCstr)
	}
	for _, k := range stored.ForeignKeys {
		r := add(catalog.ForeignKey, k.FkName, k.FkcolumnName, k.KeySeq, k.EnableCstr, k.ValidateCstr, k.RelyCstr)
		r.RefTable, r.refColumn = k.PktableDb+"."+k.PktableName, k.PkcolumnName
	}
	for _, k := range stored.UniqueConstraints {
		add(catalog.Unique, k.UkName, k.ColumnName, k.KeySeq, k.EnableCstr, k.ValidateCstr, k.RelyCstr)
	}
	for _, k := range stored.NotNullConstraints {
		add(catalog.NotNull, k.NnName, k.ColumnName, 0, k.EnableCstr, k.ValidateCstr, k.RelyCstr)
	}
	for _, k := range stored.DefaultConstraints {
		add(catalog.Default, k.DcName, k.ColumnName, 0, k.EnableCstr, k.ValidateCstr, k.RelyCstr).Expr = k.DefaultValue
	}
	for _, k := range stored.CheckConstraints {
		add(catalog.Check, k.DcName, k.ColumnName, 0, k.EnableCstr, k.ValidateCstr, k.RelyCstr).Expr = k.CheckExpression
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.place, b.place)) })
	var all []catalog.Constraint
	for i, r := range rows {
		if i == 0 || r.Name != rows[i-1].Name {
			all = append(all, r.Constraint)
		}
		c := &all[len(all)-1]
		if r.column != "" {
			c.Columns = append(c.Columns, r.column)
		}
		if r.refColumn != "" {
			c.RefColumns = append(c.RefColumns, r.refColumn)
		}
	}
	return all, nil
}

func (cn *conn) writeConstraints(t *catalog.Table, constraints []catalog.Constraint) (*hms.SQLAllTableConstraints, error) {
	all := new(hms.SQLAllTableConstraints)
	for _, c := range constraints {
		if c.Kind != catalog.PrimaryKey && c.Kind != catalog.ForeignKey {
			if err := cn.need(hive3, "a "+string(c.Kind)+" constraint"); err != nil {
				return nil, err
			}
		}
		if len(c.Columns) == 0 { // a CHECK of the whole table
			c.Columns = []string{""}
		}
		for i := range c.Columns {
			appendConstraint(all, t, c, i)
		}
	}
	return all, nil
}

// appendConstraint adds the row for one column of a constraint.
func appendConstraint(all *hms.SQLAllTableConstraints, t *catalog.Table, c catalog.Constraint, i int) {
	column, place := c.Columns[i], int32(i+1)
	switch c.Kind {
	case catalog.PrimaryKey:
		all.PrimaryKeys = append(all.PrimaryKeys, &hms.SQLPrimaryKey{
			CatName: new(defaultCatalog), TableDb: t.Database, TableName: t.Name, ColumnName: column, KeySeq: place, PkName: c.Name,
			EnableCstr: c.Enabled, ValidateCstr: c.Validate, RelyCstr: c.Rely,
		})
	case catalog.ForeignKey:
		database, parent, _ := strings.Cut(c.RefTable, ".")
		all.ForeignKeys = append(all.ForeignKeys, &hms.SQLForeignKey{
			CatName: new(defaultCatalog), FktableDb: t.Database, FktableName: t.Name, FkcolumnName: column, KeySeq: place, FkName: c.Name,
			PktableDb: database, PktableName: parent, PkcolumnName: c.RefColumns[i], EnableCstr: c.Enabled, ValidateCstr: c.Validate, RelyCstr: c.Rely,
		})
	case catalog.Unique:
		all.UniqueConstraints = append(all.UniqueConstraints, &hms.SQLUniqueConstraint{
			CatName: defaultCatalog, TableDb: t.Database, TableName: t.Name, ColumnName: column, KeySeq: place, UkName: c.Name,
			EnableCstr: c.Enabled, ValidateCstr: c.Validate, RelyCstr: c.Rely,
		})
	case catalog.NotNull:
		all.NotNullConstraints = append(all.NotNullConstraints, &hms.SQLNotNullConstraint{
			CatName: defaultCatalog, TableDb: t.Database, TableName: t.Name, ColumnName: column, NnName: c.Name,
			EnableCstr: c.Enabled, ValidateCstr: c.Validate, RelyCstr: c.Rely,
		})
	case catalog.Default:
		all.DefaultConstraints = append(all.DefaultConstraints, &hms.SQLDefaultConstraint{
			CatName: defaultCatalog, TableDb: t.Database, TableName: t.Name, ColumnName: column, DcName: c.Name, DefaultValue: c.Expr,
			EnableCstr: c.Enabled, ValidateCstr: c.Validate, RelyCstr: c.Rely,
		})
	case catalog.Check:
		all.CheckConstraints = append(all.CheckConstraints, &hms.SQLCheckConstraint{
			CatName: defaultCatalog, TableDb: t.Database, TableName: t.Name, ColumnName: column, DcName: c.Name, CheckExpression: c.Expr,
			EnableCstr: c.Enabled, ValidateCstr: c.Validate, RelyCstr: c.Rely,
		})
	}
}

// missingFrom returns those of some constraints whose names others do not have.
func missingFrom(others, some []catalog.Constraint) []catalog.Constraint {
	return slices.DeleteFunc(slices.Clone(some), func(c catalog.Constraint) bool {
		return slices.ContainsFunc(others, func(other catalog.Constraint) bool { return strings.EqualFold(other.Name, c.Name) })
	})
}

// updateConstraints goes by names: the Metastore itself follows a column that is renamed.
func (cn *conn) updateConstraints(old, t *catalog.Table) error {
	dropped, added := missingFrom(t.Constraints, old.Constraints), missingFrom(old.Constraints, t.Constraints)
	if len(dropped)+len(added) == 0 {
		return nil
	}
	present, err := cn.constraints(t)
	if err != nil {
		return err
	}
	for _, c := range missingFrom(missingFrom(present, dropped), dropped) {
		if err := cn.rpc.DropConstraint(cn.ctx, &hms.DropConstraintRequest{Dbname: t.Database, Tablename: t.Name, Constraintname: c.Name}); err != nil {
			return err
		}
	}
	for _, c := range missingFrom(present, added) {
		if err := cn.addConstraint(t, c); err != nil {
			return err
		}
	}
	return nil
}

func (cn *conn) addConstraint(t *catalog.Table, c catalog.Constraint) error {
	k, err := cn.writeConstraints(t, []catalog.Constraint{c})
	if err != nil {
		return err
	}
	switch c.Kind {
	case catalog.PrimaryKey:
		return cn.rpc.AddPrimaryKey(cn.ctx, &hms.AddPrimaryKeyRequest{PrimaryKeyCols: k.PrimaryKeys})
	case catalog.ForeignKey:
		return cn.rpc.AddForeignKey(cn.ctx, &hms.AddForeignKeyRequest{ForeignKeyCols: k.ForeignKeys})
	case catalog.Unique:
		return cn.rpc.AddUniqueConstraint(cn.ctx, &hms.AddUniqueConstraintRequest{UniqueConstraintCols: k.UniqueConstraints})
	case catalog.NotNull:
		return cn.rpc.AddNotNullConstraint(cn.ctx, &hms.AddNotNullConstraintRequest{NotNullConstraintCols: k.NotNullConstraints})
	case catalog.Default:
		return cn.rpc.AddDefaultConstraint(cn.ctx, &hms.AddDefaultConstraintRequest{DefaultConstraintCols: k.DefaultConstraints})
	default:
		return cn.rpc.AddCheckConstraint(cn.ctx, &hms.AddCheckConstraintRequest{CheckConstraintCols: k.CheckConstraints})
	}
}
