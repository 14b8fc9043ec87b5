package ql

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/jvm"
	"hq/internal/vfs"
	"hq/ops/udf/builtin"
	"hq/ql/analyze"
	"hq/ql/catalog"
	"hq/ql/ddl"
	"hq/ql/parse"
)

// functions are the Java functions that a session knows.
type functions struct {
	temporary map[string]*catalog.Function // with no Database
	// loaded has the full names of the permanent ones that the session has made or called. As in Hive,
	// only those hide a built-in function.
	loaded map[string]bool
}

func newFunctions() functions {
	return functions{temporary: map[string]*catalog.Function{}, loaded: map[string]bool{}}
}

// userFunction returns the Java function that a name means in a database, or nil. A permanent one is
// never cached, so RELOAD FUNCTIONS has nothing to do.
func (d *driver) userFunction(ctx context.Context, database, name string) (*catalog.Function, error) {
	if f := d.functions.temporary[name]; f != nil {
		return f, nil
	}
	if in, plain, qualified := strings.Cut(name, "."); qualified && in != "" {
		database, name = in, plain
	} else if builtin.Lookup(name) != nil && !d.functions.loaded[database+"."+name] {
		return nil, nil
	}
	f, err := d.catalog.Function(ctx, database, name)
	if errors.Is(err, catalog.ErrNotFound) {
		return nil, nil
	}
	return f, err
}

// load has the JVM load the class of a function.
func (d *driver) load(ctx context.Context, f *catalog.Function) (name string, _ jvm.Description, _ error) {
	if name = f.Name; f.Database != "" {
		name = f.FullName()
		d.functions.loaded[name] = true
	}
	if err := d.addUsed(ctx, f.Resources); err != nil {
		return "", jvm.Description{}, fault.Errorf(fault.KindOf(err), "%s (%s): %w", name, f.Class, err)
	}
	description, err := d.call.Java.Describe(name, f.Class)
	return name, description, err
}

// findFunction is an analyze.FindFunction. Hive leaves a view's functions without their database, and
// looks for them in the current one.
func (d *driver) findFunction(ctx context.Context, database, name string) (*jvm.Function, error) {
	f, err := d.userFunction(ctx, database, name)
	if f == nil && err == nil && database != d.database {
		f, err = d.userFunction(ctx, d.database, name)
	}
	if f == nil || err != nil {
		return nil, err
	}
	name, description, err := d.load(ctx, f)
	return &jvm.Function{Name: name, Kind: description.Kind, Class: f.Class}, err
}

func (d *driver) createFunction(ctx context.Context, s *parse.CreateFunction) error {
	f := &catalog.Function{Name: s.Name.Name, Class: s.Class, Resources: slices.Clone(s.Using), Owner: d.call.User, Created: d.call.Now.Unix()}
	if !s.Temporary {
		f.Database = cmp.Or(s.Name.Database, d.database)
		if err := d.makeLasting(f.Resources); err != nil {
			return err
		}
	}
	if err := d.checkClass(ctx, f); err != nil {
		return fault.Locate(s.Pos, err)
	}
	if s.Temporary {
		d.functions.temporary[f.Name] = f
		delete(d.macros, f.Name)
		return nil
	}
	err := d.catalog.CreateFunction(ctx, f)
	if err == nil {
		d.functions.loaded[f.FullName()] = true
	}
	return err
}

// makeLasting spells locations so that they mean the same in any working directory, and refuses those
// that other machines of a cluster could not read.
func (d *driver) makeLasting(resources []parse.Resource) error {
	for i, r := range resources {
		location, err := qualifyResource(d.settings, r.Location)
		if err != nil {
			return err
		}
		if defaultFS := conf.DefaultFS.Get(d.settings); vfs.IsLocal(location) && defaultFS != "" && !vfs.IsLocal(defaultFS) {
			return fault.Errorf(fault.Semantic, "Hive warehouse is non-local, but %s specifies file on local filesystem; copy it to %s, or make the function TEMPORARY", r.Location, defaultFS)
		}
		resources[i].Location = resource{location: location}.shown()
	}
	return nil
}

// checkClass makes sure that a class exists. It starts the JVM only for one that is neither in an
// added jar nor Hive's own, which is nearly always a mistake.
func (d *driver) checkClass(ctx context.Context, f *catalog.Function) error {
	if f.Class == "" || strings.ContainsFunc(f.Class, func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune("._$", c)
	}) {
		return fault.Errorf(fault.Semantic, "Class %s not found: that is not the name of a class", f.Class)
	}
	if err := d.addUsed(ctx, f.Resources); err != nil {
		return err
	}
	resources, err := d.javaResources(ctx)
	switch {
	case err != nil || jvm.HasClass(resources.Jars, f.Class):
		return err
	case d.settings.Confined():
		return conf.Refusal("the class " + f.Class + ", which is in none of the jars of " + conf.ServerJars.Name())
	case strings.HasPrefix(f.Class, "org.apache.hadoop.hive."):
		return nil
	}
	if _, err := d.call.Java.Describe(f.Name, f.Class); err != nil {
		return fault.Errorf(fault.Semantic, "Class %s not found; check its name, or ADD JAR first: %w", f.Class, err)
	}
	return nil
}

func (d *driver) dropFunction(ctx context.Context, s *parse.DropFunction) error {
	name := strings.TrimPrefix(s.Name.Database+"."+s.Name.Name, ".")
	f, err := d.userFunction(ctx, d.database, name)
	if f != nil && f.Database == "" && !s.Temporary { // it hides any permanent one
		f, err = d.userFunction(ctx, d.database, d.database+"."+name)
	}
	switch {
	case err != nil:
		return err
	case f == nil && builtin.Lookup(name) != nil:
		return fault.At(fault.Semantic, s.Name.Pos, "Cannot drop native function %s", name)
	case f == nil && !s.IfExists && !conf.DropIgnoresMissing.Get(d.settings):
		return fault.At(fault.Semantic, s.Name.Pos, "Invalid function %s", name)
	case s.Temporary:
		delete(d.functions.temporary, name)
	case f != nil:
		delete(d.functions.loaded, f.FullName())
		return d.catalog.DropFunction(ctx, f.Database, f.Name)
	}
	return nil
}

func (d *driver) createMacro(macro *parse.CreateMacro) error {
	if err := analyze.CheckMacro(d.analyzeEnv(), macro); err != nil {
		return err
	}
	d.macros[macro.Name] = macro
	delete(d.functions.temporary, macro.Name)
	return nil
}

func (d *driver) showFunctions(ctx context.Context, pattern *string) error {
	names, err := d.catalog.FunctionNames(ctx)
	if err != nil {
		return err
	}
	names = slices.AppendSeq(slices.AppendSeq(append(names, builtin.Names()...), maps.Keys(d.macros)), maps.Keys(d.functions.temporary))
	slices.Sort(names)
	return d.out.lines("tab_name", ddl.Matching(pattern, slices.Compact(names)))
}

func (d *driver) describeFunction(ctx context.Context, s *parse.DescribeFunction) error {
	lines := []string{"There is no documentation for function '" + s.Name + "'"}
	switch f, err := d.userFunction(ctx, d.database, s.Name); {
	case d.macros[s.Name] != nil:
	case err != nil:
		return err
	case f == nil:
		lines = builtin.Describe(s.Name, s.Extended)
	default:
		_, description, err := d.load(ctx, f)
		if err != nil {
			return err
		}
		lines = describeJava(f, description, s, lines[0])
	}
	return d.out.lines("tab_name", strings.Split(strings.Join(lines, "\n"), "\n"))
}

func describeJava(f *catalog.Function, description jvm.Description, s *parse.DescribeFunction, undocumented string) []string {
	lines := []string{cmp.Or(strings.ReplaceAll(description.Summary, "_FUNC_", s.Name), undocumented)}
	if !s.Extended {
		return lines
	}
	if description.Manual != "" {
		lines = append(lines, strings.ReplaceAll(description.Manual, "_FUNC_", s.Name))
	}
	kind := "PERSISTENT"
	if f.Database == "" {
		kind = "TEMPORARY"
	}
	lines = append(lines, "Function class:"+f.Class, "Function type:"+kind)
	for _, r := range f.Resources {
		lines = append(lines, "Resource:"+r.Location)
	}
	return lines
}
