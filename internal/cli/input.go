package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"hq/internal/cli/editor"
	"hq/ql/parse"
)

const stdinName = "<stdin>"

// runInput runs each statement of standard input as soon as it is complete. At a terminal, one too
// plain for the shell, it prompts, and goes on after a failure.
func (r *runner) runInput(ctx context.Context) error {
	interactive := r.inIsTerminal
	var pending []byte
	line := 1 // of the start of pending
	for atEnd := false; !atEnd; {
		if interactive {
			r.printPrompt(ctx, len(bytes.Trim(pending, "; \t\r\n")) > 0)
		}
		chunk, err := editor.ReadChunk(ctx, r.In, max(64<<10, len(pending)))
		if atEnd = errors.Is(err, io.EOF); err != nil && !atEnd {
			return err
		}
		pending = bytes.TrimPrefix(append(pending, chunk...), []byte(byteOrderMark))
		if len(pending) > 4*parse.MaxStatementBytes {
			return fmt.Errorf("a statement is longer than the limit of %d MB", parse.MaxStatementBytes>>20)
		}
		if !atEnd && !interactive && !bytes.ContainsAny(chunk, ";!") {
			continue // no statement has ended, so a long one is not scanned again and again
		}
		done := 0
		for statement := range parse.Split(string(pending)) {
			if !statement.Ended && !atEnd {
				break
			}
			err := r.runStatement(ctx, statement.Text, place{stdinName, line + statement.Line - 1})
			if err != nil && (!interactive || !errors.Is(err, errReported)) {
				return err
			}
			done = statement.Offset + len(statement.Text)
		}
		line += bytes.Count(pending[:done], []byte("\n"))
		pending = pending[done:]
	}
	return nil
}

func (r *runner) printPrompt(ctx context.Context, pending bool) {
	if pending {
		fmt.Fprint(r.Err, "    > ")
	} else {
		fmt.Fprint(r.Err, r.prompt(ctx))
	}
}
