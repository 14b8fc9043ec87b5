package ops

import (
	"context"

	"hq/ops/hashtable"
	"hq/vector"
	"hq/vector/types"
)

// A join whose build side does not fit scatters both sides by the hash of their keys, and joins each
// partition on its own. A partition that still does not fit, as with one hot key or no keys, is taken
// a block at a time, and its probe side read once for each.

// scattered is a sink that keeps the rows of one side in partitions.
type scattered struct {
	partitioned[struct{}]
	join    *Join
	columns []*types.Type
}

type joinPage = labelledPage[struct{}]

func (j *Join) newScattered(side JoinSide) *scattered {
	return &scattered{join: j, columns: j.columns(side)}
}

func (s *scattered) Order() Order { return AnyOrder }

func (s *scattered) NewLocal(context.Context) (LocalSink, error) { return s.newLocal(), nil }

func (s *scattered) newLocal() localScatter {
	return localScatter{s.newScatterer(s.join.env, s.columns, struct{}{}), hashtable.NewHasher(s.join.Keys), len(s.join.Keys)}
}

type localScatter struct {
	*scatterer[struct{}]
	hasher *hashtable.Hasher
	keys   int
}

func (l localScatter) Push(_ int, b *vector.Batch) error {
	return l.scatter(b, l.hasher.Hash(b.Cols[:l.keys], b.N), 0)
}

func (l localScatter) Flush() error { return l.flush() }

// spill scatters what the worker holds, and all that comes to it later.
func (l *localBuild) spill() error {
	j := l.join
	j.mu.Lock()
	if j.spilled == nil {
		j.spilled = j.newScattered(j.Build)
	}
	j.mu.Unlock()
	l.scatter = j.spilled.newLocal()
	defer l.memory.Release()
	for _, chunk := range l.chunks {
		if err := l.scatter.Push(chunk.morsel, chunk.rows); err != nil {
			return err
		}
	}
	l.chunks = nil
	return nil
}

// Spilled reports whether the build side did not fit. ByPartition then takes the place of Prober and Rest.
func (j *Join) Spilled() bool { return j.spilled != nil }

// ByPartition returns the sink for the probe side, and the source of all the join's rows once that is flushed.
func (j *Join) ByPartition() (Sink, Source) {
	probe := j.newScattered(j.Probe)
	return probe, Morsels(partitions, func() ReadMorsel {
		return func(p int, push Push) error { return j.joinPartition(j.spilled.pages[p], probe.pages[p], push) }
	})
}

func (j *Join) joinPartition(build, probe []joinPage, push Push) error {
	env := *j.env
	env.Workers = 1
	matched := make([]vector.Bitmap, len(probe))
	for more := true; more; more = len(build) > 0 {
		block := NewJoin(&env, j.JoinSpec)
		taken, err := block.load(build)
		if build = build[taken:]; err == nil {
			err = block.joinBlock(probe, matched, len(build) > 0, push)
		}
		if block.memory.Release(); err != nil {
			return err
		}
	}
	return nil
}

// load seals the join on as many of the pages as fit, and at least one, and returns how many that is.
func (j *Join) load(pages []joinPage) (taken int, err error) {
	cursor, size := j.env.Store.NewCursor(j.columns(j.Build)), int64(0)
	for fits := true; fits && taken < len(pages); taken++ {
		b, err := cursor.Get(pages[taken].Page)
		if err != nil {
			return 0, err
		}
		j.chunks = append(j.chunks, buildChunk{rows: b.Clone()})
		size += footprint(j.chunks[taken].rows)
		fits = size < vector.MaxBytes && j.env.mayHold(j.memory, size)
	}
	return taken, j.Seal()
}

// joinBlock joins the pages of the probe side, of which matched has the rows that matched in earlier blocks.
func (j *Join) joinBlock(probe []joinPage, matched []vector.Bitmap, partial bool, push Push) error {
	p, err := j.newProber(push)
	if err != nil {
		return err
	}
	p.partial = partial
	cursor := j.env.Store.NewCursor(j.columns(j.Probe))
	for i, page := range probe {
		b, err := cursor.Get(page.Page)
		if err != nil {
			return err
		}
		if matched[i] == nil {
			matched[i].Clear(b.N)
		}
		p.probeMatched = matched[i]
		if err := p.push(b); err != nil {
			return err
		}
	}
	morsels, read := j.rest()
	readMorsel := read()
	for morsel := range morsels {
		if err := readMorsel(morsel, push); err != nil {
			return err
		}
	}
	return nil
}
