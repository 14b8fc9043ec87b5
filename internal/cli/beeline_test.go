package cli

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"hq/internal/hs2"
	"hq/ql"
)

func TestRealBeelinePrintsTheSame(t *testing.T) {
	classPath := os.Getenv("HQ_TEST_JDBC_2")
	if classPath == "" {
		t.Skip("HQ_TEST_JDBC_2 is not the class path of Beeline; see .ci/clients/install")
	}
	inHome(t, nil)
	engine, err := ql.Open(map[string]string{"hive.server2.authentication": "NONE", "hive.server2.thrift.port": "0", "hive.server2.webui.port": "0"})
	if err != nil {
		t.Fatal(err)
	}
	server, err := hs2.Start(engine)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := errors.Join(server.Shutdown(context.Background()), engine.Close()); err != nil {
			t.Error(err)
		}
	}()

	const query = "select stack(2, 1, 'one', 11.75, array(7), true, 22222, string(null), 10.25, array(8), false) as (n, a_long_name, d, list, ok)"
	statements := args{"--silent=true"}
	for _, format := range []string{"table", "vertical", "csv2", "tsv2", "dsv"} {
		statements = append(statements, "-e", "!outputformat "+format, "-e", query, "-e", "select 1 a limit 0")
	}
	url := args{"-u", "jdbc:hive2://" + server.Addr()}
	beeline := exec.Command("java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Duser.home="+t.TempDir(), "-cp", classPath, "org.apache.hive.beeline.BeeLine")
	beeline.Args = append(append(beeline.Args, url...), statements...)
	var stderr strings.Builder
	beeline.Stderr = &stderr
	printed, err := beeline.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &stderr)
	}
	want := strings.ReplaceAll(string(printed), "0: "+url[1]+"> ", "") // its prompts
	call{program: asBeeline, args: append(url, statements...), stdout: want}.check(t)
	call{program: asBeeline, args: statements, stdout: want}.check(t)
}
