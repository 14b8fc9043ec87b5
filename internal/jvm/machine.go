// Package jvm runs Hive's Java functions in a side process, with which it exchanges whole batches.
// That process is the Java source in bridge, compiled on first use against the user's own Hive.
package jvm

import (
	"context"
	"runtime"
	"sync"
	"time"

	"hq/internal/conf"
)

// maxChannels bounds how many calls can be in one JVM at once.
const maxChannels = 128

// A Machine keeps a session's JVM between its statements. One starts when a statement first needs it,
// and another if it has died or a second statement overlaps. The zero value is ready to use, also concurrently.
type Machine struct {
	mu     sync.Mutex
	idle   *process
	closed bool
}

// A config is the settings that a running JVM cannot change.
type config struct {
	home, classPath, options, scratch string
	channels                          int
}

func configOf(settings *conf.Settings) config {
	return config{
		home: conf.JavaHome.Get(settings), classPath: conf.JavaClassPath.Get(settings), options: conf.JavaOptions.Get(settings),
		scratch:  conf.ScratchDir.Get(settings),
		channels: min(max(conf.Threads.Get(settings), runtime.GOMAXPROCS(0)), maxChannels),
	}
}

// Begin returns the means for one statement to call Java, and starts nothing. The JVM is killed if ctx
// is cancelled after the statement has used it, and before End.
func (m *Machine) Begin(ctx context.Context, settings *conf.Settings, zone *time.Location) *Statement {
	return &Statement{machine: m, ctx: ctx, settings: settings, zone: zone}
}

// Close ends the JVM, with every program that it started. One that is in use ends with its statement.
func (m *Machine) Close() error {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	return m.put(m.takeIdle())
}

func (m *Machine) takeIdle() (p *process) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p, m.idle = m.idle, nil
	return p
}

// take returns a live JVM for one statement, whose jars are given.
func (m *Machine) take(ctx context.Context, c config, jars []string) (*process, error) {
	if p := m.takeIdle(); p != nil && p.config == c && p.alive() {
		return p, nil
	} else if err := p.close(); err != nil {
		return nil, err
	}
	found, err := findInstallation(ctx, c, jars)
	if err != nil {
		return nil, err
	}
	return start(ctx, found, c)
}

// put keeps a JVM for the next statement, or ends it.
func (m *Machine) put(p *process) error {
	m.mu.Lock()
	if p != nil && p.alive() && !m.closed {
		p, m.idle = m.idle, p
	}
	m.mu.Unlock()
	return p.close()
}
