package metastore

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/ql/catalog"
)

// Locks are those of Hive's DbTxnManager that one statement holds, each on a whole table. A nil
// Locks takes none. It is not safe for concurrent use.
type Locks struct {
	client   *Client
	settings *conf.Settings
	user     string
	warn     func(string)
	held     []*lock
}

type lock struct {
	id        int64
	tables    map[string]bool // by full name; true if exclusive
	exclusive bool            // for any of them
	stop      context.CancelFunc
}

// Locks returns an empty set of locks, or nil if the settings turn Hive's locking off.
func (c *Client) Locks(settings *conf.Settings, user string, warn func(string)) *Locks {
	if c == nil || !conf.Concurrency.Get(settings) {
		return nil
	}
	return &Locks{client: c, settings: settings, user: user, warn: warn}
}

// KeepsLocks reports whether Hive has its locks in the Metastore, and not in ZooKeeper.
func KeepsLocks(settings *conf.Settings) bool {
	return strings.HasSuffix(conf.TxnManager.Get(settings), ".DbTxnManager")
}

// Read locks the tables that a query reads, all at once. Those that the statement will also write
// are locked exclusively, so that nothing comes between its reading and its commit.
func (l *Locks) Read(ctx context.Context, read, written []*catalog.Table) error {
	if l == nil || !KeepsLocks(l.settings) {
		return nil
	}
	wanted := map[string]bool{}
	for _, t := range read {
		if t.InMetastore && l.find(t, false) == nil {
			wanted[t.FullName()] = slices.ContainsFunc(written, func(other *catalog.Table) bool { return other != nil && other.ID == t.ID })
		}
	}
	return l.acquire(ctx, wanted)
}

// Write locks a table exclusively. The statement must have done its reading: Write first gives up
// the shared locks, which another writer may be waiting for while it holds this table's.
func (l *Locks) Write(ctx context.Context, t *catalog.Table) error {
	if l == nil || t == nil || !t.InMetastore {
		return nil
	}
	if !KeepsLocks(l.settings) {
		l.warn("hq cannot take Hive's locks in ZooKeeper; no Hive job may use " + t.FullName() + " meanwhile")
		return nil
	}
	if held := l.find(t, true); held != nil {
		if err := l.heartbeat(ctx, held.id); err != nil {
			return fault.Errorf(fault.Environment, "Hive's lock on %s was lost, so nothing was written: %w", t.FullName(), err)
		}
		return nil
	}
	l.release(ctx, func(held *lock) bool {
		_, onTable := held.tables[t.FullName()]
		return onTable || !held.exclusive
	})
	return l.acquire(ctx, map[string]bool{t.FullName(): true})
}

// Release gives up every lock.
func (l *Locks) Release(ctx context.Context) {
	if l != nil {
		l.release(ctx, func(*lock) bool { return true })
	}
}

func (l *Locks) find(t *catalog.Table, exclusive bool) *lock {
	for _, held := range l.held {
		if isExclusive, ok := held.tables[t.FullName()]; ok && (isExclusive || !exclusive) {
			return held
		}
	}
	return nil
}

func (l *Locks) release(ctx context.Context, which func(*lock) bool) {
	l.held = slices.DeleteFunc(l.held, func(held *lock) bool {
		if !which(held) {
			return false
		}
		held.stop()
		err := l.client.do(context.WithoutCancel(ctx), func(cn *conn) error {
			if err := cn.rpc.Unlock(cn.ctx, &hms.UnlockRequest{Lockid: held.id}); !is[*hms.NoSuchLockException](err) {
				return err
			}
			return nil
		})
		if err != nil {
			l.warn("a lock stays until " + conf.TxnTimeout.Name() + " has passed: " + err.Error())
		}
		return true
	})
}

func (l *Locks) acquire(ctx context.Context, tables map[string]bool) error {
	if len(tables) == 0 {
		return nil
	}
	host, _ := os.Hostname()
	request, held := &hms.LockRequest{User: l.user, Hostname: cmp.Or(host, "unknown"), AgentInfo: "hq"}, &lock{tables: tables}
	var names []string
	for name, exclusive := range tables {
		database, table, _ := strings.Cut(name, ".")
		part := &hms.LockComponent{Type: hms.LockType_SHARED_READ, Level: hms.LockLevel_TABLE, Dbname: database, Tablename: &table, OperationType: hms.DataOperationType_SELECT}
		if exclusive {
			part.Type, part.OperationType, held.exclusive = hms.LockType_EXCLUSIVE, hms.DataOperationType_NO_TXN, true
		}
		request.Component, names = append(request.Component, part), append(names, name)
	}
	sent := false
	// A request whose reply is lost, or not waited for, leaves a lock behind; a second would wait for it.
	reply, err := ask(context.WithoutCancel(ctx), l.client, func(cn *conn) (*hms.LockResponse, error) {
		if sent {
			return nil, fault.Errorf(fault.Environment, "lost the connection to the Metastore while asking for a lock")
		}
		if _, err := cn.rpc.GetVersion(cn.ctx); err != nil { // an idle connection may be dead
			return nil, err
		}
		sent = true
		return cn.rpc.Lock(cn.ctx, request)
	})
	if err != nil {
		return err
	}
	held.id, l.held = reply.Lockid, append(l.held, held)
	held.stop = keepAlive(ctx, l.settings, func(ctx context.Context) error { return l.heartbeat(ctx, held.id) })
	slices.Sort(names)
	if err = l.await(ctx, reply, strings.Join(names, ", ")); err != nil {
		l.release(ctx, func(other *lock) bool { return other == held })
	}
	return err
}

func (l *Locks) await(ctx context.Context, reply *hms.LockResponse, names string) (err error) {
	const patience = 5 * time.Second
	id, start, warned := reply.Lockid, time.Now(), false
	for pause := 20 * time.Millisecond; reply.State != hms.LockState_ACQUIRED; pause = min(2*pause, 2*time.Second) {
		if limit := conf.LockWait.Get(l.settings); reply.State != hms.LockState_WAITING || time.Since(start) >= limit {
			return fault.Errorf(fault.Environment, "another statement holds Hive's lock on %s, and %s is %v; SHOW LOCKS in Hive says which", names, conf.LockWait.Name(), limit)
		}
		if !warned && time.Since(start) > patience {
			warned = true
			l.warn("waiting for Hive's lock on " + names)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		reply, err = ask(ctx, l.client, func(cn *conn) (*hms.LockResponse, error) {
			return cn.rpc.CheckLock(cn.ctx, &hms.CheckLockRequest{Lockid: id})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keepAlive calls beat until stop is called, often enough for the Metastore to keep a lock or a transaction.
// A beat that fails is left for their next use to find out.
func keepAlive(ctx context.Context, settings *conf.Settings, beat func(context.Context) error) (stop context.CancelFunc) {
	ctx, stop = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for tick := time.Tick(max(100*time.Millisecond, conf.TxnTimeout.Get(settings)/4)); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				_ = beat(ctx)
			}
		}
	}()
	return stop
}

func (l *Locks) heartbeat(ctx context.Context, id int64) error {
	return l.client.do(ctx, func(cn *conn) error { return cn.rpc.Heartbeat(cn.ctx, &hms.HeartbeatRequest{Lockid: &id}) })
}
