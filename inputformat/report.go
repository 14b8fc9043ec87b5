package inputformat

import (
	"fmt"
	"sync"

	"hq/formats"
)

// mostWarnings is how many different warnings one scan gives.
const mostWarnings = 10

// A report gathers what a scan tells the user. It is safe for concurrent use.
type report struct {
	tell func(message string)

	mu       sync.Mutex
	told     map[string]bool
	withheld int

	nulled      int64
	first       stretch // that holds a nulled value
	firstTally  formats.Tally
	firstColumn formats.Column
}

// warn tells a message once, however many workers meet its cause.
func (r *report) warn(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.tell == nil || r.told[message]:
	case len(r.told) == mostWarnings:
		r.withheld++
	default:
		if r.told == nil {
			r.told = map[string]bool{}
		}
		r.told[message] = true
		r.tell(message)
	}
}

func (r *report) addNulled(where stretch, tally formats.Tally, storage *formats.Storage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.nulled == 0 || where.order < r.first.order {
		r.first, r.firstTally, r.firstColumn = where, tally, storage.Columns[tally.FirstNulled.Column]
	}
	r.nulled += tally.Nulled
}

func (r *report) finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tell == nil {
		return
	}
	if r.withheld > 0 {
		r.tell(fmt.Sprintf("%d more warnings about this table's files are not shown", r.withheld))
	}
	if r.nulled > 0 {
		r.tell(fmt.Sprintf("%d value(s) did not suit their column's type and were read as NULL; the first is %q in %s%s, column %s (%s)",
			r.nulled, r.firstTally.FirstNulled.Text, r.first.File, r.firstLine(), r.firstColumn.Name, r.firstColumn.Type))
	}
	r.withheld, r.nulled = 0, 0
}

// firstLine spells the line of the first nulled value, unless the scan ended before all earlier lines were counted.
func (r *report) firstLine() string {
	line := r.firstTally.Headers + r.firstTally.FirstNulled.Record + 1
	if r.first.count != nil {
		for earlier := r.first.count.previous; earlier != nil; earlier = earlier.previous {
			if !earlier.known {
				return ""
			}
			line += earlier.records
		}
	}
	return fmt.Sprintf(", line %d", line)
}
