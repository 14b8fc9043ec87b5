package ddl

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"hq/formats"
	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
	"hq/vector/types"
)

// maxBuckets is what the six digits in the name of a bucket's file can number.
const maxBuckets = 1_000_000

func (r *runner) createTable(s *parse.CreateTable) error {
	t, err := r.newTable(s.Name, s.Temporary)
	if err == nil {
		err = r.declare(t, s)
	}
	switch {
	case err != nil:
	case s.Query != nil:
		err = r.createFromQuery(t, s)
	case s.LikeFile != nil:
		err = r.createLikeFile(t, s)
	default:
		err = r.createEmpty(t, s)
	}
	if s.IfNotExists && errors.Is(err, catalog.ErrExists) {
		return nil
	}
	return err
}

// newTable starts the definition of a table or view whose name must be free.
func (r *runner) newTable(name parse.TableName, temporary bool) (*catalog.Table, error) {
	t := &catalog.Table{
		ID: catalog.NewID(), Database: r.database(name), Name: name.Name, Temporary: temporary, Type: catalog.Managed,
		Owner: r.Call.User, OwnerKind: "USER", Created: r.now(), Modified: r.now(),
		Properties: map[string]string{catalog.BucketingVersionProperty: "2"},
	}
	if err := checkName(name, name.Name); err != nil {
		return nil, err
	}
	other, err := r.Catalog.Table(r.ctx, t.Database, t.Name)
	if err == nil && other.Temporary == temporary {
		return nil, fault.Locate(name.Pos, catalog.AlreadyExists(t))
	} else if err != nil && !errors.Is(err, catalog.ErrNotFound) {
		return nil, err
	}
	return t, nil
}

// declare fills in all that the statement says, apart from what depends on the columns.
func (r *runner) declare(t *catalog.Table, s *parse.CreateTable) (err error) {
	if t.Storage, err = write.NewStorage(r, s.RowFormat, s.FileFormat, r.defaultFormat(s)); err != nil {
		return err
	}
	if err := r.checkSerDe(s, t.Storage); err != nil {
		return err
	}
	t.Storage.Columns = columnsOf(s.Columns)
	if s.Query == nil {
		t.PartitionKeys = columnsOf(s.PartitionedBy)
	}
	if s.Like != nil {
		if err := r.copyDefinition(t, s); err != nil {
			return err
		}
	}
	if s.Comment != "" {
		t.Properties[catalog.CommentProperty] = s.Comment
	}
	r.addDefaultProperties(t, s)
	setAll(t.Properties, s.Properties)
	if s.Transactional || t.Flag(catalog.TransactionalProperty) {
		return refuse(s, "transactional (ACID) tables are not supported")
	}
	switch {
	case s.External || t.Flag(catalog.ExternalProperty):
		t.Type, t.Properties[catalog.ExternalProperty] = catalog.External, "TRUE"
	case !t.Temporary && !conf.LegacyCreate.Get(r.Call.Settings):
		// MetastoreDefaultTransformer keeps MANAGED_TABLE for transactional tables.
		t.Type = catalog.External
		for _, name := range []string{catalog.ExternalProperty, catalog.TranslatedProperty, catalog.PurgeProperty} {
			t.Properties[name] = cmp.Or(t.Properties[name], "TRUE")
		}
	}
	return r.place(t, s.Location)
}

// defaultFormat follows StorageFormat.fillDefaultStorageFormat.
func (r *runner) defaultFormat(s *parse.CreateTable) string {
	if managed := conf.DefaultManagedFormat.Get(r.Call.Settings); managed != "none" && !s.External {
		return managed
	}
	return conf.DefaultFileFormat.Get(r.Call.Settings)
}

// addDefaultProperties follows SemanticAnalyzer.validateAndAddDefaultProperties.
func (r *runner) addDefaultProperties(t *catalog.Table, s *parse.CreateTable) {
	if s.External && conf.PurgeExternal.Get(r.Call.Settings) && s.LikeFile == nil { // a table of a path never owns its files
		t.Properties[catalog.PurgeProperty] = "true"
	}
	for pair := range strings.SplitSeq(conf.DefaultTableProperties.Get(r.Call.Settings), ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			t.Properties[key] = value
		}
	}
}

// checkSerDe refuses a class that Hive could not have loaded either, which is most likely misspelt.
// Others can be declared even if hq cannot read them.
func (r *runner) checkSerDe(at parse.Node, s *formats.Storage) error {
	stock := []string{"org.apache.", "org.openx.", "parquet.hive.", "com.amazon."}
	if _, err := r.Formats.Lookup(s); err == nil || r.HasJars || slices.ContainsFunc(stock, func(prefix string) bool { return strings.HasPrefix(s.SerDe, prefix) }) {
		return nil
	}
	return refuse(at, "Cannot validate serde: %s; check its spelling, or ADD JAR first", s.SerDe)
}

// place sets the location of a new table.
func (r *runner) place(t *catalog.Table, path string) error {
	db, err := r.Catalog.Database(r.ctx, t.Database)
	switch {
	case err != nil:
	case path != "":
		t.Location, err = r.Qualify(path, false)
	case t.Temporary:
		t.Location, err = r.temporaryLocation(t.Name)
	default:
		t.Location = db.TableLocation(t.Name, t.Type == catalog.External)
	}
	return err
}

// copyDefinition takes the columns and layout of CREATE TABLE LIKE, but not the properties.
func (r *runner) copyDefinition(t *catalog.Table, s *parse.CreateTable) error {
	model, err := r.table(*s.Like)
	if err == nil && model.Unreadable != "" {
		err = model.CheckPlain()
	}
	if err != nil {
		return err
	}
	declared, model := t.Storage, model.Clone()
	declared.Columns = model.Storage.Columns
	if model.IsView() {
		return nil
	}
	t.Storage, t.PartitionKeys, t.Skew = model.Storage, model.PartitionKeys, model.Skew
	if s.FileFormat != nil {
		t.Storage.InputFormat, t.Storage.OutputFormat = declared.InputFormat, declared.OutputFormat
	}
	if s.FileFormat != nil || s.RowFormat != nil {
		t.Storage.SerDe, t.Storage.Properties = declared.SerDe, declared.Properties
	}
	return nil
}

func columnsOf(defs []parse.ColumnDef) []formats.Column {
	var columns []formats.Column
	for _, def := range defs {
		columns = append(columns, formats.Column{Name: def.Name, Type: def.Type, Comment: def.Comment})
	}
	return columns
}

// complete adds the clauses that name columns, and checks the whole definition.
func (r *runner) complete(t *catalog.Table, s *parse.CreateTable) error {
	if len(t.Storage.Columns) == 0 && t.Storage.SerDe == inputformat.LazySimpleSerDe {
		return refuse(s, "Either list of columns or a custom serializer should be specified")
	}
	if shown, err := r.shown(t); err != nil {
		return fault.Locate(s.Pos, err)
	} else if s.Query == nil {
		t.Storage = shown.Storage
	}
	if s.Buckets != nil {
		if err := setBuckets(t.Storage, s.Buckets); err != nil {
			return err
		}
	}
	if s.Skew != nil {
		t.Skew = &catalog.Skew{Columns: s.Skew.Columns, Values: s.Skew.Values}
	}
	if err := checkColumns(t); err != nil {
		return fault.Locate(s.Pos, err)
	}
	return r.addConstraints(t, s.Constraints)
}

func setBuckets(storage *formats.Storage, b *parse.Buckets) error {
	if b.Count < 1 || b.Count > maxBuckets {
		return refuse(b, "the number of buckets must be from 1 to %d", maxBuckets)
	}
	if storage.Buckets = b.Count; len(b.Columns) > 0 {
		storage.BucketBy, storage.SortBy = b.Columns, nil
		for _, key := range b.SortedBy {
			storage.SortBy = append(storage.SortBy, formats.SortColumn{Name: key.Name, Descending: key.Desc})
		}
	}
	if len(storage.BucketBy) == 0 {
		return refuse(b, "the table is not bucketed; name the columns with CLUSTERED BY")
	}
	return nil
}

// checkColumns reports what is wrong with a table's columns, or with the clauses that name them.
func checkColumns(t *catalog.Table) error {
	seen := map[string]bool{}
	for i, column := range t.Columns() {
		isKey := i >= len(t.Storage.Columns)
		switch {
		case seen[column.Name] && isKey:
			return fault.Errorf(fault.Semantic, "Column repeated in partitioning columns: %s", column.Name)
		case seen[column.Name]:
			return fault.Errorf(fault.Semantic, "Duplicate column name: %s", column.Name)
		case isKey && column.Type.IsNested():
			return fault.Errorf(fault.Semantic, "Partition column must be of primitive type. Found %s of type: %s", column.Name, column.Type)
		case !t.IsView() && holds(column.Type, func(t *types.Type) bool { return t.Kind == types.KindVoid }):
			return fault.Errorf(fault.Semantic, "the column %s would have the type VOID; use CAST to give it one", column.Name)
		case !t.IsView() && holds(column.Type, (*types.Type).IsInterval):
			return fault.Errorf(fault.Semantic, "the column %s would hold an interval, which a table cannot", column.Name)
		}
		seen[column.Name] = true
	}
	named := slices.Clone(t.Storage.BucketBy)
	for _, key := range t.Storage.SortBy {
		named = append(named, key.Name)
	}
	if t.Skew != nil {
		named = append(named, t.Skew.Columns...)
	}
	for _, name := range named {
		if catalog.IndexOf(t.Storage.Columns, name) < 0 {
			return fault.Errorf(fault.Semantic, "the table is clustered, sorted or skewed by %s, which is not one of its stored columns%s",
				name, fault.DidYouMean(name, catalog.Names(t.Storage.Columns)))
		}
	}
	return nil
}

func holds(t *types.Type, match func(*types.Type) bool) bool {
	return match(t) || slices.ContainsFunc(t.Elems, func(elem *types.Type) bool { return holds(elem, match) })
}

func (r *runner) createEmpty(t *catalog.Table, s *parse.CreateTable) error {
	if err := r.complete(t, s); err != nil {
		return err
	}
	return inPrivate(t, func() error {
		tx, err := write.LockNew(r.ctx, r.Env.Env, t)
		if err != nil {
			return err
		}
		defer tx.Close(r.ctx)
		if found, err := vfs.Exists(r.ctx, r.Warehouse.FS, t.Location); err != nil {
			return err
		} else if !found && !t.Partitioned() && conf.StatsAutogather.Get(r.Call.Settings) {
			t.Stats = catalog.Stats{HasFiles: true, HasRows: true}
		}
		if err := tx.MakeDir(r.ctx, t.Location); err != nil {
			return err
		}
		return tx.Commit(r.ctx, catalog.Change{})
	})
}
