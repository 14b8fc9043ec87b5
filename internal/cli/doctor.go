package cli

import (
	"cmp"
	"context"
	"fmt"
)

// doctor prints each finding as it is made, since a service may take long to answer.
func (r *runner) doctor(ctx context.Context) (err error) {
	for finding := range r.session.Diagnose(ctx) {
		text := fmt.Sprintf("%-5s %-14s %s\n", finding.Verdict, finding.Subject, finding.Text)
		if finding.Fix != "" {
			text += fmt.Sprintf("%-20s %s\n", "", finding.Fix)
		}
		if finding.Failed() {
			err = errReported
		}
		if writeErr := r.write([]byte(text)); writeErr != nil {
			return writeErr
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}
