package metastore

import (
	"cmp"
	"context"
	"slices"

	hms "github.com/beltran/gohive/v2/hive_metastore"
	"golang.org/x/sync/errgroup"

	"hq/internal/fault"
	"hq/ql/catalog"
)

// Databases implements catalog.Catalog.
func (c *Client) Databases(ctx context.Context) ([]string, error) {
	names, err := ask(ctx, c, func(cn *conn) ([]string, error) { return cn.rpc.GetAllDatabases(cn.ctx) })
	slices.Sort(names)
	return names, err
}

// Database implements catalog.Catalog.
func (c *Client) Database(ctx context.Context, name string) (*catalog.Database, error) {
	return ask(ctx, c, func(cn *conn) (*catalog.Database, error) {
		stored, err := cn.database(name)
		if err != nil {
			return nil, err
		}
		return &catalog.Database{
			Name: stored.Name, Comment: stored.Description, Properties: stored.Parameters,
			Location: cn.location(stored.LocationUri), ManagedLocation: cn.location(stored.GetManagedLocationUri()),
			Owner: stored.GetOwnerName(), OwnerKind: ownerKindName(stored.GetOwnerType()),
		}, nil
	})
}

func (cn *conn) database(name string) (*hms.Database, error) {
	stored, err := cn.rpc.GetDatabase(cn.ctx, name)
	if !isMissing(err) {
		return stored, err
	}
	known, err := cn.rpc.GetAllDatabases(cn.ctx)
	return nil, cmp.Or(err, catalog.DatabaseNotFound(name, known))
}

func (cn *conn) storeDatabase(stored *hms.Database, db *catalog.Database) error {
	stored.Name, stored.Description, stored.LocationUri, stored.Parameters = db.Name, db.Comment, db.Location, db.Properties
	stored.OwnerName, stored.OwnerType = &db.Owner, new(ownerKind(db.OwnerKind))
	if db.ManagedLocation == "" {
		return nil
	}
	stored.ManagedLocationUri = &db.ManagedLocation
	return cn.need(hive4, "MANAGEDLOCATION")
}

// need refuses what an older Metastore would drop without a word.
func (cn *conn) need(version, what string) error {
	if cn.version >= version {
		return nil
	}
	return fault.Errorf(fault.Semantic, "%s needs a Metastore of Hive %c, and this one is of Hive %s", what, version[0], cn.version)
}

// CreateDatabase implements catalog.Catalog. The Metastore makes the directory, and chooses it if db names none.
func (c *Client) CreateDatabase(ctx context.Context, db *catalog.Database) error {
	sent := false
	return c.do(ctx, func(cn *conn) error {
		_, err := cn.rpc.GetDatabase(cn.ctx, db.Name)
		switch {
		case err == nil && sent: // only the reply was lost
			return nil
		case err == nil:
			return catalog.DatabaseExists(db.Name)
		case !isMissing(err):
			return err
		}
		stored := hms.NewDatabase()
		if err := cn.storeDatabase(stored, db); err != nil {
			return err
		}
		sent = true
		if err := cn.rpc.CreateDatabase(cn.ctx, stored); !is[*hms.AlreadyExistsException](err) {
			return err
		}
		return catalog.DatabaseExists(db.Name)
	})
}

// AlterDatabase implements catalog.Catalog.
func (c *Client) AlterDatabase(ctx context.Context, db *catalog.Database) error {
	return c.do(ctx, func(cn *conn) error {
		stored, err := cn.database(db.Name)
		if err == nil && cn.location(stored.LocationUri) != db.Location {
			err = cn.need(hive3, "ALTER DATABASE SET LOCATION")
		}
		if err == nil {
			err = cn.storeDatabase(stored, db)
		}
		if err != nil {
			return err
		}
		return cn.rpc.AlterDatabase(cn.ctx, db.Name, stored)
	})
}

// DropDatabase implements catalog.Catalog.
func (c *Client) DropDatabase(ctx context.Context, name string) error {
	sent := false
	return c.do(ctx, func(cn *conn) error {
		if !sent {
			if _, err := cn.database(name); err != nil {
				return err
			}
		}
		sent = true
		if err := cn.rpc.DropDatabase(cn.ctx, name, false, false); !isMissing(err) {
			return err
		}
		return nil
	})
}

// Tables implements catalog.Catalog.
func (c *Client) Tables(ctx context.Context, database string) ([]catalog.Listed, error) {
	return ask(ctx, c, func(cn *conn) ([]catalog.Listed, error) {
		if _, err := cn.database(database); err != nil {
			return nil, err
		}
		names, err := cn.rpc.GetAllTables(cn.ctx, database)
		if err != nil {
			return nil, err
		}
		views, err := cn.rpc.GetTablesByType(cn.ctx, database, "*", string(catalog.View))
		slices.Sort(names)
		slices.Sort(views)
		listed := make([]catalog.Listed, len(names))
		for i, name := range names {
			listed[i].Name = name
			_, listed[i].View = slices.BinarySearch(views, name)
		}
		return listed, err
	})
}

// Claims implements catalog.Catalog, but leaves partitions out. It fetches every table that the user
// may see, which takes long in a large warehouse.
func (c *Client) Claims(ctx context.Context) ([]catalog.Claim, error) {
	databases, err := c.Databases(ctx)
	if err != nil {
		return nil, err
	}
	claims := make([][]catalog.Claim, len(databases))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConnections)
	for i, name := range databases {
		group.Go(func() (err error) {
			claims[i], err = ask(ctx, c, func(cn *conn) ([]catalog.Claim, error) {
				found, err := cn.claims(name)
				if isException(err) { // it was dropped meanwhile, or is another's
					err = nil
				}
				return found, err
			})
			return err
		})
	}
	err = group.Wait()
	return slices.Concat(claims...), err
}

// claims returns what it has found so far with an error.
func (cn *conn) claims(database string) (claims []catalog.Claim, err error) {
	claim := func(location, table string) {
		if location != "" {
			claims = append(claims, catalog.Claim{Location: cn.location(location), Database: database, Table: table})
		}
	}
	db, err := cn.rpc.GetDatabase(cn.ctx, database)
	if err != nil {
		return nil, err
	}
	claim(db.LocationUri, "")
	claim(db.GetManagedLocationUri(), "")
	names, err := cn.rpc.GetAllTables(cn.ctx, database)
	for batch := range slices.Chunk(names, cn.batch) {
		reply, err := cn.rpc.GetTableObjectsByNameReq(cn.ctx, &hms.GetTablesRequest{DbName: database, TblNames: batch, Capabilities: capabilities()})
		if err != nil {
			return claims, err
		}
		for _, t := range reply.Tables {
			if t.Sd != nil {
				claim(t.Sd.Location, t.TableName)
			}
		}
	}
	return claims, err
}
