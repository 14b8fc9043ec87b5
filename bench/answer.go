package main

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An answer is the result of a query.
type answer struct {
	Columns []string
	Rows    [][]cell
}

type cellKind uint8

const (
	nullCell cellKind = iota
	textCell
	exactCell // an integer or a decimal
	approximateCell
	printedCell // of a type that is not known
)

// A cell is a value in a form that both engines' types can take.
type cell struct {
	Kind  cellKind
	Text  string
	Scale int // of a decimal
}

func floatCell(f float64) cell {
	return cell{Kind: approximateCell, Text: strconv.FormatFloat(f, 'g', -1, 64)}
}

func timeCell(t time.Time) cell {
	return cell{Kind: textCell, Text: strings.TrimSuffix(t.UTC().Format("2006-01-02 15:04:05.999999999"), " 00:00:00")}
}

func (c cell) String() string {
	if c.Kind == nullCell {
		return "NULL"
	}
	return c.Text
}

// floatTolerance allows for sums of floats in different orders.
const floatTolerance = 1e-9

// compareCells orders two values, and takes numbers for equal if they differ only by rounding: by a
// unit of the coarser decimal scale, or in the last digits of a float. Integers are never rounded.
func compareCells(a, b cell) int {
	switch {
	case a.Kind < exactCell || b.Kind < exactCell:
		return cmp.Or(cmp.Compare(min(a.Kind, exactCell), min(b.Kind, exactCell)), strings.Compare(a.Text, b.Text))
	case a.Kind == exactCell && b.Kind == exactCell && (a.Scale == b.Scale || min(a.Scale, b.Scale) == 0):
		x, _ := new(big.Rat).SetString(a.Text)
		y, _ := new(big.Rat).SetString(b.Text)
		return x.Cmp(y)
	}
	x, _ := strconv.ParseFloat(a.Text, 64)
	y, _ := strconv.ParseFloat(b.Text, 64)
	unit := 0.0
	for _, c := range []cell{a, b} {
		if c.Scale > 0 {
			unit = max(unit, math.Pow10(-c.Scale))
		}
	}
	if math.Abs(x-y) <= unit+floatTolerance*min(math.Abs(x), math.Abs(y)) {
		return 0
	}
	return cmp.Compare(x, y)
}

func compareRows(a, b []cell) int { return slices.CompareFunc(a, b, compareCells) }

// takeTypes gives printed values the types that the columns of another answer have.
func (a *answer) takeTypes(typed *answer) {
	for c := range typed.Columns {
		model := cell{Kind: textCell}
		if i := slices.IndexFunc(typed.Rows, func(row []cell) bool { return c < len(row) && row[c].Kind != nullCell }); i >= 0 {
			model = typed.Rows[i][c]
		}
		for _, row := range a.Rows {
			if c < len(row) && row[c].Kind == printedCell {
				row[c] = cell{Kind: model.Kind, Text: strings.TrimSuffix(row[c].Text, " 00:00:00"), Scale: model.Scale}
				if _, isNumber := new(big.Rat).SetString(row[c].Text); model.Kind == exactCell && !isNumber {
					row[c].Kind = textCell
				}
			}
		}
	}
}

// agree returns an error unless a peer's answer to a query is hq's, up to rounding and the order of ties.
func agree(query string, hq, peer *answer) error {
	if len(hq.Rows) != len(peer.Rows) {
		return fmt.Errorf("hq gives %d rows, and it %d", len(hq.Rows), len(peer.Rows))
	}
	peer.takeTypes(hq)
	order := orderOf(query, hq.Columns)
	tie := func(a, b []cell) bool {
		return !slices.ContainsFunc(order.keys, func(key int) bool { return key >= len(a) || compareCells(a[key], b[key]) != 0 })
	}
	for from, to := 0, 0; from < len(peer.Rows); from = to {
		for to < len(peer.Rows) && tie(peer.Rows[to], peer.Rows[from]) {
			to++
		}
		ours := slices.SortedFunc(slices.Values(hq.Rows[from:to]), compareRows)
		theirs := slices.SortedFunc(slices.Values(peer.Rows[from:to]), compareRows)
		// LIMIT may take any of the rows that tie for the last place. A lone row must match all the same.
		anyWillDo := order.complete && to == order.limit && to-from > 1
		for i := range ours {
			if compareRows(ours[i], theirs[i]) != 0 && !(anyWillDo && tie(ours[i], theirs[i])) {
				return fmt.Errorf("near row %d hq gives %v, and it %v", from+i+1, ours[i], theirs[i])
			}
		}
	}
	return nil
}

// An ordering is what a query's last clauses fix.
type ordering struct {
	keys     []int // the columns of the result that are sort keys
	complete bool  // there are no other keys
	limit    int
}

var (
	orderClause = regexp.MustCompile(`(?is)^.*\border\s+by\s+(.*?)(?:\s+limit\s+(\d+))?\s*$`)
	parentheses = regexp.MustCompile(`\([^()]*\)`)
	plainKey    = regexp.MustCompile(`(?i)^\s*(?:\w+\.)?["\x60]?(\w+)["\x60]?(?:\s+(?:asc|desc))?(?:\s+nulls\s+\w+)?\s*$`)
	direction   = regexp.MustCompile(`(?i)(\bdesc)?(\s+nulls\s+\w+)?\s*$`)
)

// outermost blots out all that is in parentheses, and keeps the length.
func outermost(query string) string {
	for parentheses.MatchString(query) {
		query = parentheses.ReplaceAllStringFunc(query, func(inner string) string { return strings.Repeat("#", len(inner)) })
	}
	return query
}

// withHiveNullOrder spells out that NULL is the greatest value in each key of a query's last ORDER BY.
func withHiveNullOrder(query string) string {
	blotted := outermost(query)
	clause := orderClause.FindStringSubmatchIndex(blotted)
	if clause == nil {
		return query
	}
	var keys []string
	at := clause[2]
	for key := range strings.SplitSeq(blotted[at:clause[3]], ",") {
		text := query[at : at+len(key)]
		if said := direction.FindStringSubmatch(key); said[2] == "" && said[1] == "" {
			text += " NULLS LAST"
		} else if said[2] == "" {
			text += " NULLS FIRST"
		}
		keys, at = append(keys, text), at+len(key)+1
	}
	return query[:clause[2]] + strings.Join(keys, ",") + query[clause[3]:]
}

func orderOf(query string, columns []string) ordering {
	clause := orderClause.FindStringSubmatch(outermost(query))
	if clause == nil {
		return ordering{}
	}
	order := ordering{complete: true}
	order.limit, _ = strconv.Atoi(clause[2])
	for key := range strings.SplitSeq(clause[1], ",") {
		column := -1
		if name := plainKey.FindStringSubmatch(key); name != nil {
			column = slices.IndexFunc(columns, func(c string) bool { return strings.EqualFold(c, name[1]) })
			if position, err := strconv.Atoi(name[1]); err == nil {
				column = position - 1
			}
		}
		if column < 0 {
			order.complete = false
		} else {
			order.keys = append(order.keys, column)
		}
	}
	return order
}
