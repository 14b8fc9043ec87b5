package ops

import (
	"sync"

	"hq/ops/spill"
	"hq/vector"
	"hq/vector/types"
)

const (
	// partitions is the number of pieces, by hash, in which an operator handles more than it can at once.
	partitions    = 1 << partitionBits
	partitionBits = 6
)

// partitioned is pages in partitions. Each has a label, which means something to the operator.
type partitioned[Label any] struct {
	mu    sync.Mutex
	pages [partitions][]labelledPage[Label]
}

type labelledPage[Label any] struct {
	spill.Page
	label Label
}

// take removes the pages of a partition, once no more are added. Workers may take different ones at once.
func (p *partitioned[Label]) take(partition int) (pages []labelledPage[Label]) {
	pages, p.pages[partition] = p.pages[partition], nil
	return pages
}

// A scatterer is one worker's means to add rows to partitions.
type scatterer[Label any] struct {
	to      *partitioned[Label]
	label   Label
	env     *Env
	columns []*types.Type
	cursor  *spill.Cursor
	members [partitions][]uint32
	waiting [partitions]*vector.Batch
}

func (p *partitioned[Label]) newScatterer(env *Env, columns []*types.Type, label Label) *scatterer[Label] {
	return &scatterer[Label]{to: p, label: label, env: env, columns: columns, cursor: env.Store.NewCursor(columns)}
}

// scatter adds each row of b to the partition that its hash names. Each level takes other bits of the hash.
func (s *scatterer[Label]) scatter(b *vector.Batch, hashes []uint64, level int) error {
	for row, hash := range hashes {
		p := hash >> (level * partitionBits & 63) % partitions
		s.members[p] = append(s.members[p], uint32(row))
	}
	for p, rows := range s.members {
		if len(rows) == 0 {
			continue
		}
		if s.waiting[p] == nil {
			s.waiting[p] = vector.NewBatch(s.columns)
		}
		if s.waiting[p].N+len(rows) > s.env.BatchRows/2 {
			if err := s.store(p); err != nil {
				return err
			}
		}
		s.waiting[p].AppendRows(b, rows)
		s.members[p] = rows[:0]
	}
	return nil
}

func (s *scatterer[Label]) store(p int) error {
	if s.waiting[p] == nil || s.waiting[p].N == 0 {
		return nil
	}
	page, err := s.cursor.Put(s.waiting[p])
	s.waiting[p].Reset()
	s.to.mu.Lock()
	defer s.to.mu.Unlock()
	s.to.pages[p] = append(s.to.pages[p], labelledPage[Label]{page, s.label})
	return err
}

// flush stores the rows that wait for a page to fill.
func (s *scatterer[Label]) flush() error {
	for p := range partitions {
		if err := s.store(p); err != nil {
			return err
		}
	}
	return nil
}
