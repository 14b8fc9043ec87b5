package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"hq/formats/serde"
	"hq/internal/hs2/client"
	"hq/ql"
	"hq/vector"
)

const (
	manyEvents = 200_000
	fewEvents  = 100
	// flood gives more rows than anyone reads, and silent takes as long to give its first.
	flood  = "select a.id, b.who from events a, events b"
	silent = "select count(*) from events a, events b where a.amount + b.amount < a.kind * b.kind"
)

// An action is something that a client does, with a check of its outcome.
type action struct {
	name    string
	percent int
	do      func(*user, context.Context) error
}

var actions = []action{
	{"look up", 50, (*user).lookUp},
	{"variable", 10, (*user).variable},
	{"total", 12, (*user).total},
	{"join", 5, (*user).join},
	{"stream", 5, (*user).stream},
	{"write", 3, (*user).write},
	{"fail", 5, (*user).fail},
	{"cancel", 5, (*user).cancel},
	{"drop connection", 5, (*user).drop},
}

var statements atomic.Int64

// A user is one client. One in four uses HTTP.
type user struct {
	site    *site
	seed    int
	random  *rand.Rand
	session *client.Client // nil until it is needed
}

func newUser(s *site, seed int) *user {
	return &user{site: s, seed: seed, random: rand.New(rand.NewPCG(uint64(seed), 1))}
}

func (u *user) dial(ctx context.Context, where string) (*client.Client, error) {
	url, err := client.ParseURL("jdbc:hive2://" + where)
	if err != nil {
		return nil, err
	}
	url.User, url.Password = fmt.Sprint("user", u.seed%20), u.site.Password
	return client.Dial(ctx, url, nil)
}

func (u *user) connect(ctx context.Context) (err error) {
	switch {
	case u.session != nil:
	case u.seed%4 == 3:
		u.session, err = u.dial(ctx, u.site.HTTPAddr()+"/default;transportMode=http;httpPath=cliservice")
	default:
		u.session, err = u.dial(ctx, u.site.Addr()+"/default")
	}
	return err
}

func (u *user) disconnect() {
	if u.session != nil {
		u.session.Close()
	}
	u.session = nil
}

// want runs a statement, and compares its rows.
func (u *user) want(ctx context.Context, statement string, want ...string) error {
	if err := u.connect(ctx); err != nil {
		return err
	}
	statements.Add(1)
	var text []byte
	_, err := u.session.Execute(ctx, statement, ql.Output{Batch: func(b *vector.Batch) error {
		text = serde.NewPrinter(b.Types(), time.UTC).AppendRows(text, b)
		return nil
	}})
	if got := strings.Split(string(text), "\n"); err == nil && !slices.Equal(got[:len(got)-1], want) {
		err = fmt.Errorf("wrong answer to %s: got %.200q, want %.200q", statement, text, strings.Join(want, "\n"))
	}
	return err
}

func (u *user) lookUp(ctx context.Context) error {
	e := eventOf(u.random.IntN(fewEvents))
	return u.want(ctx, fmt.Sprint("select who, amount from few where id = ", e.id), fmt.Sprint(e.user, "\t", e.amount))
}

func (u *user) variable(ctx context.Context) error {
	value := fmt.Sprint(u.random.Int())
	return errors.Join(u.want(ctx, "set hivevar:mine="+value), u.want(ctx, "select '${mine}'", value))
}

// sum returns the total amount of the events of a kind.
func sum(kind int) (amount int) {
	for id := kind; id < manyEvents; id += kinds {
		amount += eventOf(id).amount
	}
	return amount
}

func (u *user) total(ctx context.Context) error {
	kind := u.random.IntN(kinds)
	return u.want(ctx, fmt.Sprint("select count(*), sum(amount) from events where kind = ", kind), fmt.Sprint(manyEvents/kinds, "\t", sum(kind)))
}

func (u *user) join(ctx context.Context) error {
	var want []string
	for id := range 1 + u.random.IntN(fewEvents) {
		want = append(want, fmt.Sprint(id, "\t", sum(id)))
	}
	const form = "select f.id, sum(e.amount) from events e join few f on e.kind = f.id where f.id < %d group by f.id order by f.id"
	return u.want(ctx, fmt.Sprintf(form, len(want)), want...)
}

func (u *user) stream(ctx context.Context) error {
	const n = 25_000
	from, want := u.random.IntN(manyEvents-n), make([]string, n)
	for i := range want {
		want[i] = fmt.Sprint(from+i, "\t", eventOf(from+i).user)
	}
	return u.want(ctx, fmt.Sprintf("select id, who from events where id >= %d and id < %d", from, from+n), want...)
}

// write gives its table a name that every other session uses too.
func (u *user) write(ctx context.Context) error {
	e := eventOf(u.random.IntN(fewEvents))
	return errors.Join(
		u.want(ctx, "drop table if exists mine"),
		u.want(ctx, fmt.Sprint("create temporary table mine stored as parquet as select amount from few where id = ", e.id)),
		u.want(ctx, "select * from mine", fmt.Sprint(e.amount)))
}

func (u *user) fail(ctx context.Context) error {
	err := u.want(ctx, "select * from absent")
	if failure, ok := errors.AsType[*client.Error](err); !ok || failure.State != "42S02" {
		return errors.Join(errors.New("a missing table gave the wrong outcome"), err)
	}
	return nil
}

// interrupt runs a statement that would not end, and calls stop a little later.
func (u *user) interrupt(ctx context.Context, session *client.Client, stop func()) error {
	statements.Add(1)
	statement := []string{flood, silent}[u.random.IntN(2)]
	timer := time.AfterFunc(time.Duration(u.random.Int64N(int64(30*time.Millisecond))), stop)
	_, err := session.Execute(ctx, statement, ql.Output{})
	if timer.Stop() || err == nil {
		return errors.Join(fmt.Errorf("%s ended by itself", statement), err)
	}
	return nil
}

func (u *user) cancel(ctx context.Context) error {
	if err := u.connect(ctx); err != nil {
		return err
	}
	cancellable, cancel := context.WithCancel(ctx)
	defer cancel()
	return errors.Join(u.interrupt(cancellable, u.session, cancel), u.lookUp(ctx))
}

// drop opens a session through a relay, and cuts that in the middle of a statement.
func (u *user) drop(ctx context.Context) error {
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer relay.Close()
	server, err := net.Dial("tcp", u.site.Addr())
	if err != nil {
		return err
	}
	defer server.Close()
	go func() {
		conn, err := relay.Accept()
		if relay.Close(); err == nil {
			defer conn.Close()
			go io.Copy(server, conn) //nolint:errcheck // it ends by being cut
			_, _ = io.Copy(conn, server)
		}
	}()
	session, err := u.dial(ctx, relay.Addr().String()+"/default")
	if err != nil {
		return err
	}
	defer session.Close() // which cannot reach the server
	return u.interrupt(ctx, session, func() { server.Close() })
}
