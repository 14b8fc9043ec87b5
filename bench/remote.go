package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"hq/internal/conf"
	"hq/internal/filesystems"
	"hq/internal/vfs"
)

const remoteLine = "%-24s %10s %10s %10s %10s %8s\n"

// A remote is hq with a directory on the plain HDFS of .ci/cluster, which keeps data between runs.
type remote struct {
	*options
	hq        *worker
	files     *vfs.Router
	dir       string
	namenodes []string
}

func onHDFS(o *options, run func(*remote) error) error {
	cluster := os.Getenv("HQ_TEST_HDFS")
	site, err := conf.LoadSite(conf.SiteDirs())
	if cluster == "" || os.Getenv("HQ_TEST_KEYTAB") != "" {
		return errors.New(`this suite needs an HDFS without Kerberos: run eval "$(.ci/cluster up)" first`)
	}
	settings := conf.Of("dfs.blocksize", "128m", "dfs.replication", "1")
	if err := errors.Join(err, settings.UseSite(site)); err != nil {
		return err
	}
	properties := settings.Properties()
	r := &remote{options: o, files: filesystems.New(properties, nil), dir: cluster + "/bench"}
	defer r.files.Close()
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if strings.HasPrefix(key, "dfs.namenode.rpc-address") {
			r.namenodes = append(r.namenodes, properties[key])
		}
	}
	if r.hq, err = startWorker("hq", o); err != nil {
		return err
	}
	defer r.hq.close()
	return run(r)
}

// prepared returns a directory of the cluster, which fill makes the first time.
func (r *remote) prepared(name string, fill func(ctx context.Context, dir string) error) (string, error) {
	ctx, dir := context.Background(), r.dir+"/"+name
	if found, err := vfs.Exists(ctx, r.files, dir); found || err != nil {
		return dir, err
	}
	draft := dir + ".partial"
	if err := errors.Join(r.files.RemoveAll(ctx, draft), r.files.MkdirAll(ctx, r.dir), fill(ctx, draft)); err != nil {
		return "", err
	}
	return dir, r.files.Rename(ctx, draft, dir)
}

// measure returns a query's answer, and its best figures.
func (r *remote) measure(query string) (rows [][]cell, best figure, err error) {
	rows, err = r.hq.query(query)
	for run := 0; run < r.runs && err == nil && !r.checkOnly; run++ {
		var reply *response
		if reply, err = r.hq.do(request{SQL: query, Timeout: r.timeout}); err == nil {
			best.add(reply)
		}
	}
	return rows, best, err
}

// runLatency reads 10,000 small files while each call to a namenode or datanode takes 5 ms longer.
// Made one after another, those calls would take at least their number times that.
func runLatency(o *options) error {
	return onHDFS(o, func(r *remote) error {
		count := max(20, int(10_000*min(o.scale, 1)))
		dir, err := r.prepared(fmt.Sprint("small-", count), func(ctx context.Context, dir string) error { return r.writeSmall(ctx, dir, count) })
		if err != nil {
			return err
		}
		network := new(slowNetwork)
		defer network.close()
		setup := []string{"SET dfs.ha.namenodes.slow=0,1"}
		for i, namenode := range r.namenodes {
			address, err := network.front(namenode, network.relayCalls)
			if err != nil {
				return err
			}
			setup = append(setup, fmt.Sprintf("SET dfs.namenode.rpc-address.slow.%d=%s", i, address))
		}
		slow := "hdfs://slow" + vfs.Path(dir)
		if err := r.hq.exec(append(setup,
			"CREATE EXTERNAL TABLE flat (n BIGINT) LOCATION '"+slow+"/flat'",
			"CREATE EXTERNAL TABLE partitioned (n BIGINT) PARTITIONED BY (k INT) LOCATION '"+slow+"/partitioned'", "MSCK REPAIR TABLE partitioned",
		)...); err != nil {
			return err
		}
		fmt.Fprintf(o.out, "\n%d small files on HDFS, %v added to each call, %d threads\n", count, addedLatency, o.threads)
		fmt.Fprintf(o.out, remoteLine, "", "calls", "serial ms", "hq ms", "hq CPU", "faster")
		for _, table := range []string{"flat", "partitioned"} {
			if err := r.readSmall(network, table, count); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *remote) writeSmall(ctx context.Context, dir string, count int) error {
	var writes errgroup.Group
	writes.SetLimit(16)
	for i := range count {
		var rows []byte
		for n := range rowsPerPartition {
			rows = fmt.Appendln(rows, i*rowsPerPartition+n)
		}
		for _, name := range []string{"%s/flat/%d", "%s/partitioned/k=%d/0"} {
			loc := fmt.Sprintf(name, dir, i)
			writes.Go(func() error {
				return errors.Join(r.files.MkdirAll(ctx, vfs.Dir(loc)), vfs.WriteFile(ctx, r.files, loc, rows))
			})
		}
	}
	return writes.Wait()
}

func (r *remote) readSmall(network *slowNetwork, table string, count int) error {
	query, total := "SELECT sum(n) FROM "+table, count*rowsPerPartition
	network.calls.Store(0)
	rows, err := r.hq.query(query)
	if want := fmt.Sprint(total * (total - 1) / 2); err != nil || rows[0][0].Text != want {
		return errors.Join(err, fmt.Errorf("%s gave %v, want %s", query, rows, want))
	}
	calls := network.calls.Load()
	_, best, err := r.measure(query)
	serial := time.Duration(calls) * addedLatency
	fmt.Fprintf(r.out, remoteLine, table, fmt.Sprint(calls), millis(serial), millis(best.wall), millis(best.cpu), times(serial, best.wall))
	return err
}

func times(a, b time.Duration) string {
	if b == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2fx", float64(a)/float64(b))
}

// runHDFS scans the same large files on the local disk and on HDFS. The servers share the machine's
// cores, so the ratio of hq's own CPU time is the one that leaves theirs aside.
func runHDFS(o *options) error {
	return onHDFS(o, func(r *remote) error {
		count, formats := int(20e6*o.scale), []string{"text", "parquet"}
		visits := table{columns: []column{{"id", "BIGINT"}, {"visitor", "INTEGER"}, {"page", "VARCHAR"}, {"amount", "DECIMAL(9,2)"}}}
		rows := fmt.Sprintf(`(SELECT i AS id, (hash(i) %% 5000)::INTEGER AS visitor, '/page/' || hash(i + 1) %% 30 AS page,
			(hash(i + 2) %% 100000 / 100)::DECIMAL(9,2) AS amount FROM range(%d) t(i))`, count)
		name := fmt.Sprint("large-", count)
		local, err := cached(o, name, "DuckDB", func(w *worker, directory string) (err error) {
			for _, format := range formats {
				err = errors.Join(err, w.exec(copyStatement(rows, filepath.Join(directory, format), fileFormats[format].copyOptions+", per_thread_output")))
			}
			return err
		})
		if err != nil {
			return err
		}
		far, err := r.prepared(name, func(ctx context.Context, dir string) error { return vfs.Copy(ctx, r.files, vfs.FromPath(local), dir) })
		if err != nil {
			return err
		}
		fmt.Fprintf(o.out, "\n%d rows on the local disk and on HDFS, %d threads\n", count, o.threads)
		fmt.Fprintf(o.out, remoteLine, "", "local ms", "HDFS ms", "local CPU", "HDFS CPU", "CPU")
		for _, format := range formats {
			near, distant := visits.named("local_"+format), visits.named("hdfs_"+format)
			if err := r.hq.exec(near.inHQ(format, filepath.Join(local, format)), distant.inHQ(format, far+"/"+format)); err != nil {
				return err
			}
			if err := r.compareScans(format); err != nil {
				return err
			}
		}
		return nil
	})
}

func (r *remote) compareScans(format string) error {
	const query = "SELECT page, max(id), sum(amount) FROM %s_%s WHERE visitor < 4000 GROUP BY page ORDER BY page"
	want, local, err := r.measure(fmt.Sprintf(query, "local", format))
	got, far, farErr := r.measure(fmt.Sprintf(query, "hdfs", format))
	if err = errors.Join(err, farErr); err == nil && (len(want) == 0 || fmt.Sprint(got) != fmt.Sprint(want)) {
		return fmt.Errorf("%s: HDFS gave %v, and the local disk %v", format, got, want)
	}
	fmt.Fprintf(r.out, remoteLine, format, millis(local.wall), millis(far.wall), millis(local.cpu), millis(far.cpu), times(far.cpu, local.cpu))
	return err
}
