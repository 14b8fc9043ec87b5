// Command compare puts generated expressions and queries to Hive and to hq, and prints one line for
// each difference: its kind, the topic, the SQL and the detail, separated by tabs.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"regexp"
	"slices"

	"hq/conformance/generate"
)

var (
	hqProgram   = flag.String("hq", "hq", "the program to test")
	hiveProgram = flag.String("hive", "conformance/hive/hive", "the reference")
	savedPath   = flag.String("answers", "", "a `file` that keeps Hive's answers from run to run")
	seed        = flag.Uint64("seed", 1, "the seed")
	each        = flag.Int("each", 10, "expressions for each function")
	queryCount  = flag.Int("queries", 20, "queries")
)

const (
	batchSize = 24   // expressions in a statement
	chunkSize = 1200 // expressions between two saves of Hive's answers
)

// A comparison holds both engines' answers, by SQL.
type comparison struct {
	hq, hive               engine
	hqAnswers, hiveAnswers map[string]answer
	counts                 map[string]int // by kind of difference
	refusals               map[string]bool
	expressions            int // put to both engines
}

func main() {
	flag.Parse()
	log.SetFlags(0)
	dir, err := os.MkdirTemp("", "hq-compare-")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(compare(dir), os.RemoveAll(dir)); err != nil {
		log.Fatal(err)
	}
}

func compare(dir string) error {
	setup, err := generate.WriteTables(dir)
	if err != nil {
		return err
	}
	c := comparison{
		hq: engine{*hqProgram, dir, setup}, hive: engine{*hiveProgram, dir, setup},
		hqAnswers: map[string]answer{}, hiveAnswers: map[string]answer{},
		counts: map[string]int{}, refusals: map[string]bool{},
	}
	if err := c.load(); err != nil {
		return err
	}
	for chunk := range slices.Chunk(generate.Expressions(*seed, *each), chunkSize) {
		if err := c.compareExpressions(chunk); err != nil {
			return err
		}
	}
	queries := make([]string, *queryCount)
	for i := range queries {
		queries[i] = generate.Query(*seed, i)
	}
	for chunk := range slices.Chunk(queries, batchSize) {
		if err := c.compareQueries(chunk); err != nil {
			return err
		}
	}
	log.Printf("%d expressions and %d queries: %v", c.expressions, len(queries), c.counts)
	return nil
}

func (c *comparison) compareExpressions(expressions []generate.Expression) error {
	if err := c.hq.evaluate(c.batches(expressions), c.hqAnswers); err != nil {
		return err
	}
	expressions = slices.DeleteFunc(slices.Clone(expressions), c.refusedBefore)
	c.expressions += len(expressions)
	unasked := slices.DeleteFunc(slices.Clone(expressions), func(e generate.Expression) bool { return c.asked(e.SQL) })
	if len(unasked) > 0 {
		if err := errors.Join(c.hive.evaluate(c.batches(unasked), c.hiveAnswers), c.save()); err != nil {
			return err
		}
	}
	for _, e := range expressions {
		c.report(e.Topic, e.SQL)
	}
	return nil
}

var digits = regexp.MustCompile(`\d+`)

// refusedBefore reports whether hq refused e as it did an earlier expression of its topic. Asking
// Hive again would cost a whole statement, and tell nothing new.
func (c *comparison) refusedBefore(e generate.Expression) bool {
	message := c.hqAnswers[e.SQL].Error
	if message == "" {
		return false
	}
	refusal := e.Topic + digits.ReplaceAllString(message, "")
	seen := c.refusals[refusal]
	c.refusals[refusal] = true
	return seen
}

// batches groups expressions that can share a statement. One that hq refused goes alone, since Hive
// will probably refuse it too.
func (c *comparison) batches(expressions []generate.Expression) [][]generate.Expression {
	var alone [][]generate.Expression
	var scalars, aggregates []generate.Expression
	for _, e := range expressions {
		switch {
		case c.hqAnswers[e.SQL].Error != "":
			alone = append(alone, []generate.Expression{e})
		case e.Aggregate:
			aggregates = append(aggregates, e)
		default:
			scalars = append(scalars, e)
		}
	}
	return slices.AppendSeq(slices.AppendSeq(alone, slices.Chunk(scalars, batchSize)), slices.Chunk(aggregates, batchSize))
}

func (c *comparison) compareQueries(queries []string) error {
	if err := c.hq.query(queries, c.hqAnswers); err != nil {
		return err
	}
	if unasked := slices.DeleteFunc(slices.Clone(queries), c.asked); len(unasked) > 0 {
		if err := errors.Join(c.hive.query(unasked, c.hiveAnswers), c.save()); err != nil {
			return err
		}
	}
	for _, query := range queries {
		c.report("query", query)
	}
	return nil
}

func (c *comparison) asked(sql string) bool {
	_, ok := c.hiveAnswers[sql]
	return ok
}

func (c *comparison) report(topic, sql string) {
	kind, detail := difference(c.hiveAnswers[sql], c.hqAnswers[sql])
	c.counts[kind]++
	if detail != "" {
		fmt.Printf("%s\t%s\t%s\t%s\n", kind, topic, sql, detail)
	}
}

func (c *comparison) load() error {
	data, err := os.ReadFile(*savedPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(data, &c.hiveAnswers)
}

func (c *comparison) save() error {
	if *savedPath == "" {
		return nil
	}
	data, err := json.Marshal(c.hiveAnswers)
	if err != nil {
		return err
	}
	if err := os.WriteFile(*savedPath+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(*savedPath+".new", *savedPath)
}
