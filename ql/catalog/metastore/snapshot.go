package metastore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/inputformat/acid"
	"hq/internal/fault"
)

// A Reading is a read-only transaction. It gives a statement one view of all its transactional tables,
// and keeps Hive's cleaner from the files of that view. It is not safe for concurrent use.
type Reading struct {
	client       *Client
	id           int64
	transactions acid.IDs
	stop         context.CancelFunc
}

// BeginReading opens a transaction, which must be ended.
func (c *Client) BeginReading(ctx context.Context) (*Reading, error) {
	host, _ := os.Hostname()
	request := &hms.OpenTxnRequest{NumTxns: 1, User: c.User(), Hostname: cmp.Or(host, "unknown"), AgentInfo: "hq", TxnType: hms.TxnType_READ_ONLY}
	// A reply that is not waited for would leave the transaction open until it times out.
	opened, err := ask(context.WithoutCancel(ctx), c, func(cn *conn) (*hms.OpenTxnsResponse, error) {
		if cn.version == hive2 {
			return nil, fault.Errorf(fault.Semantic, "the transactional (ACID) tables of Hive 2 are not supported")
		}
		return cn.rpc.OpenTxns(cn.ctx, request)
	})
	if err != nil {
		return nil, err
	}
	if len(opened.TxnIds) != 1 {
		return nil, fault.Errorf(fault.Environment, "the Metastore opened %d transactions instead of one", len(opened.TxnIds))
	}
	r := &Reading{client: c, id: opened.TxnIds[0]}
	r.stop = keepAlive(ctx, c.settings, r.heartbeat)
	open, err := ask(ctx, c, func(cn *conn) (*hms.GetOpenTxnsResponse, error) { return cn.rpc.GetOpenTxns(cn.ctx) })
	if err != nil {
		_ = r.End(ctx) // the first error says more
		return nil, err
	}
	r.transactions = idsOf(open.TxnHighWaterMark, open.OpenTxns, open.AbortedBits)
	return r, nil
}

// idsOf sorts the numbers that are not valid by a java.util.BitSet of the aborted ones.
func idsOf(high int64, invalid []int64, abortedBits []byte) acid.IDs {
	ids := acid.IDs{High: high}
	for i, id := range invalid {
		if i/8 < len(abortedBits) && abortedBits[i/8]>>(i%8)&1 != 0 {
			ids.Aborted = append(ids.Aborted, id)
		} else {
			ids.Open = append(ids.Open, id)
		}
	}
	slices.Sort(ids.Open)
	slices.Sort(ids.Aborted)
	return ids
}

// spell returns transactions as ValidReadTxnList writes them.
func spell(ids acid.IDs) string {
	list := func(ids []int64) string {
		texts := make([]string, len(ids))
		for i, id := range ids {
			texts[i] = strconv.FormatInt(id, 10)
		}
		return strings.Join(texts, ",")
	}
	leastOpen := int64(math.MaxInt64)
	if len(ids.Open) > 0 {
		leastOpen = ids.Open[0]
	}
	return fmt.Sprintf("%d:%d:%s:%s", ids.High, leastOpen, list(ids.Open), list(ids.Aborted))
}

// Snapshot returns what the transaction sees of a table.
func (r *Reading) Snapshot(ctx context.Context, database, table string) (*acid.Snapshot, error) {
	request := &hms.GetValidWriteIdsRequest{FullTableNames: []string{database + "." + table}, ValidTxnList: new(spell(r.transactions))}
	reply, err := ask(ctx, r.client, func(cn *conn) (*hms.GetValidWriteIdsResponse, error) {
		return cn.rpc.GetValidWriteIds(cn.ctx, request)
	})
	if err != nil {
		return nil, err
	}
	if len(reply.TblValidWriteIds) != 1 {
		return nil, fault.Errorf(fault.Environment, "the Metastore gave no valid writes for %s.%s", database, table)
	}
	writes := reply.TblValidWriteIds[0]
	return &acid.Snapshot{Transactions: r.transactions, Writes: idsOf(writes.WriteIdHighWaterMark, writes.InvalidWriteIds, writes.AbortedBits)}, nil
}

// End commits the transaction, even if ctx is cancelled.
func (r *Reading) End(ctx context.Context) error {
	r.stop()
	return r.client.do(context.WithoutCancel(ctx), func(cn *conn) error {
		request := hms.NewCommitTxnRequest()
		request.Txnid = r.id
		return cn.rpc.CommitTxn(cn.ctx, request)
	})
}

func (r *Reading) heartbeat(ctx context.Context) error {
	return r.client.do(ctx, func(cn *conn) error { return cn.rpc.Heartbeat(cn.ctx, &hms.HeartbeatRequest{Txnid: &r.id}) })
}
