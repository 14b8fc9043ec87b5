package metastore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/formats"
	"hq/internal/fault"
	"hq/ql/catalog"
)

// capabilities lets hq see insert-only tables, if only to refuse them by name.
func capabilities() *hms.ClientCapabilities {
	return &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}}
}

// keepStats stops a Metastore from listing directories to replace the statistics that it is given.
func keepStats() *hms.EnvironmentContext {
	return &hms.EnvironmentContext{Properties: map[string]string{"DO_NOT_UPDATE_STATS": "true"}}
}

// table returns nil if there is no such table. Hive 4.0.1 dropped get_table, and 2.3 added get_table_req.
func (cn *conn) table(database, name string) (*hms.Table, error) {
	request := hms.NewGetTableRequest()
	request.DbName, request.TblName, request.Capabilities = database, name, capabilities()
	var stored *hms.Table
	reply, err := cn.rpc.GetTableReq(cn.ctx, request)
	if err == nil {
		stored = reply.Table
	} else if isUnknownMethod(err) {
		stored, err = cn.rpc.GetTable(cn.ctx, database, name)
	}
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if stored.Sd = cmp.Or(stored.Sd, new(hms.StorageDescriptor)); stored.Parameters == nil {
		stored.Parameters = map[string]string{}
	}
	return stored, nil
}

// current returns what is stored of t, which must still be the table of that name.
func (cn *conn) current(t *catalog.Table) (*hms.Table, error) {
	stored, err := cn.table(t.Database, t.Name)
	if err == nil && (stored == nil || identify(stored) != t.ID && number(stored.Parameters, createdAsKey) != t.ID) {
		return nil, catalog.Replaced(t)
	}
	return stored, err
}

// Table implements catalog.Catalog.
func (c *Client) Table(ctx context.Context, database, name string) (*catalog.Table, error) {
	return ask(ctx, c, func(cn *conn) (*catalog.Table, error) {
		stored, err := cn.table(database, name)
		if err != nil {
			return nil, err
		}
		if stored == nil {
			return nil, cn.tableNotFound(database, name)
		}
		t := cn.readTable(stored)
		if !t.IsView() && !catalog.OnlyReads(ctx) {
			t.Constraints, err = cn.constraints(t)
		}
		return t, err
	})
}

func (cn *conn) tableNotFound(database, name string) error {
	if _, err := cn.database(database); errors.Is(err, catalog.ErrNotFound) {
		return fault.Errorf(fault.Semantic, "Table not found %s.%s: %w", database, name, err)
	}
	known, _ := cn.rpc.GetAllTables(cn.ctx, database) // only for a suggestion
	return catalog.TableNotFound(database, name, known)
}

// CreateTable implements catalog.Catalog. A table with partitions cannot be read until it has them all.
func (c *Client) CreateTable(ctx context.Context, t *catalog.Table, change catalog.Change) error {
	made := false
	err := c.do(ctx, func(cn *conn) error {
		stored, err := cn.table(t.Database, t.Name)
		if err == nil && stored == nil {
			err = cn.createTable(t, len(change.Put) > 0)
		} else if err == nil && number(stored.Parameters, createdAsKey) != t.ID {
			err = catalog.AlreadyExists(t)
		}
		if err != nil {
			return err
		}
		made = true
		if err := cn.updatePartitions(t, change); err != nil {
			return err
		}
		if err := cn.putColumnStats(t, change.ColumnStats); err != nil || len(change.Put) == 0 {
			return err
		}
		if stored, err = cn.current(t); err != nil {
			return err
		}
		delete(stored.Parameters, catalog.UnfinishedProperty)
		return cn.rpc.AlterTableWithEnvironmentContext(cn.ctx, t.Database, t.Name, stored, keepStats())
	})
	if err != nil && made {
		_ = c.DropTable(context.WithoutCancel(ctx), t) // one that stays says what to do
	}
	return err
}

func (cn *conn) createTable(t *catalog.Table, unfinished bool) error {
	if _, err := cn.database(t.Database); err != nil {
		return err
	}
	stored := hms.NewTable()
	stored.Sd = &hms.StorageDescriptor{SkewedInfo: new(hms.SkewedInfo), StoredAsSubDirectories: new(false)}
	stored.Parameters = map[string]string{}
	writeTable(stored, &catalog.Table{Storage: new(formats.Storage)}, t)
	if t.IsView() { // Hive loads a view's classes, though it has no files
		stored.Sd.InputFormat = "org.apache.hadoop.mapred.TextInputFormat"
		stored.Sd.OutputFormat = "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
	}
	writeStats(stored.Parameters, t.Stats)
	if stored.Parameters[createdAsKey] = strconv.FormatInt(t.ID, 10); unfinished {
		stored.Parameters[catalog.UnfinishedProperty] = "true"
	}
	k, err := cn.writeConstraints(t, t.Constraints)
	switch {
	case err != nil:
	case len(t.Constraints) == 0:
		err = cn.rpc.CreateTableWithEnvironmentContext(cn.ctx, stored, keepStats())
	default:
		err = cn.rpc.CreateTableWithConstraints(cn.ctx, stored,
			k.PrimaryKeys, k.ForeignKeys, k.UniqueConstraints, k.NotNullConstraints, k.DefaultConstraints, k.CheckConstraints)
	}
	if is[*hms.AlreadyExistsException](err) {
		return catalog.AlreadyExists(t)
	}
	return err
}

// Update implements catalog.Catalog, in several calls: the table's definition goes first, since that
// is what a Metastore may refuse. On a rename, the Metastore moves the directory as it does for Hive.
func (c *Client) Update(ctx context.Context, t *catalog.Table, change catalog.Change) error {
	next, altered := cmp.Or(change.Table, t), false
	if !catalog.SameStorage(t.Storage, next.Storage) && isSparkSource(t) {
		return fault.Errorf(fault.Semantic, "Spark keeps its own copy of the layout of %s; change that in Spark", t.FullName())
	}
	if t.Unreadable != "" && (len(change.Put) > 0 || !catalog.SameStorage(t.Storage, next.Storage) || !slices.Equal(t.PartitionKeys, next.PartitionKeys)) {
		return t.CheckPlain() // hq's copy of its layout may be wrong
	}
	return c.do(ctx, func(cn *conn) error {
		stored, err := cn.current(t)
		if errors.Is(err, catalog.ErrNotFound) && altered && next.FullName() != t.FullName() {
			if stored, err = cn.table(next.Database, next.Name); err == nil && stored == nil {
				err = catalog.Replaced(t)
			}
		} else if err == nil && change.Table != nil {
			altered = true
			_, rewritten := change.ColumnStats[""]
			err = cn.alterTable(stored, t, next, rewritten)
		}
		if err != nil {
			return err
		}
		if err := cn.updateConstraints(t, next); err != nil {
			return err
		}
		if err := cn.updatePartitions(next, change); err != nil {
			return err
		}
		return cn.putColumnStats(next, change.ColumnStats)
	})
}

func (cn *conn) alterTable(stored *hms.Table, old, t *catalog.Table, rewritten bool) error {
	if t.FullName() != old.FullName() {
		if other, err := cn.table(t.Database, t.Name); err != nil || other != nil {
			return cmp.Or(err, catalog.AlreadyExists(t))
		}
	}
	before := maps.Clone(stored.Parameters)
	writeTable(stored, old, t)
	if !t.Partitioned() && !t.IsView() && (rewritten || t.Stats != old.Stats) {
		writeStats(stored.Parameters, t.Stats)
	}
	relaid := !catalog.SameStorage(t.Storage, old.Storage)
	if !relaid && maps.Equal(before, stored.Parameters) && sameHeader(old, t) {
		return nil
	}
	if relaid { // package ddl has applied this rule by the session's setting
		if err := cn.rpc.SetMetaConf(cn.ctx, "hive.metastore.disallow.incompatible.col.type.changes", "false"); err != nil && !isException(err) {
			return err
		}
	}
	return cn.rpc.AlterTableWithEnvironmentContext(cn.ctx, old.Database, old.Name, stored, keepStats())
}

// sameHeader compares what writeTable stores apart from the layout and the parameters.
func sameHeader(a, b *catalog.Table) bool {
	return a.FullName() == b.FullName() && a.Type == b.Type && a.Location == b.Location && a.Owner == b.Owner && a.OwnerKind == b.OwnerKind &&
		a.ViewText == b.ViewText && a.ViewExpanded == b.ViewExpanded && a.Skew == b.Skew && slices.Equal(a.PartitionKeys, b.PartitionKeys)
}

// DropTable implements catalog.Catalog.
func (c *Client) DropTable(ctx context.Context, t *catalog.Table) error {
	sent := false
	return c.do(ctx, func(cn *conn) error {
		if _, err := cn.current(t); sent && errors.Is(err, catalog.ErrNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		sent = true
		return cn.rpc.DropTable(cn.ctx, t.Database, t.Name, false)
	})
}
