package ddl

import (
	"cmp"
	"errors"
	"maps"
	"strings"

	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/parse"
)

// checkName refuses a name of a database or table that could not be its directory's.
func checkName(at parse.Node, name string) error {
	unfit := func(c rune) bool { return c < ' ' || strings.ContainsRune("/.:\x7f", c) }
	if name == "" || len(name) > 250 || strings.ContainsFunc(name, unfit) {
		return refuse(at, "%q is not a valid object name: one has 1 to 250 bytes, and no slash, dot, colon or control character", name)
	}
	return nil
}

// location qualifies the path of a LOCATION clause, or returns "" if there was none.
func (r *runner) location(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	return r.Qualify(path, false)
}

func (r *runner) createDatabase(s *parse.CreateDatabase) error {
	location, err := r.location(s.Location)
	managed, managedErr := r.location(s.ManagedLocation)
	if err := cmp.Or(checkName(s, s.Name), err, managedErr); err != nil {
		return err
	}
	db := &catalog.Database{
		Name: s.Name, Comment: s.Comment, Owner: r.Call.User, OwnerKind: "USER", Properties: setAll(nil, s.Properties),
		Location: location, ManagedLocation: managed,
	}
	if r.Warehouse.Metastore == nil { // which chooses and makes the directory itself
		db.Location = cmp.Or(location, vfs.Join(r.Warehouse.Location, s.Name+".db"))
		if _, err = r.Catalog.Database(r.ctx, s.Name); errors.Is(err, catalog.ErrNotFound) {
			err = r.Warehouse.FS.MkdirAll(r.ctx, db.Location)
		}
	}
	if err == nil {
		err = r.Catalog.CreateDatabase(r.ctx, db)
	}
	if s.IfNotExists && errors.Is(err, catalog.ErrExists) {
		return nil
	}
	return err
}

func (r *runner) alterDatabase(s *parse.AlterDatabase) error {
	old, err := r.Catalog.Database(r.ctx, s.Name)
	location, locationErr := r.location(s.Location)
	managed, managedErr := r.location(s.ManagedLocation)
	if err := cmp.Or(err, locationErr, managedErr); err != nil {
		return err
	}
	db := *old
	db.Properties = setAll(maps.Clone(db.Properties), s.Properties)
	db.Location, db.ManagedLocation = cmp.Or(location, db.Location), cmp.Or(managed, db.ManagedLocation)
	if s.Owner != nil {
		db.Owner, db.OwnerKind = s.Owner.Name, s.Owner.Kind
	}
	return r.Catalog.AlterDatabase(r.ctx, &db)
}

// dropDatabase removes the database's directory only if that is then empty: what is left in it is
// the data of external tables, or was never a table's.
func (r *runner) dropDatabase(s *parse.DropDatabase) error {
	if s.Name == catalog.DefaultDatabase {
		return refuse(s, "Can not drop default database")
	}
	db, err := r.Catalog.Database(r.ctx, s.Name)
	if s.IfExists && errors.Is(err, catalog.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := r.dropFunctions(s); err != nil {
		return err
	}
	for range 2 { // again, for those that temporary tables hid
		tables, err := r.Catalog.Tables(r.ctx, s.Name)
		if err != nil {
			return err
		}
		if len(tables) == 0 {
			break
		}
		if !s.Cascade {
			return refuse(s, "Database %s is not empty. One or more tables exist. Add CASCADE to drop them too", s.Name)
		}
		for _, listed := range tables {
			drop := &parse.DropTable{Name: parse.TableName{Database: s.Name, Name: listed.Name}, View: listed.View, IfExists: true}
			if err := r.dropTable(drop); err != nil {
				return err
			}
		}
	}
	if err := r.Catalog.DropDatabase(r.ctx, s.Name); err != nil {
		return err
	}
	if vfs.Dir(db.Location) == r.Warehouse.Location || r.Warehouse.Metastore != nil && vfs.Base(db.Location) == db.Name+".db" {
		_ = r.Warehouse.FS.Remove(r.ctx, db.Location)
	}
	return nil
}

func (r *runner) describeDatabase(s *parse.DescribeDatabase) (*Result, error) {
	db, err := r.Catalog.Database(r.ctx, s.Name)
	if err != nil {
		return nil, err
	}
	columns := []string{"db_name", "comment", "location", "managedLocation", "owner_name", "owner_type", "connector_name", "remote_dbname"}
	cells := []string{db.Name, escapeControls(db.Comment), db.Location, db.ManagedLocation, db.Owner, db.OwnerKind, "", ""}
	if s.Extended {
		columns, cells = append(columns, "parameters"), append(cells, "")
		if len(db.Properties) > 0 {
			cells[len(cells)-1] = escapeControls(javaMap(db.Properties))
		}
	}
	return grid(strings.Join(cells, "\t"), columns...), nil
}
