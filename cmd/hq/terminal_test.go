package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
	"golang.org/x/term"
)

// A terminal is hq on a pseudo-terminal, whose screen an emulator keeps.
type terminal struct {
	t       *testing.T
	cmd     *exec.Cmd
	keys    *os.File
	screen  vt10x.Terminal
	changed chan struct{}
}

func newTerminal(t *testing.T, home string, args ...string) *terminal {
	const columns, rows = 80, 24
	s := &terminal{t: t, cmd: command(t, home, os.Args[0], args...), screen: vt10x.New(vt10x.WithSize(columns, rows)), changed: make(chan struct{}, 1)}
	var err error
	s.keys, err = pty.StartWithSize(s.cmd, &pty.Winsize{Cols: columns, Rows: rows})
	check(t, err)
	t.Cleanup(func() {
		_ = s.cmd.Wait() // the test's context has ended it
		s.keys.Close()
	})
	go func() {
		chunk := make([]byte, 64<<10)
		for unread := []byte(nil); ; {
			n, err := s.keys.Read(chunk)
			if err != nil {
				return
			}
			unread = append(unread, chunk[:n]...)
			n, _ = s.screen.Write(unread) // it leaves half a character
			unread = unread[n:]
			select {
			case s.changed <- struct{}{}:
			default:
			}
		}
	}()
	return s
}

func (s *terminal) text() string {
	return strings.TrimRight(regexp.MustCompile(` +\n`).ReplaceAllString(s.screen.String(), "\n"), "\n")
}

// press types keys, and waits until the screen matches a pattern.
func (s *terminal) press(keys, pattern string) {
	s.t.Helper()
	_, err := s.keys.WriteString(keys)
	check(s.t, err)
	for wanted := regexp.MustCompile(pattern); !wanted.MatchString(s.text()); {
		select {
		case <-s.changed:
		case <-time.After(time.Minute):
			s.t.Fatalf("after %q the screen does not match %s:\n%s", keys, pattern, s.text())
		}
	}
}

// endsWith is a pattern for the last lines of the screen, in which … is anything on one line.
func endsWith(lines ...string) string {
	return `(^|\n)` + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(lines, "\n")), "…", ".*") + `$`
}

const (
	up, left               = "\x1b[A", "\x1b[D"
	ctrlC, ctrlD           = "\x03", "\x04"
	ctrlL, ctrlR, ctrlU    = "\x0c", "\x12", "\x15"
	startPaste, endPaste   = "\x1b[200~", "\x1b[201~"
	firstPrompt, timeTaken = "hive>", "Time taken: …"
)

func TestTheShellEditsSeveralLinesAndDrawsATable(t *testing.T) {
	s := newTerminal(t, t.TempDir())
	s.press("", endsWith(firstPrompt))
	s.press(ctrlL+"select 'a;' s,\r2 n", endsWith("hive> select 'a;' s,", "    > 2 n"))
	s.screen.Lock()
	if keyword, text, name := s.screen.Cell(6, 0).FG, s.screen.Cell(14, 0).FG, s.screen.Cell(18, 0).FG; keyword == name || text != vt10x.Green || name != vt10x.DefaultFG {
		t.Errorf("a keyword, a string and a name have the colours %d, %d and %d", keyword, text, name)
	}
	s.screen.Unlock()
	s.press(";"+up+"\x05"+left+left+left+left+"北京\\033[2J\r", endsWith(
		"hive> select 'a;北京\\033[2J' s,",
		"    > 2 n;",
		"+----------------+----+",
		"|       s        | n  |",
		"+----------------+----+",
		"| a;北京\\x1b[2J  | 2  |",
		"+----------------+----+",
		timeTaken+"Fetched: 1 row(s)", firstPrompt))
	s.press("selec 1;\r", endsWith("FAILED: ParseException …", "…", "  selec 1", "  ^", firstPrompt))
	s.press("!outputformat csv2\rselect 1 a; select 2 b;\rselect 3", endsWith("a", "1", timeTaken, "b", "2", timeTaken, "hive> select 3"))
	s.press(ctrlC, endsWith("hive> select 3", firstPrompt))
	s.press("!printf unfinished\r", endsWith("unfinished", firstPrompt))
	s.press(ctrlD, "")
	wantExit(t, s.cmd, 0)
}

func TestAPasteTallerThanTheScreenRunsOnlyOnEnter(t *testing.T) {
	s := newTerminal(t, t.TempDir(), "-S", "--outputformat=hive")
	s.press("", endsWith(firstPrompt))
	s.press(startPaste+"select 0;\rselect 0"+strings.Repeat("\r\t+ 1", 500)+";"+endPaste, endsWith("    >     + 1", "    >     + 1;"))
	s.press(strings.Repeat(up, 501), `^hive> select 0;\n    > select 0\n`)
	s.press("\r", endsWith("    >     + 1;", "0", "500", firstPrompt))
}

func TestThePromptFollowsItsSettings(t *testing.T) {
	s := newTerminal(t, t.TempDir(), "-d", "site=eu", "--hiveconf", "hive.cli.prompt=${site}")
	s.press("", endsWith("eu>"))
	s.press("create database d; use d; set hive.cli.print.current.db=true;\r", endsWith("eu (d)>"))
	s.press("quit\r", "")
	wantExit(t, s.cmd, 0)
}

func TestCompletion(t *testing.T) {
	s := newTerminal(t, t.TempDir(), "-S")
	s.press("create database shop; create table shop.orders (amount int, `order` int); create table visits (visitor string, visit_day date); select 7;\r",
		endsWith("| 7 …", "+…", firstPrompt))
	for keys, want := range map[string]string{
		"SEL":                           "SELECT",
		"select regexp_repl":            "select regexp_replace",
		"select * from vi":              "select * from visits",
		"use sh":                        "use shop",
		"desc shop.o":                   "desc shop.orders",
		"from shop.orders select am":    "from shop.orders select amount",
		"from shop.orders o where o.or": "from shop.orders o where o.`order`",
		"set hive.cli.print.h":          "set hive.cli.print.header",
		"select visito from visits" + strings.Repeat(left, 12): "select visitor from visits",
	} {
		s.press(keys+"\t", endsWith("hive> "+want))
		s.press("\x05"+ctrlU, endsWith(firstPrompt))
	}
	s.press("from visits select visit\t", endsWith("visit_day  visitor", "hive> from visits select visit"))
}

func TestHistoryIsPrivateAndOutlivesTheShell(t *testing.T) {
	home := t.TempDir()
	s := newTerminal(t, home, "-S", "--outputformat=hive")
	s.press("select\r'first';\rset fs.s3a.secret.key=hunter2;\rselect 'second';\r", endsWith("second", firstPrompt))
	s.press(ctrlD, "")
	wantExit(t, s.cmd, 0)
	path := filepath.Join(home, ".local/state/hq/history")
	saved, err := os.ReadFile(path)
	check(t, err)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || strings.Contains(string(saved), "hunter2") {
		t.Errorf("the history has mode %v, and holds %q", info.Mode(), saved)
	}
	s = newTerminal(t, home, "-S", "--outputformat=hive")
	s.press("", endsWith(firstPrompt))
	s.press(up, endsWith("hive> select 'second';"))
	s.press(ctrlR+"FIR", endsWith("search 'FIR': select", "…> 'first';"))
	s.press("\r", endsWith("first", firstPrompt))
}

// slowQuery makes a table of many files, and returns a query that takes long over each.
func slowQuery(t *testing.T, home string) string {
	dir := filepath.Join(home, "data", "slow")
	check(t, os.MkdirAll(dir, 0o700))
	for i := range 26 * 26 {
		name := string([]byte{byte('a' + i/26), byte('a' + i%26)})
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(strings.Repeat("99999\n", 200)), 0o600))
	}
	check(t, command(t, home, os.Args[0], "-e", "create external table slow (n int) location '"+dir+"'").Run())
	return "select count(*) from slow lateral view explode(split(space(n), ' ')) x as s;\r"
}

// wantCtrlCToStopOnlyTheQuery needs the table of slowQuery.
func (s *terminal) wantCtrlCToStopOnlyTheQuery(query, prompt string) {
	s.t.Helper()
	s.press("set hivevar:kept=yes;\r"+query, `\n\[=*> *\] +\d+%  \d+s, \w+ left.*$`)
	s.press(ctrlC, endsWith("…FAILED: Execution Error, the statement was cancelled", prompt))
	if strings.Contains(s.text(), " left") {
		s.t.Errorf("the bar is still there:\n%s", s.text())
	}
	s.press("select '${kept}';\r", endsWith("| yes  |", "+…", timeTaken, prompt))
}

func TestCtrlCStopsOnlyTheQuery(t *testing.T) {
	home := t.TempDir()
	query := slowQuery(t, home)
	s := newTerminal(t, home)
	s.press("", endsWith(firstPrompt))
	s.wantCtrlCToStopOnlyTheQuery(query, firstPrompt)
}

func TestATerminatedShellRestoresTheTerminal(t *testing.T) {
	keys, tty, err := pty.Open()
	check(t, err)
	defer keys.Close()
	defer tty.Close()
	before, err := term.GetState(int(tty.Fd()))
	check(t, err)
	cmd := command(t, t.TempDir(), os.Args[0], "-S")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	check(t, cmd.Start())
	_, err = keys.Read(make([]byte, 1)) // it draws only once the terminal is raw
	check(t, err)
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	wantExit(t, cmd, 143)
	if after, err := term.GetState(int(tty.Fd())); err != nil || *after != *before {
		t.Errorf("got %v, %v; want %v", after, err, before)
	}
}
