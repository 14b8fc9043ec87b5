// Package ql is the Go API of hq. An Engine holds what statements share, and a Session runs them
// one after another, streaming each result as batches of columns:
//
//	engine, err := ql.Open(map[string]string{"hive.metastore.warehouse.dir": dir})
//	...
//	defer engine.Close()
//	session := engine.NewSession()
//	defer session.Close()
//	_, err = session.Execute(ctx, "SELECT city, count(*) FROM visits GROUP BY city", ql.Output{
//		Batch: func(b *vector.Batch) error { ... },
//	})
package ql

import (
	"errors"
	"path/filepath"
	"sync"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/filesystems"
	"hq/internal/sasl"
	"hq/internal/vfs"
	"hq/ql/write"
	"hq/vector/mem"
)

// An Engine holds the file systems, catalogs, formats and memory budget that its sessions share.
// It is safe for concurrent use.
type Engine struct {
	settings  *conf.Settings // what each session starts with
	login     *sasl.Login
	fs        *vfs.Router
	formats   *inputformat.Registry
	estimates inputformat.Estimates

	mu         sync.Mutex
	warehouses map[warehouseKey]*write.Warehouse
	budgets    map[int64]*mem.Budget // by limit
}

// A warehouseKey holds the settings that choose a warehouse.
type warehouseKey struct{ dir, defaultFS, metastore string }

// Open returns an engine whose sessions start with the given settings, which docs/settings.md lists.
// Below them lies the cluster's configuration, if there is one (see docs/cluster.md). Open reads nothing
// else: a catalog or file system is opened by the first statement that needs it.
func Open(settings map[string]string) (*Engine, error) {
	e := &Engine{
		settings:   conf.New(),
		formats:    inputformat.NewRegistry(),
		warehouses: map[warehouseKey]*write.Warehouse{},
		budgets:    map[int64]*mem.Budget{},
	}
	for name, value := range settings {
		if err := e.settings.Set(name, value); err != nil {
			return nil, err
		}
	}
	dirs := filepath.SplitList(conf.SiteDir.Get(e.settings))
	if len(dirs) == 0 {
		dirs = conf.SiteDirs()
	}
	site, err := conf.LoadSite(dirs)
	if err == nil {
		err = e.settings.UseSite(site)
	}
	if err != nil {
		return nil, err
	}
	e.login = sasl.NewLogin(conf.Keytab.Get(e.settings), conf.Principal.Get(e.settings))
	e.fs = filesystems.New(e.settings.Properties(), e.login)
	return e, nil
}

// Settings returns a copy of the settings that sessions start with, for hq's own server.
func (e *Engine) Settings() *conf.Settings { return e.settings.Clone() }

// RegisterFormat adds a file format, which tables then name by STORED AS or by its classes.
func (e *Engine) RegisterFormat(entry inputformat.Entry) { e.formats.Register(entry) }

// Close closes the catalogs and file systems. Close the sessions first.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer e.login.Close()
	err := e.fs.Close()
	for _, warehouse := range e.warehouses {
		err = errors.Join(err, warehouse.Close())
	}
	clear(e.warehouses)
	return err
}

// warehouse returns the warehouse that the settings choose, which a SET can change.
func (e *Engine) warehouse(settings *conf.Settings) (*write.Warehouse, error) {
	key := warehouseKey{conf.WarehouseDir.Get(settings), conf.DefaultFS.Get(settings), conf.MetastoreURIs.Get(settings)}
	e.mu.Lock()
	defer e.mu.Unlock()
	if warehouse, ok := e.warehouses[key]; ok {
		return warehouse, nil
	}
	warehouse, err := e.openWarehouse(settings)
	if err == nil {
		e.warehouses[key] = warehouse
	}
	return warehouse, err
}

// budget returns the memory budget that all statements with the same hq.memory.limit share.
func (e *Engine) budget(settings *conf.Settings) *mem.Budget {
	limit := memoryLimit(settings)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.budgets[limit] == nil {
		e.budgets[limit] = mem.NewBudget(limit)
	}
	return e.budgets[limit]
}

func memoryLimit(settings *conf.Settings) int64 {
	if limit := conf.MemoryLimit.Get(settings); limit > 0 {
		return limit
	}
	return mem.DefaultLimit()
}
