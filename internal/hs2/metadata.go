package hs2

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	api "github.com/beltran/gohive/v2/hiveserver"

	"hq/formats"
	"hq/ops"
	"hq/ops/udf"
	"hq/ops/udf/builtin"
	"hq/ql"
	"hq/ql/catalog"
	"hq/ql/ddl"
	"hq/vector"
	"hq/vector/types"
)

// lookupsAtOnce is how many tables one call asks the catalog for at a time.
const lookupsAtOnce = 8

// A listing is the result of a metadata call, in the shape that java.sql.DatabaseMetaData describes.
type listing struct {
	columns []formats.Column
	batch   *vector.Batch
}

// A row holds values by the name of their column: strings, ints and bools. The others are NULL.
type row map[string]any

// newListing takes columns as NAME or NAME:type, between spaces.
func newListing(header string) (*listing, error) {
	l := &listing{batch: &vector.Batch{}}
	for column := range strings.FieldsSeq(header) {
		name, typeName, _ := strings.Cut(column, ":")
		t, err := types.Parse(cmp.Or(typeName, "string"))
		if err != nil {
			return nil, err
		}
		l.columns, l.batch.Cols = append(l.columns, formats.Column{Name: name, Type: t}), append(l.batch.Cols, vector.New(t))
	}
	return l, nil
}

func (l *listing) add(values row) {
	for i, v := range l.batch.Cols {
		switch value := values[l.columns[i].Name].(type) {
		case string:
			v.AppendBytes([]byte(value))
		case int:
			v.AppendInt(int64(value))
		case bool:
			v.AppendInt(int64(either(value, 1, 0)))
		default:
			v.AppendNull()
		}
	}
	l.batch.N++
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// optional makes the zero value NULL.
func optional[T comparable](value T) any {
	var zero T
	return either[any](value == zero, nil, value)
}

// A browser fills a listing from what a session can see.
type browser struct {
	*listing
	ctx     context.Context
	catalog ql.Catalog
}

// list answers a metadata call with an operation whose result fill makes.
func (s *Server) list(ctx context.Context, from *caller, h *api.TSessionHandle, kind api.TOperationType, header string, fill func(browser) error) (reply, error) {
	run := func(ctx context.Context, session *ql.Session, out ql.Output) (err error) {
		b := browser{ctx: ctx}
		if b.listing, err = newListing(header); err != nil {
			return err
		}
		if b.catalog, err = session.Catalog(ctx); err != nil {
			return err
		}
		if err := fill(b); err != nil {
			return err
		}
		return errors.Join(out.Columns(b.columns), out.Batch(b.batch))
	}
	return s.start(ctx, from, h, job{kind: kind, run: run}, false)
}

// matching returns the names that a pattern of JDBC picks. Like Hive, it takes an empty one for all,
// and .* for %, which impyla sends.
func matching(pattern api.TPatternOrIdentifier, names []string) []string {
	return ddl.Matching(either(pattern == "", nil, new(strings.ReplaceAll(string(pattern), ".*", "%"))), names)
}

func pattern(given *api.TPatternOrIdentifier) api.TPatternOrIdentifier {
	return *cmp.Or(given, new(api.TPatternOrIdentifier))
}

// A found is a table or view. Its definition is nil if the catalog would not give it.
type found struct {
	catalog.Listed
	database   string
	definition *catalog.Table
	err        error
}

// tables looks up the tables that two patterns pick, in order of name.
func (b browser) tables(databases, tables api.TPatternOrIdentifier) (all []found, err error) {
	names, err := b.catalog.Databases(b.ctx)
	if err != nil {
		return nil, err
	}
	for _, database := range matching(databases, names) {
		listed, err := b.catalog.Tables(b.ctx, database)
		if err != nil && !errors.Is(err, catalog.ErrNotFound) { // it was just dropped
			return nil, err
		}
		names := make([]string, len(listed))
		for i := range listed {
			names[i] = listed[i].Name
		}
		picked := matching(tables, names)
		for _, table := range listed {
			if _, ok := slices.BinarySearch(picked, table.Name); ok {
				all = append(all, found{Listed: table, database: database})
			}
		}
	}
	err = ops.Parallel(lookupsAtOnce, len(all), func(i int) error {
		all[i].definition, all[i].err = b.catalog.Table(b.ctx, all[i].database, all[i].Name)
		return b.ctx.Err()
	})
	return slices.DeleteFunc(all, func(table found) bool { return errors.Is(table.err, catalog.ErrNotFound) }), err
}

// table looks up a table by its exact name. It returns nil if there is none.
func (b browser) table(database, name api.TIdentifier) (*catalog.Table, error) {
	t, err := b.catalog.Table(b.ctx, strings.ToLower(cmp.Or(string(database), catalog.DefaultDatabase)), strings.ToLower(string(name)))
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	return t, err
}

func (s *Server) getCatalogs(ctx context.Context, from *caller, req *api.TGetCatalogsReq) (reply, error) {
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_GET_CATALOGS, "TABLE_CAT", func(browser) error { return nil })
}

func (s *Server) getSchemas(ctx context.Context, from *caller, req *api.TGetSchemasReq) (reply, error) {
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_GET_SCHEMAS, "TABLE_SCHEM TABLE_CATALOG", func(b browser) error {
		names, err := b.catalog.Databases(b.ctx)
		for _, name := range matching(pattern(req.SchemaName), names) {
			b.add(row{"TABLE_SCHEM": name, "TABLE_CATALOG": ""})
		}
		return err
	})
}

func (s *Server) getTableTypes(ctx context.Context, from *caller, req *api.TGetTableTypesReq) (reply, error) {
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_GET_TABLE_TYPES, "TABLE_TYPE", func(b browser) error {
		b.add(row{"TABLE_TYPE": "TABLE"})
		b.add(row{"TABLE_TYPE": "VIEW"})
		return nil
	})
}

func (s *Server) getTables(ctx context.Context, from *caller, req *api.TGetTablesReq) (reply, error) {
	const header = "TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME SELF_REFERENCING_COL_NAME REF_GENERATION"
	wanted := func(kind string) bool {
		return len(req.TableTypes) == 0 || slices.ContainsFunc(req.TableTypes, func(name string) bool { return strings.EqualFold(name, kind) })
	}
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_GET_TABLES, header, func(b browser) error {
		tables, err := b.tables(pattern(req.SchemaName), pattern(req.TableName))
		for _, kind := range []string{"TABLE", "VIEW"} {
			for _, table := range tables {
				definition := cmp.Or(table.definition, &catalog.Table{}) // one that hq cannot read is still listed
				if table.View == (kind == "VIEW") && (wanted(kind) || wanted(string(definition.Type))) {
					b.add(row{
						"TABLE_CAT": "", "TABLE_SCHEM": table.database, "TABLE_NAME": table.Name, "TABLE_TYPE": kind,
						"REMARKS": optional(definition.Properties[catalog.CommentProperty]),
					})
				}
			}
		}
		return err
	})
}

func (s *Server) getColumns(ctx context.Context, from *caller, req *api.TGetColumnsReq) (reply, error) {
	const header = `TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME DATA_TYPE:int TYPE_NAME COLUMN_SIZE:int BUFFER_LENGTH:tinyint
		DECIMAL_DIGITS:int NUM_PREC_RADIX:int NULLABLE:int REMARKS COLUMN_DEF SQL_DATA_TYPE:int SQL_DATETIME_SUB:int CHAR_OCTET_LENGTH:int
		ORDINAL_POSITION:int IS_NULLABLE SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE SOURCE_DATA_TYPE:smallint IS_AUTO_INCREMENT`
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_GET_COLUMNS, header, func(b browser) error {
		tables, err := b.tables(pattern(req.SchemaName), pattern(req.TableName))
		for _, table := range tables {
			if table.err != nil {
				return table.err
			}
			b.addColumns(table.definition, pattern(req.ColumnName))
		}
		return err
	})
}

func (b browser) addColumns(t *catalog.Table, wanted api.TPatternOrIdentifier) {
	columns := t.Columns()
	picked := matching(wanted, catalog.Names(columns))
	for i, column := range columns {
		if len(picked) == 0 || picked[0] != column.Name {
			continue
		}
		picked = picked[1:]
		inKey := slices.Contains(primaryKey(t).Columns, column.Name) // Hive heeds no other constraint here
		values := describeType(column.Type)
		maps.Copy(values, row{
			"TABLE_SCHEM": t.Database, "TABLE_NAME": t.Name, "COLUMN_NAME": column.Name, "REMARKS": optional(column.Comment),
			"ORDINAL_POSITION": i + 1, "NULLABLE": !inKey, "IS_NULLABLE": either(inKey, "NO", "YES"), "IS_AUTO_INCREMENT": "NO",
		})
		b.add(values)
	}
}

// primaryKey returns the zero Constraint if t has none, or is nil.
func primaryKey(t *catalog.Table) catalog.Constraint {
	if t != nil {
		for _, constraint := range t.Constraints {
			if constraint.Kind == catalog.PrimaryKey {
				return constraint
			}
		}
	}
	return catalog.Constraint{}
}

func (s *Server) getPrimaryKeys(ctx context.Context, from *caller, req *api.TGetPrimaryKeysReq) (reply, error) {
	const header = "TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME KEY_SEQ:int PK_NAME"
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_UNKNOWN, header, func(b browser) error {
		t, err := b.table(req.GetSchemaName(), req.GetTableName())
		key := primaryKey(t)
		for i, column := range key.Columns {
			b.add(row{"TABLE_SCHEM": t.Database, "TABLE_NAME": t.Name, "COLUMN_NAME": column, "KEY_SEQ": i + 1, "PK_NAME": key.Name})
		}
		return err
	})
}

func (s *Server) getCrossReference(ctx context.Context, from *caller, req *api.TGetCrossReferenceReq) (reply, error) {
	// KEQ_SEQ is how Hive spells it.
	const header = `PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME FKCOLUMN_NAME
		KEQ_SEQ:int UPDATE_RULE:int DELETE_RULE:int FK_NAME PK_NAME DEFERRABILITY:int`
	exactly := func(name api.TIdentifier) api.TPatternOrIdentifier {
		return api.TPatternOrIdentifier(strings.NewReplacer(`\`, `\\`, "_", `\_`, "%", `\%`, "*", `\*`, "|", `\|`).Replace(string(name)))
	}
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_UNKNOWN, header, func(b browser) error {
		children, err := b.tables(exactly(req.GetForeignSchemaName()), exactly(req.GetForeignTableName()))
		for _, child := range children {
			if err = cmp.Or(err, child.err); err == nil {
				err = b.addForeignKeys(child.definition, string(req.GetParentSchemaName()), string(req.GetParentTableName()))
			}
		}
		return err
	})
}

// addForeignKeys lists the keys by which a table refers to a parent. An empty name stands for any.
func (b browser) addForeignKeys(t *catalog.Table, parentDatabase, parentName string) error {
	for _, key := range t.Constraints {
		database, name, _ := strings.Cut(key.RefTable, ".")
		if key.Kind != catalog.ForeignKey ||
			!strings.EqualFold(cmp.Or(parentDatabase, database), database) || !strings.EqualFold(cmp.Or(parentName, name), name) {
			continue
		}
		parent, err := b.table(api.TIdentifier(database), api.TIdentifier(name))
		if err != nil {
			return err
		}
		for i, column := range key.Columns {
			b.add(row{
				"PKTABLE_SCHEM": database, "PKTABLE_NAME": name, "PKCOLUMN_NAME": key.RefColumns[i],
				"FKTABLE_SCHEM": t.Database, "FKTABLE_NAME": t.Name, "FKCOLUMN_NAME": column, "KEQ_SEQ": i + 1,
				"UPDATE_RULE": 0, "DELETE_RULE": 0, "FK_NAME": key.Name, "PK_NAME": optional(primaryKey(parent).Name), "DEFERRABILITY": 0,
			})
		}
	}
	return nil
}

func (s *Server) getFunctions(ctx context.Context, from *caller, req *api.TGetFunctionsReq) (reply, error) {
	const header = "FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS FUNCTION_TYPE:int SPECIFIC_NAME"
	const returnsValue, returnsTable = 1, 2
	return s.list(ctx, from, req.SessionHandle, api.TOperationType_GET_FUNCTIONS, header, func(b browser) error {
		for _, name := range matching(req.FunctionName, builtin.Names()) {
			if f := builtin.Lookup(name); f != nil { // some names are syntax
				b.add(row{
					"FUNCTION_NAME": name, "REMARKS": f.Doc, "SPECIFIC_NAME": f.Name,
					"FUNCTION_TYPE": either(f.Kind == udf.Table, returnsTable, returnsValue),
				})
			}
		}
		return nil
	})
}
