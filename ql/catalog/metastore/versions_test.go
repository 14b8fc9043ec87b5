package metastore_test

import (
	"bufio"
	"context"
	"net"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/v2/hive_metastore"

	"hq/ql/catalog"
	"hq/ql/catalog/metastore/metastoretest"
)

// oneTable answers both calls that fetch a table, and has only default.t.
type oneTable struct{ hms.ThriftHiveMetastore }

func (oneTable) GetVersion(context.Context) (string, error) { return "3.0", nil }

func (oneTable) GetTable(_ context.Context, database, name string) (*hms.Table, error) {
	if name != "t" {
		return nil, &hms.NoSuchObjectException{Message: name}
	}
	columns := []*hms.FieldSchema{{Name: "n", Type: "int"}}
	return &hms.Table{DbName: database, TableName: name, TableType: "EXTERNAL_TABLE", Sd: &hms.StorageDescriptor{Cols: columns, SerdeInfo: new(hms.SerDeInfo)}}, nil
}

func (s oneTable) GetTableReq(ctx context.Context, request *hms.GetTableRequest) (*hms.GetTableResult_, error) {
	table, err := s.GetTable(ctx, request.DbName, request.TblName)
	return &hms.GetTableResult_{Table: table}, err
}

// Hive 4.0.1 dropped get_table, and before 2.3 there is no get_table_req.
func TestEitherCallFetchesATable(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for _, offered := range []string{"get_table", "get_table_req"} {
		processor := hms.NewThriftHiveMetastoreProcessor(oneTable{})
		for call := range processor.ProcessorMap() {
			if call != offered && call != "getVersion" {
				delete(processor.ProcessorMap(), call)
			}
		}
		uri, _ := listen(t, func(conn net.Conn) {
			requests := bufio.NewReader(conn)
			protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransport(requests, conn), nil)
			for _, err := requests.Peek(1); err == nil; _, err = requests.Peek(1) {
				_, _ = processor.Process(context.Background(), protocol, protocol) // the client gets its error too
			}
		})
		client, ctx := metastoretest.Server{Dir: t.TempDir()}.Client(t, "hive.metastore.uris", uri), catalog.ForReading(t.Context())
		table, err := client.Table(ctx, "default", "t")
		check(t, err)
		wantEqual(t, catalog.Names(table.Storage.Columns), []string{"n"})
		_, err = client.Table(ctx, "default", "absent")
		wantCause(t, err, catalog.ErrNotFound)
	}
}
