package ql

import (
	"context"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore"
	"hq/ql/plan"
	"hq/ql/write"
)

// openWarehouse opens the Metastore that the settings name, or else the embedded catalog.
func (e *Engine) openWarehouse(settings *conf.Settings) (*write.Warehouse, error) {
	uris := conf.MetastoreURIs.Get(settings)
	if uris != "" {
		client, err := metastore.New(settings, e.login)
		if err != nil {
			return nil, err
		}
		return write.OpenMetastore(e.fs, client, uris)
	}
	// An empty catalog over Hive's warehouse would pass for a warehouse that has lost its tables.
	if file := settings.Source(conf.MetastoreDatabase); file != "" && !conf.MetastoreURIs.IsSet(settings) {
		return nil, fault.Errorf(fault.Environment, "%s names the Metastore's database (%s) but no Metastore service, and hq cannot use JDBC. "+
			"Start one with 'hive --service metastore' and set %s=thrift://HOST:9083; or, for hq's own catalog, pass --hiveconf %[3]s=",
			file, conf.MetastoreDatabase, conf.MetastoreURIs.Name())
	}
	return write.OpenWarehouse(e.fs, settings)
}

// connect returns the session's warehouse, and makes the version of its Metastore the default of hq.compat.
func (s *Session) connect(ctx context.Context) (*write.Warehouse, error) {
	warehouse, err := s.currentWarehouse()
	version := ""
	if err == nil && warehouse.Metastore != nil {
		version, err = warehouse.Metastore.Version(ctx)
	}
	s.settings.FollowServer(version)
	return warehouse, err
}

// user returns the name under which the session makes tables.
func (s *Session) user(warehouse *write.Warehouse) string {
	if s.guest != nil {
		return s.guest.user
	}
	if warehouse.Metastore != nil {
		return warehouse.Metastore.User()
	}
	return vfs.User()
}

// lockTables takes Hive's locks on what a plan reads, before any partition or file is listed.
func (d *driver) lockTables(ctx context.Context, p *plan.Plan) (err error) {
	if d.locks == nil {
		return nil
	}
	var read, written []*catalog.Table
	plan.Walk(p.Roots, func(n *plan.Node) {
		switch op := n.Op.(type) {
		case *plan.Write:
			written = append(written, op.Table)
		case *plan.Scan:
			t, lookupErr := d.paths.Table(ctx, op.Database, op.Table)
			if read = append(read, t); lookupErr != nil {
				err = lookupErr
			}
		}
	})
	if err != nil {
		return err
	}
	return d.locks.Read(ctx, read, written)
}
