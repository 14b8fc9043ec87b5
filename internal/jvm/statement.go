package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"hq/internal/conf"
	"hq/internal/fault"
	"hq/vector"
	"hq/vector/expr"
	"hq/vector/types"
)

// Resources are what a session has added, as absolute local paths.
type Resources struct {
	Jars   []string
	Files  []string // which functions find, by their last name, in the working directory
	Absent []string // why each jar that was added could not be had
}

// A Statement is one statement's use of a Machine. It is safe for concurrent use.
// A nil Statement fails every call.
type Statement struct {
	// Log, if it is set before the first call, gets the end of what the JVM printed.
	Log func(printed string)

	machine  *Machine
	ctx      context.Context
	settings *conf.Settings
	zone     *time.Location

	mu        sync.Mutex
	load      func() (Resources, error) // nil once the JVM has what it gives
	resources Resources
	process   *process // nil until the first call
	unwatch   func() bool
	types     map[string]*types.Type // of results, by the request that found them
	turns     map[Function]int       // how many instances there have been
	opened    []*Instance
}

// Use says where the jars and files are. load runs before the next call of Java, if there is one.
func (s *Statement) Use(load func() (Resources, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.load = load
}

// Shipment returns the jars that another machine needs beside Hadoop's, or none if Java has not been called.
func (s *Statement) Shipment() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process == nil {
		return nil
	}
	return append([]string{s.process.hiveExec}, s.resources.Jars...)
}

// End closes the statement's functions, once no worker uses them, and gives the JVM back.
// The Statement may then be used again.
func (s *Statement) End() (err error) {
	if s == nil || s.process == nil {
		return nil
	}
	for _, instance := range s.opened {
		err = cmp.Or(err, instance.close())
	}
	if !s.unwatch() {
		s.process.kill() // at once, so that it does not pass for alive
	}
	if printed := s.process.printed.take(); printed != "" && s.Log != nil {
		s.Log(printed)
	}
	err = cmp.Or(err, s.machine.put(s.process))
	s.process, s.opened = nil, nil
	return err
}

// ready returns the JVM, prepared for the statement.
func (s *Statement) ready() (p *process, err error) {
	if s == nil {
		return nil, fault.Errorf(fault.Semantic, "Java cannot be called here")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := s.load != nil || s.process == nil
	if s.load != nil {
		if s.resources, err = s.load(); err != nil {
			return nil, err
		}
		s.load = nil
	}
	if s.process == nil {
		if s.process, err = s.machine.take(s.ctx, configOf(s.settings), s.resources.Jars); err != nil {
			return nil, err
		}
		s.types, s.turns = map[string]*types.Type{}, map[Function]int{}
		s.unwatch = context.AfterFunc(s.ctx, s.process.kill)
	}
	if changed {
		err = s.prepare()
	}
	return s.process, err
}

func (s *Statement) prepare() error {
	var settings []string
	for name, value := range s.settings.Portable() {
		settings = append(settings, name, value)
	}
	e := exchange{statement: s, channel: s.process.channels[0]}
	e.request.begin(opPrepare, 0)
	e.request.strings(s.resources.Jars)
	e.request.flag(s.settings.Confined())
	e.request.string(s.zone.String())
	e.request.strings(settings)
	if err := errors.Join(s.process.offer(s.resources.Files), e.call()); err != nil {
		s.process.kill() // it still has the jars of the statement before
		return fault.Errorf(fault.Environment, "%w", err)
	}
	return nil
}

// An exchange holds a request and its reply.
type exchange struct {
	statement *Statement
	channel   *channel
	request   request
	reply     reply
}

func (e *exchange) call() error {
	if len(e.request) > maxMessageBytes {
		return errTooLarge
	}
	e.channel.Lock()
	defer e.channel.Unlock()
	err := e.request.send(e.channel.requests)
	if err == nil {
		err = e.reply.receive(e.channel.replies)
	}
	switch {
	case err != nil:
		return e.statement.process.death()
	case !e.reply.flag():
		return errors.New(e.reply.string())
	}
	return nil
}

// blame says which function an error is of.
func (s *Statement) blame(f Function, kind fault.Kind, err error) error {
	if s != nil && s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		kind, err = known.Kind, known.Err
	}
	if text := err.Error(); s != nil && len(s.resources.Absent) > 0 && (f.Kind == "" || strings.Contains(text, "NotFound")) {
		err = fmt.Errorf("%w\nThese added jars cannot be read: %s", err, strings.Join(s.resources.Absent, "; "))
	}
	return fault.Errorf(kind, "%s (%s): %w", f.Name, f.Class, err)
}

// ask makes a request that belongs to no instance.
func (s *Statement) ask(f Function, message request, read func(*reply)) error {
	p, err := s.ready()
	if err == nil {
		e := exchange{statement: s, channel: p.channels[0], request: message}
		if err = e.call(); err == nil {
			read(&e.reply)
			err = e.reply.err
		}
	}
	if err != nil {
		return s.blame(f, fault.Semantic, err)
	}
	return nil
}

// Describe loads the class of the function of a name, and runs none of its code.
func (s *Statement) Describe(name, class string) (d Description, err error) {
	var message request
	message.begin(opDescribe, 0)
	message.string(class)
	err = s.ask(Function{Name: name, Class: class}, message, func(r *reply) {
		d = Description{Kind: Kind(r.string()), Summary: r.string(), Manual: r.string()}
	})
	return d, err
}

// ResultType has a function check its arguments. The result of a table function is a struct of its columns.
func (s *Statement) ResultType(f Function, args []*expr.Expr) (t *types.Type, err error) {
	var message request
	message.open(0, f, nil, args)
	if _, err := s.ready(); err != nil {
		return nil, s.blame(f, fault.Semantic, err)
	}
	s.mu.Lock()
	t = s.types[string(message[lengthBytes:])]
	s.mu.Unlock()
	if t != nil {
		return t, nil
	}
	if err := s.ask(f, message, func(r *reply) { t = r.typ(0) }); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.types[string(message[lengthBytes:])] = t
	return t, nil
}

// open writes the request for an instance, or with no result for the result's type.
func (r *request) open(number int, f Function, result *types.Type, args []*expr.Expr) {
	r.begin(opOpen, number)
	r.string(string(f.Kind))
	r.string(f.Class)
	if result != nil {
		r.typ(result)
	}
	r.count(len(args))
	for _, arg := range args {
		r.typ(arg.Type)
		if r.flag(arg.Kind == expr.KindConstant); arg.Kind == expr.KindConstant {
			r.batch(&vector.Batch{N: 1, Cols: []*vector.Vector{vector.Of(arg.Type, arg.Value)}})
		}
	}
}
