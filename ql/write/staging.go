package write

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"hq/internal/vfs"
	"hq/ops"
)

// A lease marks a writer as alive: it is a lock in the warehouse's directory of writes. Beside it
// lies a note for each staging directory, so that the writer that finds the lock free can clean up.
// It is not safe for concurrent use.
type lease struct {
	env      *Env
	id       string
	lock     *lock // nil until the first staging directory
	stagings []*staging
	byPlace  map[stagingPlace]*staging
	// abandoned says that what the lease staged is now any sweep's to clean up.
	abandoned bool
}

type stagingPlace struct {
	subject subject
	parent  string
}

// A staging is a hidden directory inside the one that a commit changes, and so on the same device.
// New files wait in its "new", and replaced ones in its "old". As JSON it is the note.
type staging struct {
	Subject subject
	Dir     string
	Trash   string // where "old" goes, or "" to delete it
	Made    bool   // the parent of Dir was made for it

	files  int    // names given out in "new"
	prefix string // of those names
}

// stagingPrefix starts as Hive's own does, which every tool that knows Hive ignores.
const stagingPrefix = ".hive-staging_hq_"

func (s *staging) parent() string { return vfs.Dir(s.Dir) }
func (s *staging) newDir() string { return vfs.Join(s.Dir, "new") }
func (s *staging) oldDir() string { return vfs.Join(s.Dir, "old") }

// nextFile returns an unused location in "new".
func (s *staging) nextFile() string {
	s.files++
	return vfs.Join(s.newDir(), s.prefix+strconv.Itoa(s.files))
}

// idTime is the layout of the time that starts a lease's ID, and so the name of what it puts in a trash.
const idTime = "20060102T150405"

func (l *lease) acquire(ctx context.Context) (err error) {
	if l.abandoned {
		return errors.New("an earlier commit of the statement is left for the next write to clean up; run the statement again")
	}
	for l.lock == nil {
		l.id = time.Now().UTC().Format(idTime) + "-" + rand.Text()[:10]
		// ErrLocked means that a sweep saw the new file before it was locked.
		if l.lock, err = tryLock(ctx, l.env.Warehouse.own(), l.location("")); err != nil && !errors.Is(err, vfs.ErrLocked) {
			return err
		}
	}
	return nil
}

// location returns that of the lease's lock, or with a suffix of a file that belongs to it.
func (l *lease) location(suffix string) string {
	return vfs.Join(l.env.Warehouse.leasesDir(), l.id+suffix)
}

func (l *lease) note(i int) string { return l.location("." + strconv.Itoa(i)) }

func (l *lease) notes() []string {
	notes := make([]string, len(l.stagings))
	for i := range notes {
		notes[i] = l.note(i)
	}
	return notes
}

// stage returns the subject's staging directory in parent, and makes it on first use.
func (l *lease) stage(ctx context.Context, s subject, parent string, purge bool) (*staging, error) {
	if known := l.byPlace[stagingPlace{s, parent}]; known != nil {
		return known, nil
	}
	if err := l.acquire(ctx); err != nil {
		return nil, err
	}
	fsys, name := l.env.Warehouse.FS, l.id+"-"+strconv.Itoa(len(l.stagings))
	exists, err := vfs.Exists(ctx, fsys, parent)
	if err != nil {
		return nil, err
	}
	made := &staging{Subject: s, Dir: vfs.Join(parent, stagingPrefix+name), Made: !exists}
	if !purge {
		if made.Trash, err = l.env.trashFor(ctx, parent, name); err != nil {
			return nil, err
		}
	}
	note, err := json.Marshal(made)
	if err != nil {
		return nil, err
	}
	if l.byPlace == nil {
		l.byPlace = map[stagingPlace]*staging{}
	}
	l.stagings, l.byPlace[stagingPlace{s, parent}] = append(l.stagings, made), made
	if err := vfs.WriteFile(ctx, l.env.Warehouse.own(), l.note(len(l.stagings)-1), note); err != nil {
		return nil, err
	}
	return made, fsys.MkdirAll(ctx, made.newDir())
}

// release cleans up after the lease's commits, which have all taken effect or been undone, and
// ends it. If that fails, it leaves the rest to a later sweep.
func (l *lease) release(ctx context.Context) error {
	if l.lock == nil {
		return nil
	}
	fsys := l.env.Warehouse.own()
	for _, s := range l.stagings {
		if err := l.env.dispose(ctx, s); err != nil {
			l.abandon()
			return err
		}
	}
	for _, loc := range append(l.notes(), l.location(recordSuffix)) {
		_ = fsys.Remove(ctx, loc) // one that stays is swept
	}
	l.lock.release(ctx)
	l.lock = nil
	return nil
}

// abandon ends the lease as the death of its process would.
func (l *lease) abandon() {
	l.abandoned = true
	if l.lock != nil {
		l.lock.abandon()
		l.lock = nil
	}
}

// recordSuffix names a record that is not yet in the journal.
const recordSuffix = ".record"

// dispose moves what a commit replaced to the trash, and deletes the staging directory.
func (e *Env) dispose(ctx context.Context, s *staging) error {
	fsys := e.Warehouse.FS
	replaced, err := vfs.Exists(ctx, fsys, s.oldDir())
	if err != nil && !errors.Is(err, vfs.ErrNotDir) {
		return err
	}
	if replaced {
		if err := e.discard(ctx, s); err != nil {
			return err
		}
	}
	if err := fsys.RemoveAll(ctx, s.Dir); err != nil && !errors.Is(err, vfs.ErrNotDir) {
		return err
	}
	if s.Made {
		_ = fsys.Remove(ctx, s.parent()) // it stays if it holds anything
	}
	return nil
}

// callsInFlight is how many small calls to a file system run at once. On HDFS each is a round trip.
const callsInFlight = 8

func inParallel[T any](items []T, call func(T) error) error {
	return ops.Parallel(min(callsInFlight, 1+len(items)/16), len(items), func(i int) error { return call(items[i]) })
}
