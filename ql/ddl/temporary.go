package ddl

import (
	"crypto/rand"
	"errors"
	"strings"

	"hq/internal/conf"
	"hq/internal/vfs"
	"hq/ql/catalog"
)

// temporaryPrefix starts the name of the scratch directory around a temporary table's.
const temporaryPrefix = "hq-table-"

// temporaryLocation names the directory of a temporary table, within a new scratch directory.
func (r *runner) temporaryLocation(name string) (string, error) {
	dir, err := vfs.Qualify(vfs.ScratchRoot(conf.ScratchDir.Get(r.Call.Settings))+"/"+temporaryPrefix+rand.Text(), vfs.LocalFS)
	if err != nil {
		return "", err
	}
	return vfs.Join(dir, name), r.Warehouse.Admit(r.ctx, dir)
}

func privateDirectory(t *catalog.Table) (path string, ok bool) {
	parent := vfs.Dir(t.Location)
	return vfs.Path(parent), t.Temporary && vfs.IsLocal(parent) && strings.HasPrefix(vfs.Base(parent), temporaryPrefix)
}

// inPrivate runs the creation of a table. It first makes the table's scratch directory, if it has one.
func inPrivate(t *catalog.Table, create func() error) error {
	path, private := privateDirectory(t)
	if !private {
		return create()
	}
	if err := vfs.MakeScratch(path); err != nil {
		return err
	}
	if err := create(); err != nil {
		return errors.Join(err, vfs.RemoveScratch(path))
	}
	return nil
}
