package ops

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"hq/ops/spill"
	"hq/vector"
	"hq/vector/types"
)

// A Buffer is a sink that keeps its rows, in order, for any number of readers.
type Buffer struct {
	env     *Env
	columns []*types.Type

	mu    sync.Mutex
	pages []morselPage
}

type morselPage struct {
	spill.Page
	morsel int
}

// NewBuffer returns an empty buffer.
func NewBuffer(env *Env, columns []*types.Type) *Buffer { return &Buffer{env: env, columns: columns} }

// Order implements Sink. A buffer restores the order by itself.
func (b *Buffer) Order() Order { return AnyOrder }

// NewLocal implements Sink.
func (b *Buffer) NewLocal(context.Context) (LocalSink, error) {
	return &localBuffer{shared: b, cursor: b.env.Store.NewCursor(b.columns)}, nil
}

type localBuffer struct {
	shared *Buffer
	cursor *spill.Cursor
	pages  []morselPage
}

func (l *localBuffer) Push(morsel int, b *vector.Batch) error {
	page, err := l.cursor.Put(b)
	l.pages = append(l.pages, morselPage{page, morsel})
	return err
}

func (l *localBuffer) Flush() error {
	l.shared.mu.Lock()
	defer l.shared.mu.Unlock()
	l.shared.pages = append(l.shared.pages, l.pages...)
	slices.SortStableFunc(l.shared.pages, func(a, b morselPage) int { return cmp.Compare(a.morsel, b.morsel) })
	return nil
}

// Rows returns a new source of the rows, once the sink is flushed.
func (b *Buffer) Rows() Source {
	morsels := slices.Collect(slices.Chunk(b.pages, morselBatches))
	return Morsels(len(morsels), func() ReadMorsel {
		cursor := b.env.Store.NewCursor(b.columns)
		return func(morsel int, push Push) error {
			for _, page := range morsels[morsel] {
				batch, err := cursor.Get(page.Page)
				if err == nil {
					err = push(batch)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
	})
}
