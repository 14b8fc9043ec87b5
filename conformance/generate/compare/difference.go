package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// difference returns the kind of difference between two answers, and a detail unless they agree.
func difference(hive, hq answer) (kind, detail string) {
	switch {
	case strings.HasPrefix(hq.Error, "CRASHED"):
		return "hq-crashes", hq.Error
	case hive.Error != "" && hq.Error != "":
		return "both-refuse", ""
	case hive.Error != "":
		return "hive-refuses", hive.Error
	case hq.Error != "":
		return "hq-refuses", hq.Error
	case hive.Type != hq.Type:
		return "type", fmt.Sprintf("Hive %s, hq %s", hive.Type, hq.Type)
	case slices.Equal(hive.Rows, hq.Rows):
		return "same", ""
	case len(hive.Rows) != len(hq.Rows):
		return "rows", fmt.Sprintf("Hive %d, hq %d", len(hive.Rows), len(hq.Rows))
	case hive.Type == "double" && slices.EqualFunc(hive.Rows, hq.Rows, nearlyEqual):
		return "rounding", differingRows(hive.Rows, hq.Rows)
	}
	return "value", differingRows(hive.Rows, hq.Rows)
}

func nearlyEqual(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) < 1e-12*math.Abs(x)
}

func differingRows(hive, hq []string) string {
	const shown = 3
	var details []string
	for i := range hive {
		if hive[i] != hq[i] && len(details) < shown {
			details = append(details, fmt.Sprintf("row %d: Hive %.60q, hq %.60q", i+1, hive[i], hq[i]))
		}
	}
	return strings.Join(details, "; ")
}
