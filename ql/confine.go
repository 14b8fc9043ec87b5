package ql

import (
	"cmp"
	"fmt"
	"strings"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/internal/fault"
	"hq/internal/vfs"
	"hq/ql/parse"
	"hq/ql/write"
)

// A guest is what a session has if it belongs to a client of the server. Four places confine it, each
// refusing what it does not list: admit for statements, conf.Settings for settings, vfs.Confined for
// files, and guestVariable for what the client may read.
type guest struct {
	user     string
	mayWrite bool
	files    *vfs.Confined
	agent    *agent

	confinement *Confinement
	released    bool
}

// admit refuses a statement that the guest may not run. A nil guest may run all.
func (g *guest) admit(statement parse.Statement) error {
	if g == nil {
		return nil
	}
	switch s := statement.(type) {
	case *parse.Query, *parse.Set, *parse.Reset, *parse.Use, *parse.Show, *parse.Describe, *parse.DescribeDatabase,
		*parse.ShowFunctions, *parse.DescribeFunction, *parse.CreateMacro, *parse.DropMacro, *parse.Reload:
		return nil
	case *parse.CreateFunction: // permitResource and checkClass confine it
		return g.checkWriterUnless(s.Temporary)
	case *parse.DropFunction:
		return g.checkWriterUnless(s.Temporary)
	case *parse.Explain:
		return g.admit(s.Statement)
	case *parse.Insert, *parse.Load, *parse.Truncate, *parse.Msck, *parse.Analyze,
		*parse.CreateDatabase, *parse.AlterDatabase, *parse.DropDatabase,
		*parse.CreateTable, *parse.CreateView, *parse.AlterTable, *parse.DropTable:
		return g.checkWriter()
	case *parse.Resources:
		if s.Verb != "add" || s.Kind == "jar" { // permitResource confines a jar
			return nil
		}
		return conf.Refusal("ADD " + strings.ToUpper(s.Kind))
	case *parse.DFS:
		return conf.Refusal("dfs")
	}
	return conf.Refusal("the statement " + strings.TrimPrefix(fmt.Sprintf("%T", statement), "*parse."))
}

func (g *guest) checkWriterUnless(temporary bool) error {
	if temporary {
		return nil
	}
	return g.checkWriter()
}

func (g *guest) checkWriter() error {
	if g.mayWrite {
		return nil
	}
	return fault.Errorf(fault.Semantic, "%w: %s may not write or run DDL; %s lists who may", conf.ErrRefused, g.user, conf.Writers.Name())
}

// guestVariable is variable for a guest, who sees its own variables and little of the server's.
func (s *Session) guestVariable(name string) (string, bool) {
	namespace, key := cutNamespace(name)
	if value, ok := s.variables[cmp.Or(namespace, hivevarPrefix)+key]; ok {
		return value, true
	}
	switch {
	case name == systemPrefix+"user.name":
		return s.guest.user, true
	case namespace == hiveconfPrefix && s.settings.Shows(key):
		return s.settings.Lookup(key)
	}
	return "", false
}

// checkReadable tells a guest why a variable of the server's process has no value.
func (s *Session) checkReadable(name string) error {
	if namespace, _ := cutNamespace(name); s.guest == nil || namespace != envPrefix && namespace != systemPrefix {
		return nil
	}
	if _, own := s.guestVariable(name); own {
		return nil
	}
	return conf.Refusal("reading " + name)
}

// startingSettings returns a copy of the settings that the session starts with.
func (s *Session) startingSettings() *conf.Settings {
	if s.guest == nil {
		return s.engine.settings.Clone()
	}
	settings := s.guest.agent.settings.Clone()
	settings.Confine()
	return settings
}

// currentWarehouse returns the session's warehouse.
func (s *Session) currentWarehouse() (*write.Warehouse, error) {
	if s.guest == nil {
		return s.engine.warehouse(s.settings)
	}
	return s.guest.agent.warehouse, nil
}

// estimates returns what is known of the files that the session's user has read.
func (s *Session) estimates() *inputformat.Estimates {
	if s.guest == nil {
		return &s.engine.estimates
	}
	return s.guest.agent.estimates
}

// view returns a warehouse with its files reached as the session reaches them.
func (s *Session) view(warehouse *write.Warehouse) *write.Warehouse {
	if s.guest == nil {
		return warehouse.On(s.files())
	}
	return warehouse.Confined(s.guest.files, s.guest.agent.fs)
}
