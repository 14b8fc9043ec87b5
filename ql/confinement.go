package ql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/filesystems"
	"hq/internal/vfs"
	"hq/ql/write"
)

// A Confinement opens sessions for people who may not do all that hq's own user may, as
// docs/security.md describes. It is safe for concurrent use.
type Confinement struct {
	engine *Engine
	roots  []vfs.Allowed
	own    *agent // acts as hq's own user

	mu     sync.Mutex
	agents map[string]*agent // with doAs, by the user that they act for; else nil
}

// An agent is the connections through which sessions reach files and the catalog under one name.
type agent struct {
	settings  *conf.Settings
	fs        *vfs.Router
	warehouse *write.Warehouse
	estimates *inputformat.Estimates // come from the contents of files, which another user may not be allowed to read
	sessions  int
}

// Confine returns the confinement that the engine's settings describe. private names local files that
// sessions must not reach, beside hq's own. It fails if the settings promise what it cannot keep.
func (e *Engine) Confine(ctx context.Context, private ...string) (*Confinement, error) {
	warehouse, err := e.warehouse(e.settings)
	if err != nil {
		return nil, err
	}
	c := &Confinement{engine: e, own: &agent{settings: e.settings, fs: e.fs, warehouse: warehouse, estimates: &e.estimates}}
	if err := c.findRoots(ctx); err != nil {
		return nil, err
	}
	if err := c.checkPrivate(ctx, slices.Concat(private, c.secrets(), programs(e.settings))); err != nil {
		return nil, err
	}
	if conf.DoAs.Get(e.settings) {
		c.agents = map[string]*agent{}
		if err := c.checkDoAs(ctx); err != nil {
			return nil, fault.Errorf(fault.Environment, "%s is true, but %w", conf.DoAs.Name(), err)
		}
	}
	return c, nil
}

func (c *Confinement) findRoots(ctx context.Context) error {
	settings := c.engine.settings
	dirs := []string{cmp.Or(c.own.warehouse.Location, conf.WarehouseDir.Get(settings), "/user/hive/warehouse")}
	if external, _ := settings.Lookup("hive.metastore.warehouse.external.dir"); external != "" && c.own.warehouse.Metastore != nil {
		dirs = append(dirs, strings.TrimSpace(external))
	}
	if vfs.IsLocal(c.own.warehouse.Location) {
		if err := c.own.fs.MkdirAll(ctx, dirs[0]); err != nil {
			return err
		}
	}
	listed := conf.List(conf.Roots.Get(settings))
	for _, dir := range append(dirs, listed...) {
		named, err := vfs.Qualify(dir, conf.DefaultFS.Get(settings))
		if err != nil {
			return err
		}
		resolved, err := c.own.fs.Resolve(ctx, named)
		if err != nil {
			return err
		}
		if vfs.IsLocal(resolved) && slices.Contains(listed, dir) {
			if _, err := c.own.fs.Stat(ctx, named); err != nil {
				return fault.Errorf(fault.Environment, "%s: %w", conf.Roots.Name(), err)
			}
		}
		c.roots = append(c.roots, vfs.Allowed{Named: named, Resolved: resolved})
	}
	return nil
}

// checkDoAs makes sure that nothing which a session reaches would take it for hq's own user.
func (c *Confinement) checkDoAs(ctx context.Context) error {
	settings, catalog := c.engine.settings, c.own.warehouse.Metastore
	setsUser, _ := settings.Lookup("hive.metastore.execute.setugi")
	switch {
	case catalog == nil:
		return errors.New("hq's own catalog has no users; it needs a Metastore")
	case conf.MetastoreSASL.Get(settings):
		return errors.New("a Metastore with Kerberos sees another user only through delegation tokens, which hq does not support")
	case strings.EqualFold(strings.TrimSpace(setsUser), "false"):
		return errors.New("hive.metastore.execute.setugi is false, so the Metastore would act as itself")
	}
	for _, root := range c.roots {
		if scheme, _, _ := vfs.Split(root.Resolved); scheme != "hdfs" {
			return fmt.Errorf("%s is not on HDFS, and would be reached as the server's own user", root.Named)
		}
	}
	probe, err := c.newAgent(catalog.User())
	if err != nil {
		return err
	}
	defer probe.close()
	for _, root := range c.roots {
		if _, err := probe.fs.Stat(ctx, vfs.Root(root.Resolved)); err != nil {
			return fmt.Errorf("HDFS does not let the server act for a user (see hadoop.proxyuser.%s.hosts and .users): %w", catalog.User(), err)
		}
	}
	return nil
}

func (c *Confinement) newAgent(user string) (a *agent, err error) {
	a = &agent{settings: c.engine.settings.Clone(), estimates: new(inputformat.Estimates)}
	if err := a.settings.Set(conf.ProxyUser.Name(), user); err != nil {
		return nil, err
	}
	a.fs = filesystems.New(a.settings.Properties(), c.engine.login)
	a.warehouse, err = c.engine.openWarehouse(a.settings)
	return a, err
}

func (a *agent) close() {
	_ = errors.Join(a.fs.Close(), a.warehouse.Close()) // nothing is unsent
}

// NewSession returns a confined session. Unless mayWrite is set, it can change neither files nor the catalog.
func (c *Confinement) NewSession(user string, mayWrite bool) (*Session, error) {
	if strings.TrimSpace(user) == "" {
		return nil, fault.Errorf(fault.Semantic, "a confined session needs a user")
	}
	a, err := c.acquire(user)
	if err != nil {
		return nil, err
	}
	s := c.engine.NewSession()
	s.guest = &guest{user: user, mayWrite: mayWrite, files: vfs.Confine(a.fs, c.roots), agent: a, confinement: c}
	s.settings = s.startingSettings()
	return s, nil
}

func (c *Confinement) acquire(user string) (a *agent, err error) {
	if c.agents == nil {
		return c.own, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if a = c.agents[user]; a == nil {
		if a, err = c.newAgent(user); err != nil {
			return nil, err
		}
		c.agents[user] = a
	}
	a.sessions++
	return a, nil
}

// release ends a user's connections with the last of their sessions.
func (c *Confinement) release(g *guest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if g.agent == c.own || g.released {
		return
	}
	g.released = true
	if g.agent.sessions--; g.agent.sessions == 0 {
		delete(c.agents, g.user)
		g.agent.close()
	}
}
