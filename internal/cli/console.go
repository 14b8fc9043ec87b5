package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"hq/internal/cli/screen"
	"hq/ql"
)

// A console is the standard streams, and the progress bar that may be on their terminal. It is safe for
// concurrent use: workers warn while another prints rows.
type console struct {
	Streams
	inIsTerminal, outIsTerminal, errIsTerminal bool

	widened sync.Once
	outErr  error // once standard output has failed, no statement can show its rows

	barOff atomic.Bool // until the next statement

	mu       sync.Mutex // for the terminal
	barShown bool
	midLine  bool // rows on the terminal have not ended their line
}

func newConsole(streams Streams) *console {
	return &console{Streams: streams, inIsTerminal: isTerminal(streams.In), outIsTerminal: isTerminal(streams.Out), errIsTerminal: isTerminal(streams.Err)}
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// canDraw reports whether standard error is a terminal that can move its cursor.
func (c *console) canDraw() bool { return c.errIsTerminal && os.Getenv("TERM") != "dumb" }

func (c *console) canEdit() bool { return c.inIsTerminal && c.canDraw() }

// write prints to standard output. Its calls may not overlap.
func (c *console) write(text []byte) error {
	if c.outIsTerminal && len(text) > 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.hideBar()
		c.midLine = text[len(text)-1] != '\n'
	}
	// A user's wide pipes share a quota, so a small result does not take one.
	if len(text) > 32<<10 {
		c.widened.Do(func() { widenPipe(c.Out) })
	}
	if _, err := c.Out.Write(text); err != nil {
		c.outErr = fmt.Errorf("could not write to standard output: %w", err)
	}
	return c.outErr
}

// message prints a line to standard error. An error may quote data, which must not steer a terminal.
func (c *console) message(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.errIsTerminal {
		c.hideBar()
		if text = screen.VisibleLines(text); c.midLine {
			text, c.midLine = "\n"+text, false
		}
	}
	fmt.Fprintln(c.Err, text)
}

func (c *console) warn(message string) { c.message("WARNING: " + message) }

const eraseLine = "\r\x1b[K"

func (c *console) hideBar() {
	if c.barShown {
		fmt.Fprint(c.Err, eraseLine)
		c.barShown = false
	}
}

// hasRoomForBar is false where a pager at the end of a pipe may be drawing on the terminal.
func (c *console) hasRoomForBar() bool {
	file, ok := c.Out.(*os.File)
	if !ok || !c.canDraw() {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0
}

// showProgress draws a bar from when a statement has run for a moment until stop is called.
func (c *console) showProgress(progress func() ql.Progress) (stop func()) {
	c.barOff.Store(false)
	start, done := time.Now(), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for wait := 400 * time.Millisecond; ; wait = 100 * time.Millisecond {
			select {
			case <-time.After(wait):
				c.drawBar(progressLine(progress(), time.Since(start)))
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.hideBar()
	}
}

func (c *console) drawBar(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if width, _, err := term.GetSize(int(c.Err.(*os.File).Fd())); err == nil && width > 0 {
		line = line[:min(len(line), width-1)]
	}
	if !c.midLine && !c.barOff.Load() {
		fmt.Fprint(c.Err, "\r", line, "\x1b[K")
		c.barShown = true
	}
}

// progressLine returns, for example, "[=========>              ]  40%  3s, 5s left  12.5M rows".
func progressLine(p ql.Progress, elapsed time.Duration) string {
	const cells = 24
	line := "Running  " + elapsed.Round(time.Second).String()
	if p.Fraction > 0 {
		bar := strings.Repeat("=", int(p.Fraction*cells)) + ">"
		line = fmt.Sprintf("[%-*s] %3.0f%%  %s, %s left", cells, bar, 100*p.Fraction, elapsed.Round(time.Second), max(p.Left.Round(time.Second), time.Second))
	}
	switch {
	case p.Records >= 1e6:
		line += fmt.Sprintf("  %.1fM rows", float64(p.Records)/1e6)
	case p.Records > 0:
		line += fmt.Sprintf("  %d rows", p.Records)
	}
	return line
}
