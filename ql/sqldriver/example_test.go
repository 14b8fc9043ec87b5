package sqldriver_test

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"net/url"
	"os"

	_ "hq/ql/sqldriver"
)

func Example() {
	dir, err := os.MkdirTemp("", "hq-example-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	settings := url.Values{"hive.metastore.warehouse.dir": {dir}, "hive.log.dir": {dir}, "hq.conf.dir": {dir}}
	db, err := sql.Open("hq", "default?"+settings.Encode())
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	ctx := context.Background()
	if _, err := db.ExecContext(ctx, "CREATE TABLE visits (visitor string, seconds int) PARTITIONED BY (city string)"); err != nil {
		log.Fatal(err)
	}
	if _, err := db.ExecContext(ctx, "INSERT INTO visits PARTITION (city = ?) VALUES (?, ?), (?, ?)", "l'aquila", "ana", 30, "bo", 12); err != nil {
		log.Fatal(err)
	}
	var seconds int
	if err := db.QueryRowContext(ctx, "SELECT sum(seconds) FROM visits WHERE city = ?", "l'aquila").Scan(&seconds); err != nil {
		log.Fatal(err)
	}
	fmt.Println(seconds)
	// Output: 42
}
