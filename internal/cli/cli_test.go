package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
)

// inHome gives the test a home of its own as its working directory, with the given files in it.
func inHome(t *testing.T, files map[string]string) {
	home := t.TempDir()
	t.Chdir(home)
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_DATA_HOME", "XDG_STATE_HOME", "HIVE_HOME", "HIVE_CONF_DIR", "HADOOP_HOME", "HADOOP_CONF_DIR"} {
		t.Setenv(name, "")
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

type args = []string

func TestAMissingSiteDirectoryIsNamed(t *testing.T) {
	inHome(t, nil)
	for _, c := range []struct {
		dir   string
		args  args
		warns bool
	}{{"nowhere", nil, true}, {".", nil, false}, {"nowhere", args{"--config", "."}, false}} {
		t.Setenv("HADOOP_CONF_DIR", ".")
		t.Setenv("HIVE_CONF_DIR", c.dir)
		var stdout, stderr strings.Builder
		Run(t.Context(), append(c.args, "-S", "-e", "select 1"), Streams{In: strings.NewReader(""), Out: &stdout, Err: &stderr})
		if strings.Contains(stderr.String(), "HIVE_CONF_DIR="+c.dir+" names no directory") != c.warns {
			t.Errorf("%s, %q: got %q", c.dir, c.args, &stderr)
		}
	}
}

func TestRuns(t *testing.T) {
	inHome(t, map[string]string{
		".hiverc":  "set hivevar:from=hiverc;\ncreate temporary macro two() 2;",
		"init.sql": "set hivevar:from=init",
		"crlf.sql": "\ufeff-- it's a comment;\r\nselect 'a\r\nb';\r\nselect 2 -- last",
		"bad.sql":  "select 1;\n\nselect 2,\n\t'中', nosuch;\nselect 3",
		"loop.sql": "source loop.sql",
	})
	t.Setenv("GREETING", "hello")
	for _, c := range []struct {
		args          args
		stdin, stdout string
		stderr        string // a pattern for all of it
		code          int
	}{
		{args: args{"-e", "select 1, null"}, stdout: "1\tNULL\n", stderr: `OK\nTime taken: \d+\.\d{3} seconds, Fetched: 1 row\(s\)\n`},
		{args: args{"-e", "set a=1; create database d"}, stderr: `OK\nTime taken: [\d.]+ seconds\n`},
		{args: args{"-S", "--database", "D", "-e", "select current_database()"}, stdout: "d\n"},
		{args: args{"--database", "d`; drop database `d", "-e", "select 1"}, stderr: `FAILED: SemanticException .*(?s:.*)`, code: 1},
		{args: args{"-S", "-e", "select '${from}', two()"}, stdout: "hiverc\t2\n"},
		{args: args{"-S", "-i", "init.sql", "-e", "select '${from}'; select two()"}, stdout: "init\n", stderr: `FAILED: (?s:.*)`, code: 1},
		{args: args{"--silent", "-hiveconf", "k=a=b", "--hivevar=v=1", "-d", "w=2", "-e", "select '${hiveconf:k} ${system:k} ${v}${hivevar:w} ${env:GREETING}'"},
			stdout: "a=b a=b 12 hello\n"},
		{args: args{"-S", "-v", "-e", "select 1"}, stdout: "1\n", stderr: `select 1\n`},
		{args: args{"-S", "-f", "crlf.sql"}, stdout: "a\nb\n2\n"},
		{args: args{"-S", "-e", "select sum(n) from '-'"}, stdin: "name,n\na,1\nb,2\n", stdout: "3\n"},
		{args: args{"-S", "-e", ""}, stdin: "select 1"},
		{args: args{"-S"}, stdin: "\ufeffselect ';';\n!echo a > b\nselect\n2;\nsource crlf.sql", stdout: ";\na > b\n2\na\nb\n2\n"},
		{args: args{"-S"}, stdin: "select 1;\n\nselec 2; select 3", stdout: "1\n", stderr: `FAILED: (?s:.*)at line 3 of <stdin>\n`, code: 1},
		{args: args{"-S"}, stdin: "set a=';'; set b=it's;\nset a; set b", stdout: "a=';'\nb=it's\n"},
		{args: args{"-S", "-e", "select 1; quit; select 2"}, stdout: "1\n"},
		{args: args{"-S", "-e", "create table t (id int); set hive.cli.print.header=true; select * from t; select 1, 2 b; set x"},
			stdout: "t.id\n_c0\tb\n1\t2\nx is undefined\n"},
		{args: args{"-S", "-f", "bad.sql"}, stdout: "1\n", code: 1,
			stderr: `FAILED: SemanticException line 2:6 .*nosuch.*\n   '中', nosuch\n {9}\^\n  at line 4 of bad.sql\n`},
		{args: args{"-S", "--hiveconf", "hive.cli.errors.ignore=true", "-e", "source bad.sql; !false; select 4"},
			stdout: "1\n3\n4\n", stderr: `FAILED: (?s:.*)FAILED: command false failed: exit status 1\n`},
		{args: args{"-e", "select assert_true(false)"}, stderr: `FAILED: Execution Error, (?s:.*)`, code: 1},
		{args: args{"-f", "loop.sql"}, stderr: `FAILED: .*deeper than the limit of 64\n.*\n`, code: 1},
		{args: args{"-f", "none.sql"}, stderr: `FAILED: .*none.sql: no such file.*\n`, code: 1},
		{args: args{"--help"}, stdout: usage},
		{args: args{"help"}, stdout: usage},
		{args: args{"-S", "--nullemptystring", "--showHeader", "-e", "select null a, 'NULL' b, array(null, 1) c"}, stdout: "a\tb\tc\n\tNULL\t[null,1]\n"},
		{args: args{"--config", "nowhere", "-e", "select 1"}, stderr: `hq: cannot read the cluster's configuration: stat nowhere: (?s:.*)`, code: 2},
		{args: args{"doctor", "--hiveconf", "hq.conf.dir=.:nowhere"}, stderr: `hq: .* stat nowhere: (?s:.*)`, code: 2},
		{args: args{"--version"}, stdout: version() + "\n"},
		{args: args{"-e", "select 1", "-f", "crlf.sql"}, stderr: `hq: -e and -f (?s:.*)`, code: 2},
		{args: args{"--hiveconf", "k"}, stderr: `hq: .*KEY=VALUE(?s:.*)`, code: 2},
		{args: args{"--hiveconf", "hq.threads=many"}, stderr: `hq: Invalid value 'many' for hq.threads(?s:.*)`, code: 2},
		{args: args{"select 1"}, stderr: `hq: unexpected argument (?s:.*)`, code: 2},
	} {
		var stdout, stderr strings.Builder
		code := Run(t.Context(), c.args, Streams{In: iotest.OneByteReader(strings.NewReader(c.stdin)), Out: &stdout, Err: &stderr})
		if code != c.code || stdout.String() != c.stdout || !regexp.MustCompile(`^`+c.stderr+`$`).MatchString(stderr.String()) {
			t.Errorf("hq %q\n got %d, stdout %q, stderr %q\nwant %d, stdout %q, stderr %q",
				c.args, code, &stdout, &stderr, c.code, c.stdout, c.stderr)
		}
	}
}

func TestLostOutputFailsEvenWhenErrorsAreIgnored(t *testing.T) {
	inHome(t, nil)
	readOnly, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer readOnly.Close()
	var stderr strings.Builder
	code := Run(t.Context(), args{"-e", "set hive.cli.errors.ignore=true; select 1"}, Streams{Out: readOnly, Err: &stderr})
	if code != 1 || !strings.Contains(stderr.String(), "FAILED: could not write to standard output") {
		t.Errorf("got %d, %q", code, &stderr)
	}
}

func TestExcerptOfALongLine(t *testing.T) {
	got := excerpt(strings.Repeat("a", 1000)+"X"+strings.Repeat("b", 1000), 1000)
	line, pointer, _ := strings.Cut(got, "\n")
	if len(line) > 120 || strings.Index(line, "X") != strings.Index(pointer, "^") {
		t.Errorf("got\n%s", got)
	}
}
