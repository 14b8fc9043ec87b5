// Package acid reads Hive's transactional tables: it picks the directories that hold the rows of a
// snapshot, and leaves out the rows that the snapshot sees as deleted or as not committed.
package acid

import "slices"

// A Snapshot says which changes to one table a statement sees. It is plain data, and part of the plan.
type Snapshot struct {
	Transactions IDs // of the whole Metastore; they decide which compactions are visible
	Writes       IDs // of the table
}

// IDs are the numbers from zero up to High, less the open and the aborted, which are in order.
type IDs struct {
	High          int64
	Open, Aborted []int64
}

func (s *IDs) has(id int64) bool { return s.count(id, id) == 1 }

// count returns how many of the numbers from first to last are in the set.
func (s *IDs) count(first, last int64) int64 {
	if last = min(last, s.High); last < first {
		return 0
	}
	return last - first + 1 - within(s.Open, first, last) - within(s.Aborted, first, last)
}

func within(sorted []int64, first, last int64) int64 {
	from, _ := slices.BinarySearch(sorted, first)
	to, _ := slices.BinarySearch(sorted, last+1)
	return int64(to - from)
}
