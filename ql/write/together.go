package write

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hq/ql/catalog"
)

// A statement that changes several tables or directories locks and prepares them all before any takes
// effect, so that what can be foreseen or refused leaves each as it was.

// lockOrder is the one order in which all writers take several locks, so that no two wait for each other.
func lockOrder(a, b subject) int {
	return cmp.Or(strings.Compare(a.Directory, b.Directory), cmp.Compare(a.ID, b.ID))
}

// A turn says when a commit takes effect among those of its statement.
type turn int

const (
	early    turn = iota // one by one
	together             // in one transaction of the embedded catalog
	late                 // one by one, once the rows that they remove are safe elsewhere
)

func (tx *Txn) turn() turn {
	switch t := tx.Table; {
	case t != nil && !t.InMetastore && !t.Temporary:
		return together
	case tx.takesInput:
		return late
	}
	return early
}

// concludeInTurn is conclude for any prepared commits.
func concludeInTurn(ctx context.Context, txs []*Txn) error {
	txs = slices.SortedStableFunc(slices.Values(txs), func(a, b *Txn) int { return cmp.Compare(a.turn(), b.turn()) })
	var done []string
	for len(txs) > 0 {
		n := 1
		for n < len(txs) && txs[0].turn() == together && txs[n].turn() == together {
			n++
		}
		if err := conclude(ctx, txs[:n]...); err != nil {
			if len(done) > 0 {
				err = fmt.Errorf("%w (the changes to %s had taken effect, and stay)", err, strings.Join(done, " and "))
			}
			return rollBack(ctx, err, txs[n:]...)
		}
		for _, tx := range txs[:n] {
			done = append(done, cmp.Or(tx.subject.Directory, tx.subject.Database+"."+tx.subject.Table))
		}
		txs = txs[n:]
	}
	return nil
}

// A Transfer holds the locks of two tables, for directories to move from one to the other.
// From gathers the moves: its readers must follow the files, and its undoing must bring them back.
type Transfer struct{ From, Into *Txn }

// LockTransfer is Lock for two tables. The caller must Close the Transfer.
func LockTransfer(ctx context.Context, env Env, from, into *catalog.Table) (Transfer, error) {
	if lockOrder(tableSubject(from), tableSubject(into)) > 0 {
		reversed, err := LockTransfer(ctx, env, into, from)
		return Transfer{From: reversed.Into, Into: reversed.From}, err
	}
	first, err := Lock(ctx, env, from)
	if err != nil {
		return Transfer{}, err
	}
	second, err := Lock(ctx, env, into)
	if err != nil {
		first.Close(ctx)
		return Transfer{}, err
	}
	return Transfer{From: first, Into: second}, nil
}

// Commit is Txn.Commit for both tables.
func (t Transfer) Commit(ctx context.Context, leave, arrive catalog.Change) error {
	t.From.takesInput, t.Into.recorded = true, true
	_, err := t.Into.stagingFor(ctx, t.Into.root()) // its note leads a sweep to the record
	if err == nil {
		err = t.From.prepare(ctx, leave)
	}
	if err == nil {
		err = t.Into.prepare(ctx, arrive)
	}
	if err != nil {
		return rollBack(ctx, err, t.Into, t.From)
	}
	return concludeInTurn(ctx, []*Txn{t.Into, t.From})
}

// Close gives up both locks.
func (t Transfer) Close(ctx context.Context) {
	t.From.Close(ctx)
	t.Into.Close(ctx)
}
