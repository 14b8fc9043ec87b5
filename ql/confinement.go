package ql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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
	sessions  int
}

// Confine returns the confinement that the engine's settings describe. private names local files that
// sessions must not reach, beside hq's own. It fails if the settings promise what it cannot keep.
func (e *Engine) Confine(ctx context.Context, private ...string) (*Confinement, error) {
	warehouse, err := e.warehouse(e.settings)
	if err != nil {
		return nil, err
	}
	c := &Confinement{engine: e, own: &agent{settings: e.settings, fs: e.fs, warehouse: warehouse}}
	if err := c.findRoots(ctx); err != nil {
		return nil, err
	}
	if err := c.checkPrivate(ctx, append(c.ownFiles(), private...)); err != nil {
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
	for _, dir := range append(dirs, conf.List(conf.Roots.Get(settings))...) {
		named, err := vfs.Qualify(dir, conf.DefaultFS.Get(settings))
		if err != nil {
			return err
		}
		resolved, err := c.own.fs.Resolve(ctx, named)
		if err != nil {
			return err
		}
		c.roots = append(c.roots, vfs.Allowed{Named: named, Resolved: resolved})
	}
	return nil
}

// ownFiles returns the paths of what steers hq, of its credentials, and of what it keeps for all sessions.
func (c *Confinement) ownFiles() []string {
	settings := c.engine.settings
	program, _ := os.Executable()
	log, _ := logDir(settings)
	paths := []string{
		"/proc", "/dev", program, filepath.Join(log, "hive.log"), vfs.ScratchRoot(conf.ScratchDir.Get(settings)),
		conf.Keytab.Get(settings), fmt.Sprint("/tmp/krb5cc_", os.Getuid()), "/etc/krb5.conf",
	}
	if home, err := os.UserHomeDir(); err == nil {
		paths = append(paths, filepath.Join(home, ".aws"))
	}
	for _, name := range []string{"KRB5_CLIENT_KTNAME", "KRB5CCNAME", "KRB5_CONFIG", "HADOOP_TOKEN_FILE_LOCATION",
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"} {
		paths = append(paths, filepath.SplitList(strings.TrimPrefix(os.Getenv(name), "FILE:"))...)
	}
	if state := c.own.warehouse.State(); vfs.Base(state) != vfs.StateName { // which no session reaches anywhere
		paths = append(paths, vfs.Path(state))
	}
	for _, dir := range settings.Site().Dirs {
		paths = append(paths, filepath.Join(dir, "hive-site.xml")) // one that a client made would be read at the next start
	}
	return slices.Concat(paths, settings.Site().Files)
}

// checkPrivate refuses roots that overlap what is private. Hiding a part of a root would not do: a
// link within the root could be turned to it between the check and the use.
func (c *Confinement) checkPrivate(ctx context.Context, paths []string) error {
	for _, path := range paths {
		named, err := vfs.Qualify(path, vfs.LocalFS)
		if err != nil {
			continue // not set
		}
		resolved, _ := c.own.fs.Resolve(ctx, named) // what hq cannot reach, its clients cannot
		for _, root := range c.roots {
			if vfs.Contains(root.Named, named) || vfs.Contains(root.Resolved, resolved) || path == "/proc" && vfs.Contains(named, root.Resolved) {
				return fault.Errorf(fault.Environment, "clients of the server may reach %s, and so %s, which must stay private. Move one of them, or change %s",
					root.Named, path, conf.Roots.Name())
			}
		}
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
	a = &agent{settings: c.engine.settings.Clone()}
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
