package ql

import (
	"context"
	"slices"
	"strings"

	"hq/internal/conf"
	"hq/internal/jvm"
	"hq/internal/vfs"
	"hq/ql/parse"
)

// qualifyResource returns the full location of a jar or file. A path with no scheme is local.
func qualifyResource(settings *conf.Settings, path string) (string, error) {
	if scheme, _, _ := vfs.Split(path); scheme == "" {
		return vfs.Qualify(path, vfs.LocalFS)
	}
	return vfs.Qualify(path, conf.DefaultFS.Get(settings))
}

// permitResource refuses a client of the server anything but a jar that the administrator lists.
func (s *Session) permitResource(r parse.Resource) error {
	if !s.settings.Confined() {
		return nil
	}
	wanted, err := qualifyResource(s.settings, r.Location)
	listed := slices.ContainsFunc(conf.List(conf.ServerJars.Get(s.settings)), func(jar string) bool {
		location, _ := qualifyResource(s.settings, jar)
		return location == wanted
	})
	if err == nil && listed && r.Kind == "jar" {
		return nil
	}
	return conf.Refusal("the " + strings.ToUpper(r.Kind) + " " + r.Location + ": it allows only the jars in " + conf.ServerJars.Name())
}

// jarPaths returns the jars in which the session's functions are looked for.
func (s *Session) jarPaths() []string {
	if s.settings.Confined() {
		return conf.List(conf.ServerJars.Get(s.settings))
	}
	paths := jvm.AuxiliaryJars(s.settings)
	for _, jar := range s.resources.added["jar"] {
		paths = append(paths, jar.location)
	}
	return paths
}

// localJar returns the path of a jar on this machine. It copies a remote one the first time.
func (s *Session) localJar(ctx context.Context, path string) (string, error) {
	if local, ok := s.resources.copies[path]; ok {
		return local, nil
	}
	files := s.files()
	if s.settings.Confined() { // the administrator chose the jar, which need not lie where clients may read
		files = s.engine.fs
	}
	location, err := qualifyResource(s.settings, path)
	if err != nil {
		return "", err
	}
	local, err := s.localize(ctx, files, location)
	if err == nil && !vfs.IsLocal(location) {
		if s.resources.copies == nil {
			s.resources.copies = map[string]string{}
		}
		s.resources.copies[path] = local
	}
	return local, err
}

// javaResources returns what a JVM needs of the session. A jar that cannot be had is no error until
// a class is missed: scripts add jars for SerDes that hq has built in.
func (s *Session) javaResources(ctx context.Context) (jvm.Resources, error) {
	found, paths := jvm.Resources{Files: s.resources.files()}, s.jarPaths()
	if s.settings.Confined() && len(paths) == 0 {
		return found, conf.Refusal("Java functions: " + conf.ServerJars.Name() + " lists no jar")
	}
	for _, path := range paths {
		if local, err := s.localJar(ctx, path); err != nil {
			found.Absent = append(found.Absent, err.Error())
		} else {
			found.Jars = append(found.Jars, local)
		}
	}
	return found, ctx.Err()
}

// beginJava lets the statement call Java, and starts nothing.
func (d *driver) beginJava(ctx context.Context) {
	d.call.Java = d.machine.Begin(ctx, d.call.Settings, d.call.Zone)
	d.call.Java.Log = func(printed string) { d.log.note("INFO", "The JVM printed", printed) }
	d.offerResources(ctx)
}

func (d *driver) endJava() error {
	if d.call == nil {
		return nil
	}
	return d.call.Java.End()
}

func (d *driver) offerResources(ctx context.Context) {
	d.call.Java.Use(func() (jvm.Resources, error) { return d.javaResources(ctx) })
}

// addUsed adds to the session what a function's USING clause names, as Hive does.
func (d *driver) addUsed(ctx context.Context, using []parse.Resource) error {
	for _, r := range using {
		if err := d.permitResource(r); err != nil {
			return err
		}
		if slices.ContainsFunc(d.resources.added[r.Kind], func(old resource) bool { return old.location == r.Location || old.shown() == r.Location }) {
			continue
		}
		if r.Kind == "jar" {
			if _, err := d.localJar(ctx, r.Location); err != nil {
				return err
			}
			d.resources.add(r.Kind, resource{location: r.Location})
		} else if err := d.runResources(ctx, &parse.Resources{Verb: "add", Kind: r.Kind, Paths: []string{r.Location}}, d.out); err != nil {
			return err
		}
		d.offerResources(ctx)
	}
	return nil
}
