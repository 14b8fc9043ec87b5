package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hq/conformance/generate"
)

// An answer is what an engine made of an expression or query.
type answer struct {
	Type  string   `json:",omitempty"` // of an expression
	Rows  []string `json:",omitempty"`
	Error string   `json:",omitempty"`
}

// An engine is a program with the options of Hive's CLI.
type engine struct {
	program string
	dir     string   // for scripts and warehouses
	setup   []string // the statements that declare the tables
}

const (
	marker        = "end_of_statement"
	scriptTimeout = 20 * time.Minute
)

// run returns an answer for each statement. One that kills the program gets that as its error.
func (e engine) run(statements []string) ([]answer, error) {
	var answers []answer
	for len(answers) < len(statements) {
		output, err := e.runScript(slices.Concat(e.setup, statements[len(answers):]))
		if err != nil {
			return nil, err
		}
		sections := strings.Split(output, marker+" is undefined\n")
		if len(sections) <= len(e.setup) || strings.Join(sections[:len(e.setup)], "") != "" {
			return nil, fmt.Errorf("%s could not declare the tables: %s", e.program, output)
		}
		rest := sections[len(sections)-1]
		for _, section := range sections[len(e.setup) : len(sections)-1] {
			answers = append(answers, readAnswer(section))
		}
		if len(answers) < len(statements) {
			answers = append(answers, answer{Error: "CRASHED: " + clip(rest)})
		}
	}
	return answers, nil
}

// runScript returns stdout and stderr together, with a marker after each statement.
func (e engine) runScript(statements []string) (string, error) {
	dir, err := os.MkdirTemp(e.dir, "run")
	if err != nil {
		return "", err
	}
	script := filepath.Join(dir, "script.sql")
	end := ";\nSET " + marker + ";\n"
	if err := os.WriteFile(script, []byte(strings.Join(statements, end)+end), 0o600); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), scriptTimeout)
	defer cancel()
	// hq accepts what the two strict checks refuse, so its answers there need a reference too.
	command := exec.CommandContext(ctx, e.program, "-S", "--hiveconf", "hive.cli.errors.ignore=true",
		"--hiveconf", "hive.strict.checks.type.safety=false", "--hiveconf", "hive.strict.timestamp.conversion=false",
		"--hiveconf", "hive.metastore.warehouse.dir="+filepath.Join(dir, "warehouse"), "-f", script)
	command.Env = append(os.Environ(), "TZ=UTC")
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		return "", err
	}
	return strings.ToValidUTF8(string(output), "\uFFFD"), nil
}

func readAnswer(section string) answer {
	var a answer
	for line := range strings.Lines(section) {
		line = strings.TrimSuffix(line, "\n")
		if strings.HasPrefix(line, "FAILED:") || strings.HasPrefix(line, "Failed with exception") {
			return answer{Error: clip(line)}
		}
		if !strings.HasPrefix(line, "Warning: ") { // Hive says so of each cross product
			a.Rows = append(a.Rows, line)
		}
	}
	return a
}

// clip shortens a message, keeping its end, where Java puts the cause.
func clip(message string) string {
	const half = 120
	if len(message) > 2*half {
		message = message[:half] + " ... " + message[len(message)-half:]
	}
	return strings.ToValidUTF8(strings.ReplaceAll(message, "\n", " "), "")
}

// evaluate adds the answers to the expressions to answers. It selects each batch in one statement,
// and halves a batch until it knows which of them fail.
func (e engine) evaluate(batches [][]generate.Expression, answers map[string]answer) error {
	for len(batches) > 0 {
		statements := make([]string, len(batches))
		for i, batch := range batches {
			statements[i] = selectAll(batch)
		}
		results, err := e.run(statements)
		if err != nil {
			return err
		}
		var halves [][]generate.Expression
		for i, batch := range batches {
			columns, ok := splitColumns(results[i], len(batch))
			switch {
			case ok:
				for j, expression := range batch {
					answers[expression.SQL] = columns[j]
				}
			case len(batch) == 1:
				answers[batch[0].SQL] = results[i]
			default:
				halves = append(halves, batch[:len(batch)/2], batch[len(batch)/2:])
			}
		}
		batches = halves
	}
	return nil
}

func selectAll(batch []generate.Expression) string {
	items := make([]string, len(batch))
	for i, e := range batch {
		items[i] = fmt.Sprintf("typeof(%[1]s) AS t%[2]d, %[1]s AS v%[2]d", e.SQL, i)
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + generate.EdgeTable
}

// splitColumns fails for an error, and for values that hold tabs or line ends.
func splitColumns(result answer, n int) ([]answer, bool) {
	columns := make([]answer, n)
	for _, row := range result.Rows {
		fields := strings.Split(row, "\t")
		if len(fields) != 2*n {
			return nil, false
		}
		for i := range columns {
			columns[i].Type = fields[2*i]
			columns[i].Rows = append(columns[i].Rows, fields[2*i+1])
		}
	}
	return columns, result.Error == ""
}

// query adds the answers to the queries to answers, with their rows sorted.
func (e engine) query(queries []string, answers map[string]answer) error {
	results, err := e.run(queries)
	for i, result := range results {
		slices.Sort(result.Rows)
		answers[queries[i]] = result
	}
	return err
}
