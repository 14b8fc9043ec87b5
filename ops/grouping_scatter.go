package ops

import (
	"hq/ops/agg"
	"hq/ops/hashtable"
	"hq/vector"
	"hq/vector/types"
)

// A groupScatterer moves rows or partial results to partitions.
type groupScatterer struct {
	*scatterer[*aggregateSink]
	hasher *hashtable.Hasher
	keys   int
	level  int
	sample *repeatSample // or nil

	partial *vector.Batch
	rows    []uint32
}

// pageTypes returns the columns of the pages that have the given label.
func (g *grouping) pageTypes(sink *aggregateSink) []*types.Type {
	if sink == nil || sink.merges {
		return g.spec.PartialTypes()
	}
	return g.spec.InputTypes(sink.calls)
}

func (g *grouping) newScatterer(to *groupingParts, sink *aggregateSink, level int) *groupScatterer {
	columns, keys := g.pageTypes(sink), g.spec.Keys()
	return &groupScatterer{
		scatterer: to.newScatterer(g.env, columns, sink), hasher: hashtable.NewHasher(columns[:keys]),
		keys: keys, level: level, partial: vector.NewBatch(columns),
	}
}

func (s *groupScatterer) scatterBatch(b *vector.Batch) error {
	hashes := s.hasher.Hash(b.Cols[:s.keys], b.N)
	if s.sample != nil {
		s.sample.note(hashes)
	}
	return s.scatter(b, hashes, s.level)
}

// scatterAll leaves groups empty.
func (s *groupScatterer) scatterAll(groups *agg.Groups) error {
	defer groups.Reset()
	for first := 0; first < groups.Len(); first += len(s.rows) {
		s.rows = vector.Sequence(s.rows, first, min(groups.Len()-first, 2*s.env.BatchRows))
		if err := groups.Partial(s.rows, s.partial); err != nil {
			return err
		}
		if err := s.scatterBatch(s.partial); err != nil {
			return err
		}
	}
	return nil
}

// A repeatSample follows one key in sampleEvery, to tell whether a worker scatters keys that it has
// scattered before. It gives up when there are too many to hold.
type repeatSample struct {
	seen            map[uint64]struct{}
	noted, repeated int // lately
}

const sampleEvery = 512

func (s *repeatSample) note(hashes []uint64) {
	if s.seen == nil {
		s.seen = map[uint64]struct{}{}
	}
	if _, known := s.keys(); !known {
		return
	}
	for _, hash := range hashes {
		if hash>>32%sampleEvery == 0 {
			before := len(s.seen)
			s.seen[hash] = struct{}{}
			s.noted, s.repeated = s.noted+1, s.repeated+1-(len(s.seen)-before)
		}
	}
}

// keys estimates how many different ones it has been shown, unless it has given up.
func (s *repeatSample) keys() (n int, known bool) {
	n = len(s.seen) * sampleEvery
	return n, n <= patientGroups/2
}

// mostlyRepeats judges the keys noted since it last had enough to judge by.
func (s *repeatSample) mostlyRepeats() bool {
	if s.noted < 128 {
		return false
	}
	mostly := s.repeated > s.noted/2
	s.noted, s.repeated = 0, 0
	return mostly
}
