package plan

import "hq/vector/expr"

// The operators of this file are only in the fragments of a plan that has been cut into jobs.

// Send is the root of a map task's tree: it passes its input to the reducers. It has no Out.
type Send struct {
	Tag int // tells the job's inputs apart
	// Keys choose the reducer of a row. With none, all the rows of one task go to one reducer.
	Keys []*expr.Expr
}

// Store is the root of a tree whose rows are kept in files for later stages. It has no Out.
type Store struct{ Stage int }

// Receive yields rows from another process: those that a stage has stored, or with no Stage those
// that were sent under Tag.
type Receive struct{ Stage, Tag int }

// Combine is the part of an Aggregate that comes before a shuffle. It may yield a group many times.
// Out is the keys, then the arguments of the DISTINCT calls, which act as further keys, and then the
// partial state of each call.
type Combine struct{ Aggregate Aggregate }

// Merge finishes the Aggregate from the rows of a Combine, and has its Out.
type Merge struct{ Aggregate Aggregate }

// CombinedKeys returns what a Combine of a groups by.
func (a *Aggregate) CombinedKeys() []*expr.Expr {
	keys := append([]*expr.Expr(nil), a.Keys...)
	for _, call := range a.Calls {
		if call.Distinct {
			keys = append(keys, call.Call.Args...)
		}
	}
	return keys
}

// Bound returns the expression of each call.
func (a *Aggregate) Bound() []*expr.Expr {
	calls := make([]*expr.Expr, len(a.Calls))
	for i, call := range a.Calls {
		calls[i] = call.Call
	}
	return calls
}

func (*Send) op()    {}
func (*Store) op()   {}
func (*Receive) op() {}
func (*Combine) op() {}
func (*Merge) op()   {}
