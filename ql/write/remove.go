package write

import (
	"context"
	"slices"

	"hq/internal/vfs"
	"hq/ql/catalog"
)

// Remove deletes files and trees from one directory, all or none, through the guard. Unless purge
// is set they go to the trash.
func Remove(ctx context.Context, env Env, dir string, names []string, purge bool) error {
	env.sweep(ctx)
	tx, err := lockWith(ctx, &env, nil, subject{Directory: dir}, nil)
	if err != nil {
		return err
	}
	defer tx.Close(ctx)
	tx.Purge = purge
	if len(names) > 1 {
		// A pattern that takes all of a directory must pass as emptying it would.
		entries, err := env.Warehouse.FS.List(ctx, dir)
		sorted := slices.Sorted(slices.Values(names))
		stays := func(e vfs.Entry) bool { _, goes := slices.BinarySearch(sorted, e.Name); return isData(e) && !goes }
		if err == nil && !slices.ContainsFunc(entries, stays) {
			err = tx.check(ctx, dir, entries, false)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := tx.Discard(ctx, vfs.Join(dir, name)); err != nil {
			return err
		}
	}
	return tx.Commit(ctx, catalog.Change{})
}
