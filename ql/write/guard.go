package write

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/catalog"
)

// ErrProtected is the cause of a delete that the guard refused.
var ErrProtected = errors.New("hq will not delete it")

// A guard decides whether a directory may be emptied or removed. A path with an unset variable, such
// as '/data/${d}', names a parent of what was meant; the guard refuses the parents that matter.
// It compares locations with their links resolved.
type guard struct {
	fsys    vfs.FS
	state   string
	holds   map[string]string // a directory that is or holds something precious, and what
	claimed map[string]string // a directory that is another table's, and whose
	own     string            // the directory of the owner, if there is one
}

// newGuard returns the guard for deletes on the file system of sample, on behalf of owner, which may be nil.
func newGuard(ctx context.Context, env *Env, owner *catalog.Table, sample string, extent survey) (*guard, error) {
	g := &guard{fsys: env.Warehouse.FS, holds: map[string]string{}, claimed: map[string]string{}}
	claims, err := env.claims(ctx, extent, owner)
	if err != nil {
		return nil, err
	}
	scheme, authority, _ := vfs.Split(sample)
	var failure error
	resolve := func(loc string) string {
		if other, host, _ := vfs.Split(loc); other != scheme || env.Warehouse.Metastore != nil && host != authority {
			// A mount table or another spelling may lead to the same files. Resolving those takes no call.
			if other != "file" && scheme != "file" {
				if resolved, err := g.fsys.Resolve(ctx, loc); err == nil {
					return resolved
				}
			}
			return loc
		}
		resolved, err := g.fsys.Resolve(ctx, loc)
		if err == nil {
			return resolved
		}
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, vfs.ErrNotDir) {
			failure = err
		}
		return loc
	}
	g.state = resolve(env.Warehouse.state)
	if owner != nil {
		g.own = resolve(owner.Location)
	}
	if env.Warehouse.Location != "" {
		g.protect(resolve(env.Warehouse.Location), "the warehouse")
	}
	g.protect(g.state, "the catalog")
	if home, err := os.UserHomeDir(); err == nil {
		g.protect(resolve(vfs.FromPath(home)), "the home directory")
	}
	if here, err := os.Getwd(); err == nil && owner == nil {
		g.protect(resolve(vfs.FromPath(here)), "the working directory")
	}
	for _, claim := range claims {
		loc, table := resolve(claim.Location), "table "+claim.Database+"."+claim.Table
		switch {
		case claim.Table == "":
			g.protect(loc, "the directory of database "+claim.Database)
		case owner == nil || claim.Database != owner.Database || claim.Table != owner.Name:
			g.claimed[loc] = table
			g.protect(vfs.Dir(loc), table)
		default:
			g.protect(vfs.Dir(loc), table)
		}
	}
	if failure != nil {
		return nil, failure
	}
	return g, nil
}

func (g *guard) protect(loc, what string) {
	for ; g.holds[loc] == ""; loc = vfs.Dir(loc) {
		g.holds[loc] = what
	}
}

// check refuses to delete entries from dir, or with whole the directory itself.
func (g *guard) check(ctx context.Context, dir string, entries []vfs.Entry, whole bool) error {
	resolved, err := g.fsys.Resolve(ctx, dir)
	if err != nil {
		return err
	}
	parent := vfs.Path(vfs.Dir(resolved))
	var why string
	switch {
	case vfs.Path(resolved) == "/":
		why = "is a root directory"
	case g.holds[resolved] != "":
		why = "is or holds " + g.holds[resolved]
	case vfs.Contains(g.state, resolved):
		why = "belongs to the catalog"
	case parent == "/home" || parent == "/Users" || parent == "/user":
		why = "is a home directory"
	case parent == "/" && slices.ContainsFunc(entries, func(e vfs.Entry) bool { return e.Dir }):
		why = "is a top-level directory with directories in it"
	case whole && g.claimed[resolved] != "":
		why = "is also the directory of " + g.claimed[resolved]
	case whole && g.lender(resolved) != "":
		why = "lies in the directory of " + g.lender(resolved)
	default:
		return nil
	}
	return refusal(dir, why)
}

// lender returns the other table within whose directory the owner has a partition, or "".
func (g *guard) lender(dir string) string {
	if g.own == "" || vfs.Contains(g.own, dir) {
		return ""
	}
	for g.claimed[dir] == "" && vfs.Dir(dir) != dir {
		dir = vfs.Dir(dir)
	}
	return g.claimed[dir]
}

func refusal(dir, why string) error {
	return &fault.Error{Kind: fault.Semantic, Err: fmt.Errorf("%s %s; %w", dir, why, ErrProtected)}
}
