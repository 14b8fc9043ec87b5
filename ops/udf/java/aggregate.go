package java

import (
	"hq/internal/jvm"
	"hq/ops/udf"
	"hq/vector"
	"hq/vector/types"
)

const (
	// groupBytes is a guess at what a group costs beside its state: a slice here, and a buffer in the JVM.
	groupBytes = 128
	// finalBytes is about the most states that the JVM's heap must hold at once.
	finalBytes = 1 << 20
)

func bindAggregate(c *udf.Call, newInstance func() *jvm.Instance) {
	c.StateType = types.Binary
	c.OrderMatters = udf.OrderShows // nothing says that it does not
	c.NewAccumulator = func() udf.Accumulator {
		return &accumulator{instance: newInstance(), gathered: vector.New(types.Binary), results: vector.New(c.Type)}
	}
}

// An accumulator has the JVM aggregate rows, and holds the partial results itself, where they count
// towards the budget and can spill.
type accumulator struct {
	instance *jvm.Instance
	buffered bool     // the JVM holds rows that come after those of states
	states   [][]byte // by group
	bytes    int64

	gathered, results *vector.Vector
}

// Reset spares making another object in the JVM. It comes only after Partial or Final, which leave none of its buffers.
func (a *accumulator) Reset() {
	clear(a.states)
	a.states, a.bytes = a.states[:0], 0
}

func (a *accumulator) Grow(n int) {
	a.states = append(a.states, make([][]byte, max(0, n-len(a.states)))...)
}

func (a *accumulator) Size() int64 { return a.bytes + groupBytes*int64(len(a.states)) }

func (a *accumulator) Update(groups []uint32, args []*vector.Vector) error {
	crowded, err := a.instance.Update(groups, args)
	if a.buffered = true; crowded {
		return a.drain()
	}
	return err
}

func (a *accumulator) drain() error {
	if !a.buffered {
		return nil
	}
	a.buffered = false
	return a.instance.Drain(len(a.states), a.Merge)
}

func (a *accumulator) Merge(groups []uint32, states *vector.Vector) error {
	if err := a.drain(); err != nil {
		return err
	}
	for i, group := range groups {
		before := cap(a.states[group])
		a.states[group] = append(a.states[group], states.Bytes(i)...)
		a.bytes += int64(cap(a.states[group]) - before)
	}
	return nil
}

func (a *accumulator) Partial(groups []uint32, out *vector.Vector) error {
	if err := a.drain(); err != nil {
		return err
	}
	for _, group := range groups {
		out.AppendBytes(a.states[group])
	}
	return nil
}

func (a *accumulator) Final(groups []uint32, out *vector.Vector) error {
	if err := a.drain(); err != nil {
		return err
	}
	for len(groups) > 0 {
		for a.gathered.Reset(); len(groups) > 0 && len(a.gathered.Data) < finalBytes; groups = groups[1:] {
			a.gathered.AppendBytes(a.states[groups[0]])
		}
		if err := a.instance.Final(a.gathered, a.results); err != nil {
			return err
		}
		out.AppendRange(a.results, 0, a.results.N)
	}
	return nil
}
