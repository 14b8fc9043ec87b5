package ops

import (
	"hq/internal/fault"
	"hq/ops/eval"
	"hq/ops/hashtable"
	"hq/vector"
	"hq/vector/expr"
)

// Prober returns the operator for the probe side of a sealed join.
func (j *Join) Prober() Operator { return probeSide{j} }

type probeSide struct{ join *Join }

func (side probeSide) Start(next Push) (Push, error) {
	p, err := side.join.newProber(next)
	return func(b *vector.Batch) error {
		p.probeMatched.Clear(b.N)
		return p.push(b)
	}, err
}

func (j *Join) newProber(next Push) (_ *prober, err error) {
	p := &prober{Join: j, next: next, keys: j.index.NewProber(), out: j.newPairs(j.Output)}
	if j.Cond != nil {
		columns := expr.Columns(j.Cond)
		p.tested = j.newPairs(columns)
		if p.cond, err = eval.NewFilter(j.env.Call, columns, j.Cond); err != nil {
			return nil, err
		}
	}
	if j.search != nil {
		p.finder = j.search.newFinder()
	}
	if j.Build.Alone != NoRows {
		p.buildMatched.Clear(j.rows.N)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.matched = append(j.matched, &p.buildMatched)
	}
	return p, nil
}

// A prober is one worker's probe side.
type prober struct {
	*Join
	next        Push
	keys        *hashtable.Prober
	finder      finder // or nil
	cond        *eval.Filter
	tested, out *pairs
	partial     bool // more of the build side is to come, so no row can be called alone yet

	batch                      *vector.Batch
	first                      []uint32 // for each row of the batch, the first build row of its key
	candidates, padded         rowPairs
	settled                    int // the rows of the batch before this have been yielded, with a partner or NULLs
	probeMatched, buildMatched vector.Bitmap
	keep                       vector.Bitmap
	listed                     []uint32
}

type rowPairs struct{ probe, build []uint32 }

func (r *rowPairs) add(probe, build uint32) {
	r.probe, r.build = append(r.probe, probe), append(r.build, build)
}

func (r *rowPairs) truncate(n int) { r.probe, r.build = r.probe[:n], r.build[:n] }

// push joins a batch. Its rows that have matched before are in probeMatched.
func (p *prober) push(b *vector.Batch) error {
	p.batch, p.settled, p.first = b, 0, vector.Resized(p.first, b.N)
	p.keys.First(b.Cols[:len(p.Keys)], p.first)
	var err error
	switch {
	case p.finder != nil:
		err = p.pairWithFound()
	case p.index.Next == nil || !p.Pairs && p.Cond == nil && p.Build.Alone == NoRows:
		p.pairWithFirst()
	default:
		err = p.pairWithAll()
	}
	if err != nil {
		return err
	}
	if err := p.flush(b.N); err != nil || p.Pairs || p.partial {
		return err
	}
	if p.listed = aloneRows(p.Probe.Alone, p.probeMatched, b.N, p.listed); len(p.listed) == 0 {
		return nil
	}
	return p.next(p.out.marked(p.out.gather(b, p.listed, nil), p.probeMatched, p.listed))
}

func (p *prober) pairWithFirst() {
	probe, build := vector.Resized(p.candidates.probe, len(p.first)), vector.Resized(p.candidates.build, len(p.first))
	n := 0
	for i, row := range p.first {
		probe[n], build[n] = uint32(i), row
		if row != hashtable.Absent {
			n++
		}
	}
	p.candidates = rowPairs{probe[:n], build[:n]}
}

func (p *prober) pairWithAll() error {
	next := p.index.Next
	for i, row := range p.first {
		if row != hashtable.Absent && !p.Pairs && p.Cond == nil && p.buildMatched.Has(int(row)) {
			continue // all the rows of this key are marked, or about to be
		}
		for ; row != hashtable.Absent; row = next[row] {
			p.candidates.add(uint32(i), row)
			if len(p.candidates.probe) < p.env.BatchRows {
				continue
			}
			if err := p.flush(i); err != nil {
				return err
			}
			if p.isDecided(i) {
				break
			}
		}
	}
	return nil
}

func (p *prober) pairWithFound() error {
	p.finder.load(p.batch.Cols[len(p.Keys):], p.batch.N)
	c := &p.candidates
	for i, first := range p.first {
		if first == hashtable.Absent {
			continue
		}
		p.finder.seek(i, first)
		for more := true; more && !p.isDecided(i); {
			c.build = p.finder.next(c.build)
			more = len(c.build)-len(c.probe) == foundAtOnce
			for len(c.probe) < len(c.build) {
				c.probe = append(c.probe, uint32(i))
			}
			if len(c.probe) < p.env.BatchRows {
				continue
			}
			if err := p.flush(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// isDecided reports whether further matches of a probing row would change nothing.
func (p *prober) isDecided(row int) bool {
	return !p.Pairs && p.Build.Alone == NoRows && p.probeMatched.Has(row)
}

// flush tests the candidates, and yields those that match. No row before complete has any more to come.
func (p *prober) flush(complete int) error {
	defer p.candidates.truncate(0)
	if err := p.test(); err != nil {
		return err
	}
	if err := p.markMatches(); err != nil || !p.Pairs {
		return err
	}
	found := p.candidates
	if p.Probe.Alone == UnmatchedRows && !p.partial {
		found = p.pad(complete)
	}
	for from := 0; from < len(found.probe); from += p.env.BatchRows {
		to := min(len(found.probe), from+p.env.BatchRows)
		if err := p.next(p.out.gather(p.batch, found.probe[from:to], found.build[from:to])); err != nil {
			return err
		}
	}
	return nil
}

// test drops the candidates that fail the condition.
func (p *prober) test() error {
	c := &p.candidates
	if p.cond == nil || len(c.probe) == 0 {
		return nil
	}
	if p.env.Proceed != nil { // a condition may reject every pair, and then no batch is pushed
		if err := p.env.Proceed(); err != nil {
			return err
		}
	}
	if err := p.cond.Select(p.tested.gather(p.batch, c.probe, c.build), &p.keep); err != nil {
		return err
	}
	p.listed = p.keep.Rows(p.listed)
	for i, row := range p.listed {
		c.probe[i], c.build[i] = c.probe[row], c.build[row]
	}
	c.truncate(len(p.listed))
	return nil
}

func (p *prober) markMatches() error {
	if p.Build.Alone != NoRows {
		for _, row := range p.candidates.build {
			p.buildMatched[row>>6] |= 1 << (row & 63)
		}
	}
	if p.Probe.Alone == NoRows {
		return nil
	}
	for _, row := range p.candidates.probe {
		if p.Single && p.probeMatched.Has(int(row)) {
			return fault.Errorf(fault.Runtime, "Scalar subquery expression returns more than one row")
		}
		p.probeMatched[row>>6] |= 1 << (row & 63)
	}
	return nil
}

// pad returns the matches, and among them in their places the rows before complete that have none,
// paired with the build side's row of NULLs.
func (p *prober) pad(complete int) rowPairs {
	p.padded.truncate(0)
	padUpTo := func(end int) {
		for ; p.settled < end; p.settled++ {
			if !p.probeMatched.Has(p.settled) {
				p.padded.add(uint32(p.settled), uint32(p.rows.N))
			}
		}
	}
	for i, row := range p.candidates.probe {
		padUpTo(int(row))
		p.padded.add(row, p.candidates.build[i])
	}
	padUpTo(complete)
	return p.padded
}
