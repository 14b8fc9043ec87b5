// Package spill keeps batches for later: in memory while the budget allows, and then on disk.
package spill

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"hq/vector"
	"hq/vector/mem"
	"hq/vector/types"
)

// A Store holds the batches of one operator. It is safe for concurrent use.
type Store struct {
	ToDisk bool // the default of its cursors

	dir    string
	budget *mem.Budget

	mu      sync.Mutex
	memory  *mem.Reservation
	held    int64
	file    *os.File // has no name, so that nobody else can open it and no crash leaves it behind
	written atomic.Int64
	spills  atomic.Int64
}

// NewStore returns a store whose file, should it need one, is in dir, or else the temporary directory.
func NewStore(dir string, budget *mem.Budget) *Store {
	return &Store{dir: dir, budget: budget, memory: budget.Reserve()}
}

// Spilled returns how many batches went to disk, and their bytes.
func (s *Store) Spilled() (batches, bytes int64) { return s.spills.Load(), s.written.Load() }

// Close frees the store's disk space and its share of the budget. It may be called again.
func (s *Store) Close() {
	s.memory.Release()
	if s.file != nil {
		_ = s.file.Close() // nothing will read it again
	}
}

// A Page is a stored batch.
type Page struct {
	batch        **vector.Batch // shared by the page's copies, so that Take frees it; or else, in the file:
	offset, size int64
}

// keep reports whether size more bytes may stay in memory.
func (s *Store) keep(size int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.budget.Crowded() || !s.memory.TryResize(s.held+size) {
		return false
	}
	s.held += size
	return true
}

func (s *Store) write(encoded []byte) (Page, error) {
	size := int64(len(encoded))
	s.mu.Lock()
	err := s.open()
	s.mu.Unlock()
	page := Page{offset: s.written.Add(size) - size, size: size}
	if err == nil {
		s.spills.Add(1)
		_, err = s.file.WriteAt(encoded, page.offset)
	}
	if err != nil {
		return page, fmt.Errorf("cannot spill to disk (hq.scratch.dir chooses the directory): %w", err)
	}
	return page, nil
}

func (s *Store) open() (err error) {
	if s.file != nil {
		return nil
	}
	if s.file, err = os.CreateTemp(s.dir, "hq-spill-"); err != nil {
		return err
	}
	return os.Remove(s.file.Name())
}

// A Cursor writes and reads the pages of a store, all of the same columns. It belongs to one worker.
type Cursor struct {
	store  *Store
	batch  *vector.Batch
	buf    []byte
	ToDisk bool // keep no page in memory
}

// NewCursor returns a cursor for batches of the given columns.
func (s *Store) NewCursor(columns []*types.Type) *Cursor {
	return &Cursor{store: s, batch: vector.NewBatch(columns), ToDisk: s.ToDisk}
}

// Put stores a copy of b.
func (c *Cursor) Put(b *vector.Batch) (Page, error) {
	copied := c.batch
	if c.ToDisk || c.store.budget.Crowded() {
		copied.Reset()
		copied.AppendRange(b, 0, b.N)
	} else if copied = b.Clone(); c.store.keep(copied.Size()) {
		return Page{batch: &copied}, nil
	}
	c.buf = copied.Encode(c.buf[:0])
	return c.store.write(c.buf)
}

// Get returns the batch of a page, which is flat, and borrowed until the cursor's next call.
func (c *Cursor) Get(page Page) (*vector.Batch, error) {
	if page.batch != nil {
		return *page.batch, nil
	}
	c.buf = vector.Resized(c.buf, int(page.size))
	if _, err := c.store.file.ReadAt(c.buf, page.offset); err != nil {
		return nil, fmt.Errorf("cannot read back spilled rows: %w", err)
	}
	return c.batch, c.batch.Decode(c.buf)
}

// Take is Get for the last time: the store lets go of the page.
func (c *Cursor) Take(page Page) (*vector.Batch, error) {
	b, err := c.Get(page)
	if page.batch != nil {
		*page.batch = nil
		c.store.mu.Lock()
		defer c.store.mu.Unlock()
		c.store.held -= b.Size()
		c.store.memory.TryResize(c.store.held)
	}
	return b, err
}
