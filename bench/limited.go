package main

import (
	_ "embed"
	"slices"
)

//go:embed limited.sql
var limitedQueries string

// sortSample is the step between the rows of the sort that are checked, as limited.sql has it too.
const sortSample = 10007

// runLimited runs TPC-H, and operators over all of its lineitem, in hq with a memory limit and without.
// DuckDB only checks the answers.
func runLimited(o *options) error {
	d, s, err := loadTPC(o, "tpch")
	if err != nil {
		return err
	}
	whole, err := parseScript(limitedQueries)
	if err != nil {
		return err
	}
	whole.cases[slices.IndexFunc(whole.cases, func(c benchCase) bool { return c.name == "sort" })].every = sortSample
	s.cases = append(s.cases, whole.cases...)
	defer func(peers []int) { o.peers = peers }(o.peers)
	o.peers = []int{limitedHQ}
	if !o.alone {
		o.peers = append(o.peers, duck)
	}
	return d.runInFormats(o, suite{name: "limited", script: *s, untimed: []int{duck}})
}
