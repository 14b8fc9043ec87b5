package cli

import (
	"context"
	"fmt"

	"hq/internal/check"
	"hq/internal/cli/screen"
)

// runCheck prints findings to standard output, and a summary to standard error.
func (r *runner) runCheck(ctx context.Context) (err error) {
	var unreadable, refused int
	if r.warehouse {
		unreadable, err = r.checkWarehouse(ctx)
	}
	if err == nil && len(r.arguments) > 0 {
		refused, err = r.checkScripts(ctx)
	}
	if err == nil && unreadable+refused > 0 {
		return errReported
	}
	return err
}

func (r *runner) checkWarehouse(ctx context.Context) (unreadable int, err error) {
	tried, err := check.Warehouse(ctx, r.session, func(name string, err error) error {
		unreadable++
		return r.writeLine(name + ": " + err.Error())
	})
	if err == nil {
		r.status(fmt.Sprintf("Tried %s: %d unreadable.", count(tried, "table"), unreadable))
	}
	return unreadable, err
}

func (r *runner) checkScripts(ctx context.Context) (refused int, err error) {
	options := check.Options{Variables: r.variables}
	if r.warehouse {
		options.Functions = r.firstColumn(ctx, "SHOW FUNCTIONS")
	}
	report, err := check.Scripts(ctx, r.engine, r.arguments, options)
	if err != nil {
		return 0, err
	}
	for _, finding := range report.Findings {
		if !finding.Unchecked {
			refused++
		}
		if err := r.writeLine(fmt.Sprintf("%s:%d: %s", finding.File, finding.Line, finding.Message)); err != nil {
			return refused, err
		}
	}
	if report.Files == 0 {
		return refused, fmt.Errorf("found no scripts in %q", r.arguments)
	}
	r.status(fmt.Sprintf("Read %s in %s: %s, %d not checked.",
		count(report.Statements, "statement"), count(report.Files, "file"), count(refused, "refusal"), len(report.Findings)-refused))
	return refused, nil
}

func (r *runner) writeLine(text string) error { return r.write([]byte(screen.Visible(text) + "\n")) }
