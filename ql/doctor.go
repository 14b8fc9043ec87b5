package ql

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"strings"
	"time"

	"hq/internal/conf"
	"hq/internal/sasl"
	"hq/internal/vfs"
	"hq/ql/catalog"
	"hq/ql/catalog/metastore"
	"hq/ql/write"
)

// A Finding is the result of one check of Diagnose. It holds no secret.
type Finding struct {
	Verdict       string // "ok", "note" or "FAIL"
	Subject, Text string
	Fix           string // what the user can do, unless Text says so
}

const verdictFailed = "FAIL"

// Failed reports whether statements will fail until the user acts.
func (f Finding) Failed() bool { return f.Verdict == verdictFailed }

// doctorPatience is how long one check may take.
const doctorPatience = 20 * time.Second

// A doctor runs the checks, each of which adds to found.
type doctor struct {
	*Session
	found     []Finding
	warehouse *write.Warehouse
	location  string // of the default database
}

// Diagnose says what configuration the session has, and tries each service that it names.
// It changes no table.
func (s *Session) Diagnose(ctx context.Context) iter.Seq[Finding] {
	return func(yield func(Finding) bool) {
		d := &doctor{Session: s}
		for _, check := range []func(context.Context){d.checkSite, d.checkKerberos, d.checkAddresses, d.checkCatalog, d.checkLocks, d.checkFiles} {
			bounded, cancel := context.WithTimeoutCause(ctx, doctorPatience, fmt.Errorf("no answer within %v", doctorPatience))
			check(bounded)
			cancel()
			for _, finding := range d.found {
				if ctx.Err() != nil || !yield(finding) {
					return
				}
			}
			d.found = nil
		}
	}
}

func (d *doctor) ok(subject, format string, args ...any) {
	d.found = append(d.found, Finding{Verdict: "ok", Subject: subject, Text: fmt.Sprintf(format, args...)})
}

func (d *doctor) note(subject, text, fix string) {
	d.found = append(d.found, Finding{"note", subject, text, fix})
}

func (d *doctor) fail(subject string, err error, fix string) {
	if errors.Is(err, sasl.ErrLogin) && subject != "Kerberos" {
		fix = "Check the Kerberos login, the service's principal, and that the clocks agree."
	}
	d.found = append(d.found, Finding{verdictFailed, subject, err.Error(), fix})
}

func (d *doctor) checkSite(context.Context) {
	const subject = "configuration"
	site := d.settings.Site()
	for _, file := range site.Files {
		d.ok(subject, "read %s", file)
	}
	if len(site.Files) == 0 {
		d.note(subject, "no site file in "+strings.Join(site.Dirs, " or "), "On a cluster, set HIVE_CONF_DIR and HADOOP_CONF_DIR.")
	}
	for _, name := range []string{"HIVE_CONF_DIR", "HADOOP_CONF_DIR"} {
		if _, err := os.Stat(os.Getenv(name)); err != nil && os.Getenv(name) != "" && !conf.SiteDir.IsSet(d.settings) {
			d.fail(subject, err, "Correct "+name+".")
		}
	}
}

func (d *doctor) checkKerberos(context.Context) {
	if mode, _ := d.settings.Lookup("hadoop.security.authentication"); !conf.MetastoreSASL.Get(d.settings) && !strings.EqualFold(strings.TrimSpace(mode), "kerberos") {
		d.ok("user", "%s, without Kerberos", vfs.User())
		return
	}
	switch _, identity, err := d.engine.login.Client(); {
	case err != nil:
		d.fail("Kerberos", err, "")
	case identity.Expires.IsZero():
		d.ok("Kerberos", "%s, from %s", identity.Principal, identity.Source)
	default:
		d.ok("Kerberos", "%s, from %s, until %s", identity.Principal, identity.Source, identity.Expires.Format(time.RFC3339))
	}
}

// checkAddresses tries each Metastore on its own, since statements go on while any one answers.
func (d *doctor) checkAddresses(ctx context.Context) {
	uris := strings.Split(conf.MetastoreURIs.Get(d.settings), ",")
	for _, uri := range uris {
		alone := d.settings.Clone()
		if len(uris) == 1 || alone.Set(conf.MetastoreURIs.Name(), uri) != nil {
			return
		}
		client, err := metastore.New(alone, d.engine.login)
		if err != nil {
			return // checkCatalog reports it
		}
		if _, err := client.Version(ctx); err != nil {
			d.note("Metastore", err.Error(), "")
		}
		_ = client.Close()
	}
}

func (d *doctor) checkCatalog(ctx context.Context) {
	subject, fix := "catalog", ""
	uris := conf.MetastoreURIs.Get(d.settings)
	if uris != "" {
		subject, fix = "Metastore", "Check that the service runs, that "+conf.MetastoreURIs.Name()+" names it, and that this user may use it."
	}
	warehouse, err := d.connect(ctx)
	var databases []string
	if err == nil {
		databases, err = warehouse.Catalog.Databases(ctx)
	}
	if err != nil {
		d.fail(subject, err, fix)
		return
	}
	if d.warehouse = warehouse; uris == "" {
		d.ok(subject, "embedded, for the warehouse %s; databases: %d", warehouse.Location, len(databases))
	} else {
		version, _ := warehouse.Metastore.Version(ctx)
		d.ok(subject, "Hive %c at %s; databases: %d; %s=%s", version[0], uris, len(databases), conf.Compat.Name(), conf.Compat.Get(d.settings))
	}
	if db, err := warehouse.Catalog.Database(ctx, catalog.DefaultDatabase); err == nil {
		d.location = db.Location
	}
}

func (d *doctor) checkLocks(context.Context) {
	switch {
	case d.warehouse == nil || d.warehouse.Metastore == nil:
	case !conf.Concurrency.Get(d.settings):
		d.note("locks", conf.Concurrency.Name()+" is off", "As with Hive, two machines or users must not write one partition at the same time.")
	case metastore.KeepsLocks(d.settings):
		d.ok("locks", "Hive's, in the Metastore")
	default:
		d.note("locks", "Hive keeps its locks in ZooKeeper, where hq cannot take them", "Do not write a table with hq while a Hive job uses it.")
	}
}

func (d *doctor) checkFiles(ctx context.Context) {
	if root := conf.DefaultFS.Get(d.settings); root != "" {
		location, err := vfs.Qualify("/", root)
		if err == nil {
			_, err = d.engine.fs.Stat(ctx, location)
		}
		if err != nil {
			d.fail("file system", err, "Check "+conf.DefaultFS.Name()+" in core-site.xml, and the namenodes in hdfs-site.xml.")
			return
		}
		d.ok("file system", "%s", root)
	}
	if d.location == "" {
		return
	}
	switch _, err := d.engine.fs.List(ctx, d.location); {
	case err == nil:
		d.ok("warehouse", "%s can be listed", d.location)
	case errors.Is(err, fs.ErrNotExist):
		d.note("warehouse", d.location+" does not exist yet", "")
	case errors.Is(err, fs.ErrPermission):
		d.note("warehouse", err.Error(), "hq reads a table's files as you, not as the user hive: you need access to the directory of each table that you query.")
	default:
		d.fail("warehouse", err, "Check that HADOOP_CONF_DIR describes this file system.")
	}
}
