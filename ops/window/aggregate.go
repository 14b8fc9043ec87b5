package window

import (
	"slices"

	"hq/ops/hashtable"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

const (
	// fanOut is how many rows make a block, and how many blocks make one of the next level.
	fanOut = 32
	// framesAtOnce bounds the groups that an accumulator holds.
	framesAtOnce = 1024
)

// aggregate computes an aggregate over each row's frame, once for neighbours that share theirs.
func aggregate(bound *udf.Call, call Call, w *udf.WindowRows, outside beyond, out *vector.Vector) error {
	frames := make([]vector.Span, 0, w.N)
	frameOf := make([]uint32, w.N)
	for i, frame := range w.Frame {
		if i == 0 || frame != w.Frame[i-1] {
			frames = append(frames, frame)
		}
		frameOf[i] = uint32(len(frames) - 1)
	}
	a := &aggregator{bound: bound, distinct: call.Distinct, outside: outside, args: &vector.Batch{Cols: w.Args, N: w.N}}
	a.results, a.final = vector.New(out.Type), vector.New(out.Type)
	a.gathered, a.states = vector.NewBatch(a.args.Types()), vector.New(bound.StateType)
	compute := a.separately
	if call.Frame.Start.Unbounded {
		compute = a.cumulatively
	} else if !call.Distinct && slices.ContainsFunc(frames, func(f vector.Span) bool { return f.Len > 2*fanOut }) {
		if err := a.buildLevels(); err != nil {
			return err
		}
	}
	if err := compute(frames); err != nil {
		return err
	}
	out.Gather(a.results, frameOf)
	return nil
}

type aggregator struct {
	bound    *udf.Call
	distinct bool
	outside  beyond
	args     *vector.Batch
	// levels[k] has the partial state of each whole block of fanOut^(k+1) rows, so that a long frame
	// costs the logarithm of its length.
	levels  []*vector.Vector
	results *vector.Vector // by frame

	accumulator   udf.Accumulator
	seen          *hashtable.Table // the groups and arguments that a DISTINCT call has had
	groups, items []uint32         // waiting to be added
	gathered      *vector.Batch
	states, final *vector.Vector
}

func (a *aggregator) restart(groups int) {
	a.accumulator = a.bound.NewAccumulator()
	a.accumulator.Grow(groups)
	if a.distinct {
		a.seen = hashtable.New(append(a.args.Types(), types.BigInt))
	}
}

// add queues items from up to to for a group. At level zero they are rows, and above it blocks.
func (a *aggregator) add(level int, group, from, to uint32) error {
	for ; from < to; from++ {
		a.groups, a.items = append(a.groups, group), append(a.items, from)
		if len(a.items) == vector.BatchRows {
			if err := a.flush(level); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *aggregator) flush(level int) error {
	groups, items := a.groups, a.items
	a.groups, a.items = groups[:0], items[:0]
	if level > 0 && len(items) > 0 {
		a.states.Gather(a.levels[level-1], items)
		return a.accumulator.Merge(groups, a.states)
	}
	if a.distinct {
		groups, items = a.unseen(groups, items)
	}
	if len(items) == 0 {
		return nil
	}
	a.gathered.Gather(a.args, items)
	return a.accumulator.Update(groups, a.gathered.Cols)
}

// unseen keeps the rows whose arguments are new to their group.
func (a *aggregator) unseen(groups, rows []uint32) (_, _ []uint32) {
	if len(rows) == 0 {
		return nil, nil
	}
	a.gathered.Gather(a.args, rows)
	owners, numbers := vector.New(types.BigInt), make([]uint32, len(rows))
	for _, group := range groups {
		owners.AppendInt(int64(group))
	}
	before, n := a.seen.Len(), 0
	a.seen.Insert(append(slices.Clip(a.gathered.Cols), owners), numbers)
	for i, number := range numbers {
		if int(number) == before+n {
			groups[n], rows[n] = groups[i], rows[i]
			n++
		}
	}
	return groups[:n], rows[:n]
}

// finish appends the values of the groups to results.
func (a *aggregator) finish(groups []uint32) error {
	if err := a.outside.mergeInto(a.bound, a.accumulator, a.outside.after, groups); err != nil {
		return err
	}
	a.final.Reset()
	if err := a.accumulator.Final(groups, a.final); err != nil {
		return err
	}
	a.results.AppendRange(a.final, 0, len(groups))
	return nil
}

// cumulatively serves frames that start with their partition. Each partition is a group that grows from
// frame to frame, and all partitions take a step at once.
func (a *aggregator) cumulatively(frames []vector.Span) error {
	var next []uint32 // of each partition, the frame that it has reached
	for f, frame := range frames {
		if f == 0 || frame.Off != frames[f-1].Off {
			next = append(next, uint32(f))
		}
	}
	a.restart(len(next))
	if err := a.outside.mergeInto(a.bound, a.accumulator, a.outside.before, []uint32{0}); err != nil {
		return err
	}
	if runner, ok := a.accumulator.(udf.Runner); ok && len(frames) > len(next) && !a.distinct {
		return a.running(runner, frames)
	}
	active, fed := vector.Sequence(nil, 0, len(next)), make([]uint32, len(next))
	place := make([]uint32, len(frames))
	for len(active) > 0 {
		for i, p := range active {
			frame := frames[next[p]]
			if err := a.add(0, p, frame.Off+fed[p], frame.Off+frame.Len); err != nil {
				return err
			}
			place[next[p]], fed[p] = uint32(a.results.N+i), frame.Len
			next[p]++
		}
		if err := a.flush(0); err != nil {
			return err
		}
		if err := a.finish(active); err != nil {
			return err
		}
		active = slices.DeleteFunc(active, func(p uint32) bool {
			return int(next[p]) == len(frames) || frames[next[p]].Off != frames[next[p]-1].Off
		})
	}
	byStep := a.results
	a.results = vector.New(byStep.Type)
	a.results.Gather(byStep, place)
	return nil
}

// running is cumulatively for an accumulator that can go on from one group's state in the next.
func (a *aggregator) running(runner udf.Runner, frames []vector.Span) error {
	runner.Grow(len(frames))
	runner.Run(frames, a.args.Cols)
	return runner.Final(vector.Sequence(nil, 0, len(frames)), a.results)
}

func (a *aggregator) buildLevels() error {
	for items := uint32(a.args.N); items >= fanOut; items /= fanOut {
		level, blocks := len(a.levels), items/fanOut
		a.restart(int(blocks))
		for block := range blocks {
			if err := a.add(level, block, block*fanOut, (block+1)*fanOut); err != nil {
				return err
			}
		}
		if err := a.flush(level); err != nil {
			return err
		}
		states := vector.New(a.bound.StateType)
		if err := a.accumulator.Partial(vector.Sequence(nil, 0, int(blocks)), states); err != nil {
			return err
		}
		a.levels = append(a.levels, states.Flatten(vector.New(states.Type)))
	}
	return nil
}

// separately makes a group of each frame.
func (a *aggregator) separately(frames []vector.Span) error {
	for some := range slices.Chunk(frames, framesAtOnce) {
		a.restart(len(some))
		if err := a.addSpans(0, some); err != nil {
			return err
		}
		if err := a.finish(vector.Sequence(nil, 0, len(some))); err != nil {
			return err
		}
	}
	return nil
}

// addSpans adds to each group its span of a level's items, from left to right: the items before its
// first whole block, those blocks from the level above, and the items after them.
func (a *aggregator) addSpans(level int, spans []vector.Span) error {
	blocks := make([]vector.Span, len(spans))
	for g, s := range spans {
		end := s.Off + s.Len
		if level < len(a.levels) && s.Len > 2*fanOut {
			first := (s.Off + fanOut - 1) / fanOut
			blocks[g], end = vector.Span{Off: first, Len: end/fanOut - first}, first*fanOut
		}
		if err := a.add(level, uint32(g), s.Off, end); err != nil {
			return err
		}
	}
	if err := a.flush(level); err != nil || level == len(a.levels) {
		return err
	}
	if err := a.addSpans(level+1, blocks); err != nil {
		return err
	}
	for g, s := range spans {
		if blocks[g].Len == 0 {
			continue
		}
		if err := a.add(level, uint32(g), (blocks[g].Off+blocks[g].Len)*fanOut, s.Off+s.Len); err != nil {
			return err
		}
	}
	return a.flush(level)
}
