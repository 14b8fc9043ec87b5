package ddl

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"hq/formats"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/parse"
	"hq/ql/write"
)

// An alteration is one ALTER TABLE, under the table's lock.
type alteration struct {
	*runner
	stmt   *parse.AlterTable
	tx     *write.Txn
	old    *catalog.Table
	next   *catalog.Table // a clone of old, to be changed
	change catalog.Change
}

func (r *runner) alterTable(s *parse.AlterTable) error {
	t, err := r.table(s.Table)
	if err != nil {
		return err
	}
	if err := checkAlterable(t, s); err != nil {
		return err
	}
	switch action := s.Action.(type) {
	case *parse.AddPartitions:
		return r.locked(t, func(tx *write.Txn) error { return r.addPartitions(tx, action) })
	case *parse.DropPartitions:
		return r.locked(t, func(tx *write.Txn) error { return r.dropPartitions(tx, action) })
	case *parse.RenamePartition:
		return r.locked(t, func(tx *write.Txn) error { return r.renamePartition(tx, s.Partition, action.To) })
	case *parse.ExchangePartition:
		return r.exchangePartitions(t, action)
	}
	return r.locked(t, func(tx *write.Txn) error {
		a := &alteration{runner: r, stmt: s, tx: tx, old: tx.Table, next: tx.Table.Clone()}
		apply := a.alterWhole
		if s.Partition != nil {
			apply = a.alterPartitions
		}
		if err := apply(); err != nil {
			return err
		}
		return tx.Commit(r.ctx, a.change)
	})
}

func checkAlterable(t *catalog.Table, s *parse.AlterTable) error {
	if s.View && !t.IsView() {
		return refuse(s.Table, "To alter a base table you need to use the ALTER TABLE command")
	}
	if !s.View && t.IsView() {
		return refuse(s.Table, "To alter a view you need to use the ALTER VIEW command")
	}
	switch action := s.Action.(type) {
	case *parse.Rename, *parse.SetProperties, *parse.SetOwner:
		return nil
	case *parse.UnsetProperties:
		if !action.SerDe {
			return nil
		}
	}
	if t.IsView() {
		return refuse(s, "a view can only be renamed, redefined, or given properties or an owner")
	}
	return nil
}

func (a *alteration) alterWhole() error {
	t := a.next
	t.Modified, a.change.Table = a.now(), t
	t.Properties["last_modified_by"], t.Properties["last_modified_time"] = a.Call.User, strconv.FormatInt(a.now(), 10)
	if handled, err := a.alterStorage(t.Storage); err != nil {
		return err
	} else if handled {
		return a.afterStorage()
	}
	switch action := a.stmt.Action.(type) {
	case *parse.Rename:
		return a.rename(action.To)
	case *parse.SetProperties:
		setAll(t.Properties, action.Properties)
		return a.afterProperties()
	case *parse.UnsetProperties:
		return cmp.Or(a.unset(t.Properties, action), a.afterProperties())
	case *parse.SetLocation:
		return a.setLocation(action.Location)
	case *parse.SetOwner:
		t.Owner, t.OwnerKind = action.Name, action.Kind
	case *parse.SetSkew:
		if t.Skew = nil; action.Skew != nil {
			t.Skew = &catalog.Skew{Columns: action.Skew.Columns, Values: action.Skew.Values}
		}
		return checkColumns(t)
	case *parse.ChangePartitionColumn:
		return a.changeKey(action.Column)
	case *parse.AddConstraint:
		return a.addConstraints(t, []parse.Constraint{action.Constraint})
	case *parse.DropConstraint:
		return dropConstraint(t, action.Name)
	}
	return nil // TOUCH
}

// alterStorage applies the action to a table's or partition's layout, and reports whether it is one of those.
func (a *alteration) alterStorage(s *formats.Storage) (handled bool, err error) {
	switch action := a.stmt.Action.(type) {
	case *parse.SetSerDe:
		s.SerDe = cmp.Or(action.SerDe, s.SerDe)
		if setAll(s.Properties, action.Properties); action.SerDe != "" {
			err = a.checkSerDe(a.stmt, s)
		}
	case *parse.UnsetProperties:
		if !action.SerDe {
			return false, nil
		}
		for _, key := range action.Keys {
			delete(s.Properties, key)
		}
	case *parse.SetFileFormat:
		err = write.SetFileFormat(s, a, &action.Format)
		s.SerDe = cmp.Or(action.SerDe, s.SerDe)
	case *parse.SetBuckets:
		if action.Buckets != nil {
			return true, setBuckets(s, action.Buckets)
		}
		s.Buckets, s.BucketBy, s.SortBy = 0, nil, nil
	case *parse.NotSorted:
		s.SortBy = nil
	case *parse.AddColumns, *parse.ChangeColumn, *parse.DropColumn:
		err = a.alterColumns(s)
	default:
		return false, nil
	}
	return true, err
}

// alterPartitions applies the action to the partitions that the statement picks.
func (a *alteration) alterPartitions() error {
	parts, err := a.matching(a.old, a.stmt.Partition)
	if err != nil {
		return err
	}
	if len(parts) == 0 {
		return partitionNotFound(a.old, a.stmt.Partition)
	}
	altered := map[*formats.Storage]*formats.Storage{}
	for i := range parts {
		p := &parts[i]
		p.Modified = a.now()
		switch action := a.stmt.Action.(type) {
		case *parse.Touch:
		case *parse.SetLocation:
			if _, err := a.old.SpecName(a.stmt.Partition); err != nil {
				return err
			}
			p.Stats, a.change.ColumnStats = catalog.Stats{}, map[string][]catalog.ColumnStats{p.Name: nil}
			p.Location, err = a.Qualify(action.Location, false)
		default:
			if altered[p.Storage] == nil {
				altered[p.Storage], err = a.alterPartitionStorage(p.Storage)
			}
			p.Storage = altered[p.Storage]
		}
		if err != nil {
			return err
		}
	}
	a.change.Put = parts
	return nil
}

func (a *alteration) alterPartitionStorage(old *formats.Storage) (*formats.Storage, error) {
	s := catalog.CloneStorage(old)
	handled, err := a.alterStorage(s)
	if !handled {
		return nil, refuse(a.stmt, "this change applies to a whole table, not to a partition")
	}
	return s, cmp.Or(err, checkColumns(&catalog.Table{Storage: s, PartitionKeys: a.old.PartitionKeys}))
}

func (a *alteration) unset(properties map[string]string, action *parse.UnsetProperties) error {
	for _, key := range action.Keys {
		if _, ok := properties[key]; !ok && !action.IfExists {
			return refuse(a.stmt, "The property %s does not exist in %s; use UNSET TBLPROPERTIES IF EXISTS", key, a.old.FullName())
		}
		delete(properties, key)
	}
	return nil
}

// afterProperties keeps the table's type in step with the property EXTERNAL.
func (a *alteration) afterProperties() error {
	t := a.next
	if t.Flag(catalog.TransactionalProperty) != a.old.Flag(catalog.TransactionalProperty) {
		return refuse(a.stmt, "transactional (ACID) tables are not supported")
	}
	if t.IsView() {
		return nil
	}
	if t.Type = catalog.Managed; t.Flag(catalog.ExternalProperty) {
		t.Type = catalog.External
	}
	// Scripts set EXTERNAL to TRUE so that DROP will keep the files. On a table that Hive 4 made
	// external by itself that would change nothing, and the files would be lost.
	set, ok := a.stmt.Action.(*parse.SetProperties)
	if !ok || !a.old.Flag(catalog.TranslatedProperty) {
		return nil
	}
	if given := setAll(nil, set.Properties); strings.EqualFold(given[catalog.ExternalProperty], "true") && given[catalog.PurgeProperty] == "" {
		delete(t.Properties, catalog.PurgeProperty)
		delete(t.Properties, catalog.TranslatedProperty)
	}
	return nil
}

// setLocation leaves files and partitions where they are, as Hive does.
func (a *alteration) setLocation(path string) (err error) {
	if a.next.Location, err = a.Qualify(path, false); err != nil {
		return err
	}
	a.next.Stats, a.change.ColumnStats = catalog.Stats{}, map[string][]catalog.ColumnStats{"": nil}
	if !a.old.InMetastore {
		a.change.Put, err = catalog.AllPartitions(a.ctx, a.Catalog, a.old) // the catalog notes which lie outside
	}
	return err
}

// rename also moves the directory of a managed table that lies in its default place.
func (a *alteration) rename(to parse.TableName) error {
	old, t := a.old, a.next
	if _, err := a.newTable(to, old.Temporary); err != nil {
		return err
	}
	if t.Database, t.Name = a.database(to), to.Name; old.InMetastore {
		return nil // it moves the directory, and the partitions with it
	}
	from, err := a.Catalog.Database(a.ctx, old.Database)
	if err != nil {
		return err
	}
	into, err := a.Catalog.Database(a.ctx, t.Database)
	external := old.Type == catalog.External
	if err != nil || !followsItsName(old) || old.Location != from.TableLocation(old.Name, external) {
		return err
	}
	moved := into.TableLocation(t.Name, external)
	if scheme, authority, _ := vfs.Split(moved); !vfs.Contains(vfs.Compose(scheme, authority, "/"), old.Location) {
		return refuse(to, "the table cannot move from %s to another file system", old.Location)
	}
	if err := a.tx.Move(a.ctx, old.Location, moved); errors.Is(err, write.ErrProtected) {
		a.Warnf("the directory of %s keeps its name, since another table lies in it", old.FullName())
		return nil
	} else if err != nil {
		return err
	}
	t.Location = moved
	a.change.Put, err = catalog.AllPartitions(a.ctx, a.Catalog, old)
	for i, p := range a.change.Put {
		if path, inside := vfs.Rel(old.Location, p.Location); inside {
			a.change.Put[i].Location = vfs.Join(moved, path)
		}
	}
	return err
}

// followsItsName reports whether renaming a table or its partition moves the directory.
func followsItsName(t *catalog.Table) bool {
	return t.Type == catalog.Managed || t.Flag(catalog.TranslatedProperty)
}

func (a *alteration) changeKey(def parse.ColumnDef) error {
	i, err := a.old.KeyIndex(parse.PartitionValue{At: def.At, Column: def.Name})
	if err != nil {
		return err
	}
	key := &a.next.PartitionKeys[i]
	key.Type, key.Comment = def.Type, cmp.Or(def.Comment, key.Comment)
	return fault.Locate(def.Pos, checkColumns(a.next))
}
