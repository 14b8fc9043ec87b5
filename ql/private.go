package ql

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
)

// secrets returns the paths of hq's credentials, of what configures it, and of what it keeps for all sessions.
func (c *Confinement) secrets() []string {
	settings := c.engine.settings
	log, _ := logDir(settings)
	home, _ := os.UserHomeDir()
	paths := []string{
		"/proc", within(log, "hive.log"), vfs.ScratchRoot(conf.ScratchDir.Get(settings)),
		conf.Keytab.Get(settings), fmt.Sprint("/tmp/krb5cc_", os.Getuid()), "/etc/krb5.conf", within(home, ".aws"),
	}
	for _, name := range []string{"KRB5_CLIENT_KTNAME", "KRB5CCNAME", "KRB5_CONFIG", "HADOOP_TOKEN_FILE_LOCATION",
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE"} {
		paths = append(paths, filepath.SplitList(strings.TrimPrefix(os.Getenv(name), "FILE:"))...)
	}
	if state := c.own.warehouse.State(); vfs.Base(state) != vfs.StateName { // which no session reaches anywhere
		paths = append(paths, state)
	}
	for _, dir := range settings.Site().Dirs {
		paths = append(paths, within(dir, "hive-site.xml")) // one that a client made would be read at the next start
	}
	return slices.Concat(paths, settings.Site().Files)
}

// programs returns the places of the code that hq runs: a client who could write there could run its own.
func programs(settings *conf.Settings) []string {
	own, _ := os.Executable()
	cache, _ := os.UserCacheDir()
	paths := []string{
		own, conf.YarnBinary.Get(settings), conf.JavaHome.Get(settings), within(cache, "hq/java"), os.Getenv("JAVA_HOME"),
		within(os.Getenv("HIVE_HOME"), "lib"), within(os.Getenv("HADOOP_HOME"), "share"), within(os.Getenv("HADOOP_HOME"), "bin"),
	}
	for _, entry := range filepath.SplitList(conf.JavaClassPath.Get(settings)) {
		paths = append(paths, strings.TrimSuffix(entry, "*"))
	}
	remote := conf.List(conf.ServerJars.Get(settings))
	for i, jar := range remote {
		remote[i], _ = qualifyResource(settings, jar)
	}
	if conf.Engine.Get(settings) == "yarn" {
		jobs, _ := vfs.Qualify(conf.JobScratchDir.Get(settings), conf.DefaultFS.Get(settings)) // the default is in a vfs.StateName
		remote = append(remote, jobs)
	}
	return append(paths, remote...)
}

// within returns the path of a name in a directory, or "" for no directory.
func within(dir, name string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, name)
}

// checkPrivate refuses roots that overlap private paths or locations. Hiding a part of a root would
// not do: a link within the root could be turned to it between the check and the use.
func (c *Confinement) checkPrivate(ctx context.Context, paths []string) error {
	overlap := func(a, b string) bool { return vfs.Contains(a, b) || vfs.Contains(b, a) }
	for _, path := range paths {
		named, err := vfs.Qualify(path, vfs.LocalFS)
		if err != nil {
			continue // not set
		}
		resolved, err := c.own.fs.Resolve(ctx, named)
		if err != nil {
			resolved = named
		}
		for _, root := range c.roots {
			if overlap(root.Named, named) || overlap(root.Resolved, resolved) {
				return fault.Errorf(fault.Environment, "clients of the server may reach %s, and so %s, which must stay private. Move one of them, or change %s",
					root.Named, path, conf.Roots.Name())
			}
		}
	}
	return nil
}
