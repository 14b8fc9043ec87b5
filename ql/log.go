package ql

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"hq/internal/conf"
)

const (
	// maxLogBytes is the size at which hive.log replaces hive.log.1 and starts afresh.
	maxLogBytes = 8 << 20
	// maxLoggedText is how much of a statement or message is logged, in characters.
	maxLoggedText = 4096
	// logDelay is how long an entry may wait for others. A small query's would cost a tenth of its time to write one by one.
	logDelay = 20 * time.Millisecond
)

var lastStatementID atomic.Int64

// A statementLog appends the entries of one statement to hive.log. Each write holds whole entries, so that
// goroutines and processes can share the file. The zero value discards entries.
type statementLog struct {
	file    *logFile
	id      string
	monitor *Monitor // may be nil
}

func logDir(settings *conf.Settings) (string, error) {
	return conf.StatePath(conf.LogDir, settings, "")
}

func openLog(settings *conf.Settings) (statementLog, error) {
	dir, err := logDir(settings)
	if err != nil {
		return statementLog{}, err
	}
	path := filepath.Join(dir, "hive.log")
	switch info, missing := os.Lstat(path); {
	case missing != nil:
		err = os.MkdirAll(dir, 0o700)
	case !info.Mode().IsRegular():
		err = fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxLogBytes:
		err = os.Rename(path, path+".1")
	case info.Mode().Perm() != 0o600:
		err = os.Chmod(path, 0o600)
	}
	if err != nil && !os.IsNotExist(err) { // another process may have just renamed it
		return statementLog{}, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return statementLog{}, err
	}
	return statementLog{file: &logFile{File: file}, id: fmt.Sprintf("%d-%d", os.Getpid(), lastStatementID.Add(1))}, nil
}

func (l statementLog) write(level, format string, args ...any) {
	if l.file != nil {
		fmt.Fprintf(l.file, "%s %s [%s] %s\n", time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), level, l.id, fmt.Sprintf(format, args...))
	}
}

// note logs text that comes from the user or from data, quoted so that it stays on one line.
func (l statementLog) note(level, what, text string) {
	l.write(level, "%s: %.*q", what, maxLoggedText, text)
}

// perf opens a PERFLOG pair in the form of Hive's PerfLogger, and returns the function that closes it.
func (l statementLog) perf(method string) (end func()) {
	start := time.Now()
	l.write("INFO", "<PERFLOG method=%s from=hq>", method)
	return func() {
		took := time.Since(start)
		l.monitor.record(method, took)
		from, to := start.UnixMilli(), start.Add(took).UnixMilli()
		l.write("INFO", "</PERFLOG method=%s start=%d end=%d duration=%d from=hq>", method, from, to, to-from)
	}
}

// timed runs step inside a PERFLOG pair.
func (l statementLog) timed(method string, step func() error) error {
	defer l.perf(method)()
	return step()
}

func (l statementLog) close() {
	if l.file != nil {
		l.file.flush()
		l.file.Close()
	}
}

// A logFile gathers what is written to it for logDelay. It is safe for concurrent use.
type logFile struct {
	*os.File
	mu      sync.Mutex
	pending []byte
	timer   *time.Timer // runs while something is pending
}

func (f *logFile) Write(entry []byte) (int, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.pending) == 0 {
		f.timer = time.AfterFunc(logDelay, f.flush)
	}
	f.pending = append(f.pending, entry...)
	return len(entry), nil
}

func (f *logFile) flush() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.pending) > 0 {
		f.timer.Stop()
		_, _ = f.File.Write(f.pending) // a full disk loses entries, and does not fail the statement
		f.pending = f.pending[:0]
	}
}
