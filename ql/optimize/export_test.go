package optimize

import (
	"context"
	"fmt"

	"hq/ql/plan"
)

// PlanChecked is Plan with a check of the plan before the first pass and after each.
func PlanChecked(ctx context.Context, env Env, p *plan.Plan) error {
	if err := check(p); err != nil {
		return fmt.Errorf("after analysis: %w", err)
	}
	o := newOptimizer(ctx, env, p)
	for _, pass := range passes() {
		if err := o.run(pass); err != nil {
			return err
		}
		if err := check(p); err != nil {
			return fmt.Errorf("after %s: %w", pass.name, err)
		}
	}
	return nil
}

// OptionalPasses names the passes that can be switched off.
func OptionalPasses() (names []string) {
	for _, pass := range passes() {
		if !pass.required {
			names = append(names, pass.name)
		}
	}
	return names
}
