package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"hq/internal/hs2"
	"hq/internal/hs2/auth"
)

func (r *runner) serve(ctx context.Context) error {
	if r.addUser != "" {
		password, err := r.newPassword(ctx)
		if err != nil {
			return fmt.Errorf("could not read the password: %w", err)
		}
		return auth.AddUser(r.engine.Settings(), r.addUser, password)
	}
	return hs2.Serve(ctx, r.engine, r.Err)
}

// newPassword asks twice at a terminal, and otherwise takes the first line of standard input.
func (r *runner) newPassword(ctx context.Context) (string, error) {
	if !r.inIsTerminal {
		line, err := bufio.NewReader(io.LimitReader(r.In, 64<<10)).ReadString('\n')
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return strings.TrimRight(line, "\r\n"), err
	}
	password, err := r.ask(ctx, "Password: ", true)
	if err != nil {
		return "", err
	}
	again, err := r.ask(ctx, "Again: ", true)
	if err == nil && again != password {
		err = errors.New("the two differ")
	}
	return password, err
}
