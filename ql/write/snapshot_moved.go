package write

import (
	"context"
	"io/fs"
	"iter"
)

// Moved returns where later commits have taken those of the files that are no longer in their place.
// It is for a reader in another process, which cannot use FS: what that read was the snapshot's if
// Moved gives the same answer before and after.
func (s *Snapshot) Moved(ctx context.Context, files iter.Seq[string]) (map[string]string, error) {
	later, err := s.refresh(ctx)
	if err != nil || later == nil {
		return nil, err
	}
	moved := map[string]string{}
	for loc := range files {
		if len(later.places(loc)) == 0 || moved[loc] != "" {
			continue
		}
		moved[loc], err = follow(later, loc, func(place string) (string, error) {
			entry, err := s.warehouse.following(ctx, loc, place).Stat(ctx, place)
			if err == nil && later.isAdded(loc, entry) {
				err = fs.ErrNotExist
			}
			return place, err
		})
		if err != nil {
			return nil, err
		}
	}
	return moved, nil
}
