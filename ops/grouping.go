package ops

import (
	"math"
	"sync"

	"hq/ops/agg"
	"hq/vector"
	"hq/vector/mem"
)

const (
	// sortedGroups is the most groups that come out in order of key, as from Hive's one reducer.
	sortedGroups = 1 << 12
	// trialGroups is how many groups a worker makes before it judges whether holding them pays.
	trialGroups = 1 << 16
	// localGroups is the most groups that a worker holds at first: about what the cache does.
	localGroups = 1 << 18
	// patientGroups is the most that it holds once it has seen that it scatters the same keys again and again.
	patientGroups = 1 << 22
	// retrialRows is how many rows a worker scatters ungrouped before it tries again.
	retrialRows = 1 << 21
	// aloneRowsPerGroup is how much a worker that gets all the rows must reduce them by, or else leave the work to the merge.
	aloneRowsPerGroup = 16
)

// A grouping is the groups of an Aggregation whose keys have one form. Each worker aggregates on its
// own, and scatters partial results by hash when they outgrow its cache or the budget, or when no row
// returns to them. One that finds nearly every key new scatters its rows as they are. Each partition is
// then merged by one worker.
type grouping struct {
	owner *Aggregation
	env   *Env
	keys  keyLayout
	spec  *agg.Spec
	parts groupingParts

	mu    sync.Mutex
	whole []*agg.Groups // of the workers that finished with few groups, and scattered none
}

// groupingParts labels a page of rows with the sink that they came to, and one of partial results with nil.
type groupingParts = partitioned[*aggregateSink]

// A localGrouping is one worker's part of a grouping.
type localGrouping struct {
	*grouping
	sink    *aggregateSink
	alone   bool          // it gets all the rows, since their order matters, while there are other workers
	some    *vector.Batch // scratch, of the input's columns
	groups  *agg.Groups
	memory  *mem.Reservation
	grouped int // the rows in groups
	limit   int // of groups
	states  *groupScatterer

	// The rows of the last quarter of a trial, and how many of them went to groups of its first half.
	tried, returned int
	repeats         repeatSample

	ungrouped int // the rows still to be scattered as they are
	rows      *groupScatterer
}

func (g *grouping) newLocal(sink *aggregateSink) (*localGrouping, error) {
	groups, err := g.spec.NewGroups()
	return &localGrouping{
		grouping: g, sink: sink, some: vector.NewBatch(g.pageTypes(sink)),
		alone:  sink.Order() == Ordered && g.env.Workers > 1,
		groups: groups, memory: g.env.Budget.Reserve(), limit: localGroups,
	}, err
}

func (l *localGrouping) push(b *vector.Batch) error {
	if l.ungrouped > 0 {
		return l.scatterRows(b)
	}
	l.grouped += b.N
	before := l.groups.Len()
	if err := l.sink.add(l.groups, b); err != nil {
		return err
	}
	n, fits := l.groups.Len(), l.env.mayHold(l.memory, l.groups.Size())
	switch {
	case l.alone && n >= trialGroups && l.grouped < aloneRowsPerGroup*n:
		l.ungrouped = math.MaxInt
	case l.limit == localGroups && before < trialGroups && l.failsTrial(b.N):
		if l.grouped < n+n/4 {
			l.ungrouped = retrialRows
		}
	case fits && n < l.limit:
		return nil
	}
	err := l.scatterGroups()
	if err == nil && l.ungrouped > 0 {
		err = l.states.flush() // the later rows of a group must follow its state
	}
	if err == nil && !fits {
		l.memory.Release()
		l.groups, err = l.spec.NewGroups()
	}
	return err
}

// failsTrial counts the batch just added, and reports whether the trial has ended with hardly any row
// returning to an old group.
func (l *localGrouping) failsTrial(rows int) bool {
	if l.groups.Len() >= trialGroups*3/4 {
		l.tried, l.returned = l.tried+rows, l.returned+l.groups.Returns(trialGroups/2)
	}
	return l.groups.Len() >= trialGroups && l.returned < l.tried/32
}

func (l *localGrouping) scatterRows(b *vector.Batch) error {
	if l.rows == nil {
		l.rows = l.newScatterer(&l.parts, l.sink, 0)
		l.rows.sample = &l.repeats
	}
	l.count(b.N, b.N)
	l.ungrouped -= b.N
	err := l.rows.scatterBatch(b)
	if l.growIfRepeating(); err == nil && l.ungrouped <= 0 {
		return l.rows.flush()
	}
	return err
}

func (l *localGrouping) scatterGroups() error {
	if l.states == nil {
		l.states = l.newScatterer(&l.parts, nil, 0)
		l.states.sample = &l.repeats
	}
	l.count(l.grouped, l.groups.Len())
	l.grouped, l.tried, l.returned = 0, 0, 0
	defer l.growIfRepeating()
	return l.states.scatterAll(l.groups)
}

// growIfRepeating lets the worker hold every key if most that it scatters have been scattered before.
func (l *localGrouping) growIfRepeating() {
	if l.ungrouped <= retrialRows && l.repeats.mostlyRepeats() {
		l.limit, l.ungrouped = patientGroups, 0
	}
}

func (l *localGrouping) count(input, output int) {
	l.owner.PartialInput.Add(int64(input))
	l.owner.PartialOutput.Add(int64(output))
}

func (l *localGrouping) flush() error {
	defer l.memory.Release()
	if l.rows != nil {
		if err := l.rows.flush(); err != nil {
			return err
		}
	}
	if l.states != nil || l.groups.Len() > sortedGroups {
		if err := l.scatterGroups(); err != nil {
			return err
		}
		return l.states.flush()
	}
	l.count(l.grouped, l.groups.Len())
	l.mu.Lock()
	defer l.mu.Unlock()
	l.whole = append(l.whole, l.groups)
	return nil
}
