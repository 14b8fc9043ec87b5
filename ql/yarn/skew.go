package yarn

import (
	"context"
	"math"
	"slices"

	"hq/inputformat"
	"hq/ops"
	"hq/ql/analyze/algebra"
	"hq/ql/plan"
	"hq/vector"
	"hq/vector/expr"
)

// hotKeys are keys of a join that have too many rows for one reducer. Each has a run of reducers, from
// its usual one on. A task of the input with the many rows sends them to one of the run, and the
// tasks of the other inputs send theirs to all.
type hotKeys struct {
	Tag  int
	Ways map[uint64]int // the length of the run, by hash
	Bits []uint64       // a bit for the low end of each hash, which spares most rows the map
}

const hotWords = 1024

func (h *hotKeys) add(hash uint64, ways int) {
	if h.Ways == nil {
		h.Ways, h.Bits = map[uint64]int{}, make([]uint64, hotWords)
	}
	h.Ways[hash] = ways
	h.Bits[hash>>6%hotWords] |= 1 << (hash & 63)
}

func (h *hotKeys) ways(hash uint64) int {
	if h.Bits == nil || h.Bits[hash>>6%hotWords]>>(hash&63)&1 == 0 {
		return 1
	}
	return max(1, h.Ways[hash])
}

// The client runs a mapper on the first rows of a few splits.
const sampledSplits, sampledRows = 8, 8192

// A part is the work of one map task.
type part struct {
	leaf  *plan.Node
	split inputformat.Split
}

// findHot samples a mapper's parts, and returns its hot keys and the share of its rows that they have.
// It reports no error: the job will.
func (e *Env) findHot(ctx context.Context, m *mapper, parts []part, stored map[int][]inputformat.Piece, reducers int) (hot hotKeys, share float64) {
	transforms := func(n *plan.Node) bool { _, ok := n.Op.(*plan.Transform); return ok }
	if reducers < 2 || len(parts) < 2 || slices.ContainsFunc(nodesOf(m.root), transforms) {
		return hot, 0
	}
	send := m.root.Op.(*plan.Send)
	var hashes []uint64
	h := newHasher(expr.Types(send.Keys))
	sink := ops.Stream(func(b *vector.Batch) error {
		hashes = append(hashes, h.hash(b.Cols, b.N)...)
		return nil
	})
	// Column IDs of the sample's own need only differ from each other.
	keys := algebra.Fresh(&plan.Plan{LastID: math.MaxInt32 / 2}, send.Keys)
	quiet := *e
	quiet.Scan.Warn, quiet.Scan.Perf, quiet.Scan.Meter = func(string) {}, nil, nil
	for i, n := 0, min(sampledSplits, len(parts)); i < n; i++ {
		part := parts[i*len(parts)/n]
		root, files := forSplit(m.root, part.leaf, part.split, stored)
		sample := algebra.Node(&plan.Limit{Count: sampledRows}, keys, algebra.Node(&plan.Project{Exprs: send.Keys}, keys, root.In[0]))
		_ = quiet.runHere(ctx, sample, files, sink)
	}
	hot.Tag = send.Tag
	slices.Sort(hashes)
	for rest := hashes; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count] == rest[0] {
			count++
		}
		// A key is cut into pieces of about half a reducer's fair load. One sight of it proves nothing.
		part := float64(count-1) / float64(len(hashes))
		if ways := min(reducers, int(2*part*float64(reducers))); ways > 1 {
			hot.add(rest[0], ways)
			share += part
		}
		rest = rest[count:]
	}
	return hot, share
}

// hasHotKey reports whether a mapper that reads only tables will have a key spread.
func (p *planner) hasHotKey(m *mapper) bool {
	parts := p.partsOf(m, nil)
	hot, _ := p.findHot(p.ctx, m, parts, nil, reducersFor(p.settings(), bytesOf(parts)))
	return hot.Ways != nil
}

// partsOf returns the work of a mapper's tasks. stored has the splits of earlier stages.
func (s *schedule) partsOf(m *mapper, stored map[int][]inputformat.Split) (parts []part) {
	for _, leaf := range m.leaves {
		splits := []inputformat.Split{nil}
		switch op := leaf.Op.(type) {
		case *plan.Scan:
			splits = s.splits[op]
		case *plan.Receive:
			splits = stored[op.Stage]
		}
		for _, split := range splits {
			parts = append(parts, part{leaf, split})
		}
	}
	return parts
}

func bytesOf(parts []part) (bytes int64) {
	for _, part := range parts {
		bytes += sizeOf(part.split)
	}
	return bytes
}
