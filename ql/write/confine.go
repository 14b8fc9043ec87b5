package write

import (
	"context"

	"hq/internal/vfs"
)

// Confined returns the same warehouse for a client of the server. Whatever a statement or the catalog
// names is reached through files. Only the journal, locks and trash are reached through whole.
func (w *Warehouse) Confined(files *vfs.Confined, whole vfs.FS) *Warehouse {
	view := w.On(files)
	view.whole = whole
	return view
}

// State returns the location of the directory of hq's own files, which may hold the catalog.
func (w *Warehouse) State() string { return w.state }

// own returns the file system for the locations that hq itself chooses: its state, and a trash.
func (w *Warehouse) own() vfs.FS {
	if w.whole != nil {
		return w.whole
	}
	return w.FS
}

// Admit lets the session reach a scratch directory that hq has named for it.
func (w *Warehouse) Admit(ctx context.Context, dir string) error {
	if files, ok := w.FS.(*vfs.Confined); ok {
		return files.Admit(ctx, dir)
	}
	return nil
}

// checkAllowed refuses a location before a catalog hears of it: a Metastore makes the directories
// that it is told of, and other programs read them.
func (w *Warehouse) checkAllowed(loc string) (err error) {
	if files, ok := w.FS.(*vfs.Confined); ok {
		_, err = files.Resolve(context.Background(), loc) // it waits for no network
	}
	return err
}

// following returns the file system for a place to which a commit has taken loc. A confined session
// that may reach loc may follow it into a trash, though not along a link from there.
func (w *Warehouse) following(ctx context.Context, loc, place string) vfs.FS {
	if w.whole == nil || w.checkAllowed(loc) != nil || w.checkAllowed(place) == nil {
		return w.FS
	}
	parent, err := w.whole.Resolve(ctx, vfs.Dir(place))
	if err != nil {
		return w.FS
	}
	return vfs.Confine(w.whole, []vfs.Allowed{{Named: vfs.Dir(place), Resolved: parent}})
}
