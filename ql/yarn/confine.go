package yarn

import (
	"strconv"
	"strings"
	"unicode"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
)

// The tasks of a server's client have no confined file system. They need none: they open only the
// pieces and the staging directory that the client's own has allowed, and on HDFS no link can take the place of those.

// checkAllowed refuses a session whose jobs could not keep its promises.
func (e *Env) checkAllowed() error {
	settings := e.settings()
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	scheme, _, _ := vfs.Split(conf.DefaultFS.Get(settings))
	switch {
	case conf.ProxyUser.Get(settings) != "":
		return fault.Errorf(fault.Semantic, "%s=yarn is not supported with %s or %s", conf.Engine.Name(), conf.DoAs.Name(), conf.ProxyUser.Name())
	case strings.ContainsFunc(conf.Queue.Get(settings), odd): // Hadoop would expand ${env.NAME} in it
		return fault.Errorf(fault.Semantic, "%s is not the name of a queue: '%s'", conf.Queue.Name(), conf.Queue.Get(settings))
	case scheme != "hdfs":
		return settings.Permit("jobs on YARN unless " + conf.DefaultFS.Name() + " is HDFS")
	}
	return nil
}

// bounded keeps a number that a server's client has chosen within the default of a key.
func bounded(settings *conf.Settings, n int, limit conf.Key[int]) int {
	if settings.Confined() {
		return min(n, limit.Get(nil))
	}
	return n
}

// leastClientSplit keeps a server's client from making more tasks than the server can list.
const leastClientSplit = 16 << 20

// splitEnv returns the environment in which a table is cut into splits.
func (e *Env) splitEnv() (inputformat.Env, error) {
	env := e.Scan
	if size := conf.SplitMaxSize.Get(e.settings()); !e.settings().Confined() || size <= 0 || size >= leastClientSplit {
		return env, nil
	}
	call := *env.Call
	call.Settings, env.Call = call.Settings.Clone(), &call
	return env, call.Settings.Set(conf.SplitMaxSize.Name(), strconv.Itoa(leastClientSplit))
}
