package ql

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/exec"
	"hq/ql/parse"
	"hq/ql/yarn"
)

// jobEnv returns the means to run a plan on YARN.
func (d *driver) jobEnv(env exec.Env) *yarn.Env {
	own := d.files()
	if d.guest != nil {
		own = d.guest.agent.fs
	}
	return &yarn.Env{Env: env, Own: own, User: d.clusterUser, Snapshot: d.snapshot, Hinted: d.mapJoins, Status: d.status}
}

// clusterUser returns the name by which HDFS knows this process, whoever the session's user is.
func (d *driver) clusterUser() string {
	scheme, _ := d.settings.Lookup("hadoop.security.authentication")
	if strings.EqualFold(strings.TrimSpace(scheme), "kerberos") && vfs.User() == vfs.RealUser() {
		if _, identity, err := d.engine.login.Client(); err == nil {
			return identity.User()
		}
	}
	return vfs.User()
}

func (d *driver) status(line string) {
	d.log.note("INFO", "Status", line)
	d.out.warnMu.Lock()
	defer d.out.warnMu.Unlock()
	if d.out.Status != nil {
		d.out.Status(line)
	}
}

var mapJoinHint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)/\*\+[^*]*\*/`) })

// mapJoins returns the aliases in the statement's MAPJOIN hints. To the parser a hint is a comment.
// Text that only looks like one can do no more than choose another way to the same rows.
func (d *driver) mapJoins() (aliases []string) {
	for _, hint := range mapJoinHint().FindAllString(d.written, -1) {
		for _, rest := range strings.Split(strings.ToLower(hint), "mapjoin")[1:] {
			list, _, _ := strings.Cut(rest, ")")
			aliases = append(aliases, strings.FieldsFunc(list, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("(,`", r) })...)
		}
	}
	return aliases
}

func (d *driver) explainJobs(ctx context.Context, jobs *yarn.Env, explain *parse.Explain) error {
	if explain.Analyze {
		return fault.At(fault.Semantic, explain.Pos, "EXPLAIN ANALYZE is not supported with %s=yarn; a query prints the counters of its jobs", conf.Engine.Name())
	}
	lines, err := jobs.Explain(ctx, d.plan)
	if err != nil {
		return err
	}
	return d.out.lines("Explain", lines)
}
