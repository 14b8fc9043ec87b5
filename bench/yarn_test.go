package main

import (
	"strings"
	"testing"
)

// The tasks run in the worker's process, with several splits and reducers.
func TestJobsAgreeAtTinyScale(t *testing.T) {
	cache := t.TempDir()
	for _, broadcast := range []string{"true", "false"} {
		args := []string{"-cache", cache, "-scale", "0.01", "-check", "-formats", "text"}
		for _, setting := range []string{
			"hq.engine=yarn", "hq.debug.yarn.runner=inprocess", "hive.auto.convert.join=" + broadcast, "hive.mapjoin.smalltable.filesize=1000000",
			"mapreduce.job.reduces=3", "mapreduce.input.fileinputformat.split.maxsize=1500000",
		} {
			args = append(args, "-set", setting)
		}
		var out strings.Builder
		if err := run(append(args, "tpch", "tpcds"), &out); err != nil || !strings.Contains(out.String(), "99 of 99 pass") {
			t.Errorf("broadcasts %s: %v\n%s", broadcast, err, &out)
		}
	}
}
