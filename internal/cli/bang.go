package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

func isConnect(text string) bool { return strings.HasPrefix(strings.ToLower(text), "!connect") }

// runBang runs what follows a !. In Hive's CLI that is a program, and in Beeline one of its commands.
// hq has those of Beeline's commands that are not the names of programs.
func (r *runner) runBang(ctx context.Context, command string) error {
	words := strings.Fields(strings.TrimRight(command, "; \t"))
	if len(words) == 0 {
		return errors.New("! needs a command")
	}
	if r.program == asHive {
		return r.runProgram(ctx, command)
	}
	switch name := strings.ToLower(words[0]); name {
	case "connect":
		return r.connectCommand(ctx, words[1:])
	case "close", "closeall":
		return r.disconnect()
	case "outputformat":
		return r.setDisplay(words)
	case "quit", "exit", "q":
		return errQuit
	case "help":
		return r.write([]byte(shellHelp))
	case "tables":
		return r.runHiveQL(ctx, "SHOW TABLES")
	case "set":
		return r.setDisplay(words[1:])
	}
	if r.program == asBeeline {
		return r.runBeelineCommand(ctx, words[0], strings.TrimSpace(strings.TrimSpace(command)[len(words[0]):]))
	}
	return r.runProgram(ctx, command)
}

func (r *runner) runBeelineCommand(ctx context.Context, name, arguments string) error {
	switch strings.ToLower(name) {
	case "sh":
		return r.runProgram(ctx, arguments)
	case "run":
		return r.runFile(ctx, arguments)
	case "sql":
		return r.runHiveQL(ctx, arguments)
	}
	return fmt.Errorf("Beeline's command !%s is not supported by hq", name)
}

// setDisplay takes the name and the value of one of Beeline's options.
func (r *runner) setDisplay(words []string) error {
	if len(words) != 2 {
		return errors.New("expected an option and its value, such as !set showHeader false or !outputformat json")
	}
	settings := map[string]string{}
	found, ok := findOption(r.display.table(settings), words[0])
	if !ok {
		return fmt.Errorf("the option %s is not supported", words[0])
	}
	if err := found.set(unquote(words[1])); err != nil {
		return fmt.Errorf("%s: %w", words[0], err)
	}
	return r.setAll("", settings)
}

// runProgram runs a program. As in Hive no shell reads the command, so the value of a variable stays text.
func (r *runner) runProgram(ctx context.Context, command string) error {
	command, err := r.session.Substitute(strings.NewReplacer("\\\n", " ", `\;`, ";").Replace(command))
	if err != nil {
		return err
	}
	words := strings.Fields(command)
	if len(words) == 0 {
		return errors.New("! needs a command")
	}
	program := exec.CommandContext(ctx, words[0], words[1:]...)
	program.Stdout, program.Stderr = r.Out, r.Err
	err = program.Run()
	// Ctrl+C goes to hq and the program alike, and hq may hear of the program's end first.
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && ended.Sys().(syscall.WaitStatus).Signal() == syscall.SIGINT {
		return errInterrupted
	}
	if err != nil {
		return fmt.Errorf("command %s failed: %w", words[0], err)
	}
	return nil
}
