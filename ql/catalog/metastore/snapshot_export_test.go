package metastore

import (
	"context"
	"errors"

	hms "github.com/beltran/gohive/v2/hive_metastore"
)

// MakeInsertOnly creates a transactional table of text with one INT column, as Hive would.
func (c *Client) MakeInsertOnly(ctx context.Context, name, location string) (drop func() error, err error) {
	storage := &hms.StorageDescriptor{
		Cols: []*hms.FieldSchema{{Name: "n", Type: "int"}}, Location: location,
		InputFormat: "org.apache.hadoop.mapred.TextInputFormat", OutputFormat: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		SerdeInfo: &hms.SerDeInfo{SerializationLib: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"},
	}
	table := hms.NewTable()
	table.DbName, table.TableName, table.TableType, table.Sd = "default", name, "MANAGED_TABLE", storage
	table.Parameters = map[string]string{"transactional": "true", "transactional_properties": "insert_only"}
	drop = func() error {
		return c.do(context.WithoutCancel(ctx), func(cn *conn) error { return cn.rpc.DropTable(cn.ctx, "default", name, false) })
	}
	return drop, c.do(ctx, func(cn *conn) error { return cn.rpc.CreateTable(cn.ctx, table) })
}

// BeginWrite opens a transaction that takes a table's next write number, and returns what ends it.
func (c *Client) BeginWrite(ctx context.Context, table string) (end func(commit bool) error, err error) {
	var id int64
	end = func(commit bool) error {
		return c.do(ctx, func(cn *conn) error {
			if commit {
				return cn.rpc.CommitTxn(cn.ctx, &hms.CommitTxnRequest{Txnid: id})
			}
			return cn.rpc.AbortTxn(cn.ctx, &hms.AbortTxnRequest{Txnid: id})
		})
	}
	return end, c.do(ctx, func(cn *conn) error {
		opened, err := cn.rpc.OpenTxns(cn.ctx, &hms.OpenTxnRequest{NumTxns: 1, User: "writer", Hostname: "localhost", AgentInfo: "test"})
		if err != nil {
			return err
		}
		id = opened.TxnIds[0]
		_, err = cn.rpc.AllocateTableWriteIds(cn.ctx, &hms.AllocateTableWriteIdsRequest{DbName: "default", TableName: table, TxnIds: opened.TxnIds})
		return err
	})
}

// CheckNoReading fails if a transaction of hq's own is open.
func (c *Client) CheckNoReading(ctx context.Context) error {
	return c.do(ctx, func(cn *conn) error {
		info, err := cn.rpc.GetOpenTxnsInfo(cn.ctx)
		for i := 0; err == nil && i < len(info.OpenTxns); i++ {
			if info.OpenTxns[i].User != "writer" {
				err = errors.New("a transaction is still open")
			}
		}
		return err
	})
}
