package conf

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"hq/internal/fault"
)

// siteFiles are read in this order, so that a later one overrides what is not final.
var siteFiles = [...]string{"core-site.xml", "hdfs-site.xml", "hive-site.xml"}

// MetastoreDatabase is the key by which Hive finds the Metastore's own database.
const MetastoreDatabase = "javax.jdo.option.ConnectionURL"

// maxIncludes bounds the files that one site file may pull in, which also ends a cycle.
const maxIncludes = 200

// A Site is a cluster's configuration: what its hive-site.xml, core-site.xml and hdfs-site.xml say,
// with variables expanded. It never changes, and a nil Site is empty.
type Site struct {
	// Dirs are the directories that were searched, and Files what was read, includes too.
	Dirs, Files []string

	properties map[string]*property // declared keys are stored under their current name
}

type property struct {
	value, file   string
	final, secret bool
}

// SiteDirs returns the directories in which Hive's launcher would look, Hive's before Hadoop's.
func SiteDirs() []string {
	dirs := func(own, home string, below []string, usual string) []string {
		if dir := os.Getenv(own); dir != "" {
			return []string{dir}
		}
		if home = os.Getenv(home); home == "" {
			return []string{usual}
		}
		for i := range below {
			below[i] = filepath.Join(home, below[i])
		}
		return below
	}
	return append(dirs("HIVE_CONF_DIR", "HIVE_HOME", []string{"conf"}, "/etc/hive/conf"),
		dirs("HADOOP_CONF_DIR", "HADOOP_HOME", []string{"etc/hadoop", "conf"}, "/etc/hadoop/conf")...)
}

// LoadSite reads each site file from the first of dirs that has it, as from a class path.
func LoadSite(dirs []string) (*Site, error) {
	site := &Site{Dirs: dirs, properties: map[string]*property{}}
	for _, name := range siteFiles {
		for _, dir := range dirs {
			err := site.read(filepath.Join(dir, name))
			if err == nil {
				break
			}
			if !errors.Is(err, fs.ErrNotExist) {
				return nil, fault.Errorf(fault.Environment, "cannot read the cluster's configuration: %w", err)
			}
		}
	}
	site.markSecrets()
	return site, site.expand()
}

// An element is any element of a site file. Hadoop also takes a property's parts as attributes.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       string     `xml:",chardata"`
	Children   []element  `xml:",any"`
}

func (e *element) part(name string) (string, bool) {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			return child.Text, true
		}
	}
	for _, attribute := range e.Attributes {
		if attribute.Name.Local == name {
			return attribute.Value, true
		}
	}
	return "", false
}

func (s *Site) read(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if s.Files = append(s.Files, path); len(s.Files) > maxIncludes {
		return fmt.Errorf("%s: over %d files are included; does one include itself?", path, maxIncludes)
	}
	root, err := parseXML(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return s.take(root, path)
}

func (s *Site) take(e *element, path string) error {
	switch e.XMLName.Local {
	case "property":
		s.define(e, path)
	case "include":
		return s.include(e, path)
	case "configuration", "fallback":
		for i := range e.Children {
			if err := s.take(&e.Children[i], path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Site) define(e *element, path string) {
	name, _ := e.part("name")
	value, _ := e.part("value")
	final, _ := e.part("final")
	name = currentName(strings.TrimSpace(name))
	old := s.properties[name]
	switch isFinal := strings.TrimSpace(final) == "true"; {
	case name == "" || old != nil && old.final:
	case value != "" || isFinal && old == nil:
		s.properties[name] = &property{value: value, file: path, final: isFinal}
	case isFinal: // as in Hadoop's Configuration, an empty value overrides nothing
		old.final = true
	}
}

func (s *Site) include(e *element, path string) error {
	href, _ := e.part("href")
	target := strings.TrimPrefix(href, "file:")
	if strings.Contains(target, "://") {
		return fmt.Errorf("%s: only a local file can be included", path)
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	err := s.read(target)
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if i := slices.IndexFunc(e.Children, func(child element) bool { return child.XMLName.Local == "fallback" }); i >= 0 {
		return s.take(&e.Children[i], path)
	}
	return fmt.Errorf("%s includes %s, which does not exist", path, target)
}

// lookup returns a property that has a value, or nil.
func (s *Site) lookup(name string) *property {
	if s == nil || s.properties[name] == nil || s.properties[name].value == "" {
		return nil
	}
	return s.properties[name]
}

// UseSite lays a cluster's configuration below the values that are set. It refuses a value that
// does not suit a declared key, unless that key is set.
func (s *Settings) UseSite(site *Site) error {
	for _, d := range declared {
		p := site.lookup(d.name)
		if _, overridden := s.values[d.name]; p == nil || overridden {
			continue
		}
		if p.secret {
			return fault.Errorf(fault.Environment, "%s: the value of %s holds a secret, and hq would show it", p.file, d.name)
		}
		if err := d.check(strings.TrimSpace(p.value)); err != nil {
			return fault.Errorf(fault.Environment, "%s: invalid value '%s' for %[3]s: %[4]w. Correct it, or override it with --hiveconf %[3]s=VALUE", p.file, p.value, d.name, err)
		}
	}
	s.site = site
	// Whoever asks for another warehouse, as tests and examples do, must not get the cluster's tables.
	dir, asked := s.Explicit(WarehouseDir.name)
	_, named := s.Explicit(MetastoreURIs.name)
	if theirs := site.lookup(WarehouseDir.name); asked && !named && (theirs == nil || theirs.value != dir) &&
		(site.lookup(MetastoreURIs.name) != nil || site.lookup(MetastoreDatabase) != nil) {
		return s.Set(MetastoreURIs.name, "")
	}
	return nil
}

// Site returns what UseSite was given, or nil.
func (s *Settings) Site() *Site {
	if s == nil {
		return nil
	}
	return s.site
}

// Source returns the site file that gives a key its value, or "" if none does.
func (s *Settings) Source(name string) string {
	if _, set := s.Explicit(name); set {
		return ""
	}
	return cmp.Or(s.Site().lookup(currentName(name)), new(property)).file
}

// Properties returns a new map of everything that was set or that the site says, secrets included.
// It is for the clients of a cluster's services, which must never show a value that IsSecret.
func (s *Settings) Properties() map[string]string {
	all := map[string]string{}
	if site := s.Site(); site != nil {
		for name, p := range site.properties {
			all[name] = strings.TrimSpace(p.value)
		}
	}
	for name, value := range s.Changed() {
		all[name] = strings.TrimSpace(value)
	}
	return all
}
