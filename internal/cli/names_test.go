package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// A call is a command line, and patterns for all of what it prints.
type call struct {
	program        string
	args           args
	stdout, stderr string
	code           int
}

func (c call) check(t *testing.T) {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), c.program, c.args, Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr}, nil)
	if code != c.code || stdout.String() != c.stdout || !regexp.MustCompile(`^(?:`+c.stderr+`)$`).MatchString(stderr.String()) {
		t.Errorf("%s %q\n got %d, stdout %q, stderr %q\nwant %d, stdout %q, stderr %q", c.program, c.args, code, &stdout, &stderr, c.code, c.stdout, c.stderr)
	}
}

func TestUnderOtherNames(t *testing.T) {
	inHome(t, map[string]string{
		".hiverc": "set hivevar:v=hiverc",
		"bad.sql": "select 1;\nselect nosuch;\nselect 2",
		"bang.sql": "!connect jdbc:hive2:///;auth=noSasl?hive.cli.print.header=true#v=url u p\n!set outputFormat dsv\n!set showheader false\n" +
			"!sh echo hi\n!sql select '${v}', 2\n!q\nselect 3",
	})
	const refusal = `Error: Error while compiling statement: FAILED: SemanticException line 1:7 .* \(state=42000,code=40000\)\n  at line 2 of bad.sql\n`
	for _, c := range []call{
		{asBeeline, args{"-e", "select '${v}' a", "-e", "create database d"}, "+-------+\n|   a   |\n+-------+\n| ${v}  |\n+-------+\n",
			`1 row selected \([\d.]+ seconds\)\nNo rows affected \([\d.]+ seconds\)\n`, 0},
		{asBeeline, args{"-u", `"jdbc:hive2:///d"`, "-d", "org.apache.hive.jdbc.HiveDriver", "-n", "u", "-p", "-secret", "--silent=true", "--showHeader=false",
			"--outputFormat=csv2", "--nullemptystring=true", "--color=true", "--maxWidth=100", "-e", "select current_database(), null, array('a')"}, "d,,[\"a\"]\n", "", 0},
		{asBeeline, args{"jdbc:hive2://", "u", "p", "--silent", "--outputformat=tsv2", "-f", "bad.sql"}, "_c0\n1\n", refusal, 2},
		{asBeeline, args{"--silent", "--force=true", "--outputformat=tsv2", "-f", "bad.sql"}, "_c0\n1\n_c0\n2\n", refusal, 0},
		{asBeeline, args{"--silent", "-f", "bang.sql"}, "hi\nurl|2\n", "", 0},
		{asBeeline, args{"-e", "!record out"}, "", `Error: .*!record is not supported.*\n`, 2},
		{asBeeline, args{"--outputformat=xmlattr"}, "", `hq: .*"xmlattr" is not supported(?s:.*)`, 1},
		{asBeeline, args{"--numberFormat=#.0"}, "", `hq: the option --numberFormat is not supported(?s:.*)`, 1},
		{asBeeline, args{"-u", "jdbc:hive2:///;serviceDiscoveryMode=zooKeeper"}, "", `Error: .*ZooKeeper is not supported.*\n`, 2},
		{asHive, args{"--skiphadoopversion", "-S", "-hiveconf", "a=1", "-e", "select '${v}', ${hiveconf:a}"}, "hiverc\t1\n", "", 0},
		{asHive, args{"-S", "-dn=1", "-eselect ${n}=1"}, "true\n", "", 0},
		{asHive, args{"-S", "-f", "bad.sql"}, "1\n", `FAILED: SemanticException line 1:7 .*\n  at line 2 of bad.sql\n`, 1},
		{asHive, args{"--service", "beeline", "--silent", "--outputformat=csv2", "-e", "select 1 a"}, "a\n1\n", "", 0},
		{asHive, args{"--service", "metastore"}, "", `hq: --service: metastore is not supported(?s:.*)`, 2},
		{asHQ, args{"-S", "--outputformat", "json", "-e", "show databases"}, "{\"resultset\":[\n{\"database_name\":\"d\"},\n{\"database_name\":\"default\"}\n]}\n", "", 0},
		{asHQ, args{"-S", "--outputformat", "table", "-e", "select assert_true(false)"}, "", `FAILED: (?s:.*)`, 1},
		{asHQ, args{"-S", "--force", "-e", "!connect jdbc:mysql://\nselect 1;\n!close\nselect 2"}, "2\n", `FAILED: the URL must .*\nFAILED: there is no connection.*\n`, 0},
		{asHQ, args{"check", "bang.sql", "--warehouse"}, "", `Tried 0 tables: 0 unreadable.\nRead 7 statements in 1 file: 0 refusals, 0 not checked.\n`, 0},
		{asHQ, args{"check", "none"}, "", `FAILED: .*no such file.*\n`, 1},
		{asHQ, args{"check"}, "", `hq: check needs (?s:.*)`, 2},
	} {
		c.check(t)
	}
	if err := os.WriteFile("acid.sql", []byte("\nupdate t set a = 1"), 0o600); err != nil {
		t.Fatal(err)
	}
	call{asHQ, args{"check", "."}, "acid.sql:2: UPDATE is not supported by hq\n", `Read .*: 1 refusal, 0 not checked.\n`, 1}.check(t)
}

func TestBashCompletes(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	for words, want := range map[string]string{"hq ch": "check", "hq -S --hivec": "--hiveconf", "hq --outputformat ma": "markdown"} {
		script := completionScript("bash") + "COMP_WORDS=(" + words + `); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _hq; printf %s "${COMPREPLY[*]}"`
		if got, err := exec.Command("bash", "-c", script).CombinedOutput(); string(got) != want {
			t.Errorf("%s: got %q, %v", words, got, err)
		}
	}
}
