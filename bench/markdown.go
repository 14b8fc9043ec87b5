package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// resultsAsMarkdown sums up runs in tables: against peers, and hq against itself.
func resultsAsMarkdown(results []result) string {
	var peers, limits [][]string
	for _, c := range latestComparisons(results) {
		if c.peer == engineKinds[limitedHQ].name {
			limits = append(limits, c.row(c.caseCount(), multiple(geometricMean(c.speeds)), c.extreme(slices.Max), inUnits(c.theirPeak, 0), inUnits(c.ourPeak, 0)))
			continue
		}
		slower := len(slices.DeleteFunc(slices.Clone(c.speeds), func(speed float64) bool { return speed >= 1 }))
		peers = append(peers, c.row(c.peerLabel(), c.caseCount(), inUnits(c.ourTotal, 0), inUnits(c.theirTotal, 0),
			multiple(geometricMean(c.speeds)), c.extreme(slices.Min), fmt.Sprint(slower), inUnits(geometricMean(c.memory), 2)))
	}
	threads := variations(results, func(base, varied conditions) bool {
		more := base.Threads > 1
		base.Threads = 1
		return more && base == varied
	})
	scales := variations(results, func(base, varied conditions) bool {
		base.Scale *= 10
		return base == varied
	})
	formats := variations(results, func(base, varied conditions) bool {
		other := varied.Format != baseFormat
		varied.Format = baseFormat
		return other && base == varied
	})
	spread := []string{"Cases", "Geometric mean", "Least", "Most"}
	return markdownTable("Against each peer", peers, "Peer", "Cases", "hq, ms", "Peer, ms", "Speed", "Worst case", "Cases lost", "Memory share") +
		markdownTable("hq's time on one thread, over that on more", threads, spread...) +
		markdownTable("hq's time over that on a tenth of the data", scales, spread...) +
		markdownTable("hq's time over that on Snappy Parquet", formats, spread...) +
		markdownTable("hq's time under a memory limit, over that without", limits, "Cases", "Geometric mean", "Most", "Highest peak, MB", "Without") +
		provenance(results)
}

// variations has a row for each pair of runs that are related in some way.
func variations(results []result, related func(base, varied conditions) bool) (rows [][]string) {
	// Of runs under the same conditions, the last of those with the most cases counts.
	var runs []*result
	for i := range results {
		r := &results[i]
		if same := slices.IndexFunc(runs, func(o *result) bool { return o.conditions == r.conditions }); same < 0 {
			runs = append(runs, r)
		} else if len(r.Cases) >= len(runs[same].Cases) {
			runs[same] = r
		}
	}
	for _, varied := range runs {
		for _, base := range runs {
			if c := base.against(varied); related(base.conditions, varied.conditions) && len(c.names) > 0 {
				c.Threads = base.Threads
				rows = append(rows, c.row(c.caseCount(), multiple(geometricMean(c.speeds)), c.extreme(slices.Min), c.extreme(slices.Max)))
			}
		}
	}
	return rows
}

func (c *comparison) row(cells ...string) []string {
	return append([]string{c.Suite, fmt.Sprint(c.Scale), c.Format, fmt.Sprint(c.Threads)}, cells...)
}

func (c *comparison) peerLabel() string {
	if c.reads != "" {
		return c.peer + " on " + c.reads
	}
	return c.peer
}

func (c *comparison) caseCount() string {
	text := fmt.Sprint(len(c.names))
	if c.failed > 0 {
		text += fmt.Sprintf("; %d more did not run", c.failed)
	}
	if c.differing > 0 {
		text += fmt.Sprintf("; %d more answered otherwise", c.differing)
	}
	return text
}

// extreme returns the least or greatest ratio, with the name of its case.
func (c *comparison) extreme(choose func([]float64) float64) string {
	if len(c.speeds) == 0 {
		return "-"
	}
	ratio := choose(c.speeds)
	name := c.names[slices.Index(c.speeds, ratio)]
	if strings.HasPrefix(c.Suite, "tpc") {
		name = "Q" + name
	}
	return fmt.Sprintf("%s (%s)", multiple(ratio), name)
}

func markdownTable(title string, rows [][]string, headings ...string) string {
	if len(rows) == 0 {
		return ""
	}
	headings = append([]string{"Suite", "Scale", "Format", "Threads"}, headings...)
	var text strings.Builder
	fmt.Fprintf(&text, "### %s\n\n| %s |\n|%s\n", title, strings.Join(headings, " | "), strings.Repeat("---|", len(headings)))
	for _, row := range rows {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
	}
	return text.String() + "\n"
}

func provenance(results []result) string {
	machines, peers := map[string]bool{}, map[string]bool{}
	for _, r := range results {
		machines[r.Machine] = true
		for engine, version := range r.Versions {
			peers[engine+" "+version] = true
		}
	}
	text := "Machine: " + strings.Join(slices.Sorted(maps.Keys(machines)), "; ") + ".\n"
	if len(peers) > 0 {
		text += "Peers: " + strings.Join(slices.Sorted(maps.Keys(peers)), ", ") + ".\n"
	}
	return text
}
