package plan

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"

	"hq/vector/expr"
)

// A wirePlan is a Plan whose graph is a list, so that a shared node is sent once.
type wirePlan struct {
	Context Context
	Nodes   []wireNode // inputs before their parents
	Roots   []int
	Names   []string
	LastID  expr.ColumnID
}

type wireNode struct {
	Op  Op // nil for a Union, since gob cannot send a struct of no fields
	In  []int
	Out []*expr.Expr
}

var registerOps = sync.OnceFunc(func() {
	for _, op := range []Op{
		&Scan{}, &Values{}, &Filter{}, &Project{}, &Expand{}, &Aggregate{}, &Join{}, &Sort{},
		&Exchange{}, &Limit{}, &Window{}, &Generate{}, &Transform{}, &Write{},
		&Send{}, &Store{}, &Receive{}, &Combine{}, &Merge{},
	} {
		gob.Register(op)
	}
})

// Marshal returns p as bytes, for another process of the same build of hq.
func Marshal(p *Plan) ([]byte, error) {
	registerOps()
	wire := wirePlan{Context: p.Context, Names: p.Names, LastID: p.LastID}
	places := map[*Node]int{}
	placesOf := func(nodes []*Node) (list []int) {
		for _, n := range nodes {
			list = append(list, places[n])
		}
		return list
	}
	Walk(p.Roots, func(n *Node) {
		node := wireNode{Op: n.Op, In: placesOf(n.In), Out: n.Out}
		if _, ok := n.Op.(*Union); ok {
			node.Op = nil
		}
		places[n], wire.Nodes = len(wire.Nodes), append(wire.Nodes, node)
	})
	wire.Roots = placesOf(p.Roots)
	var buf bytes.Buffer
	if err := gob.NewEncoder(&buf).Encode(wire); err != nil {
		return nil, fmt.Errorf("cannot serialize the plan: %w", err)
	}
	return buf.Bytes(), nil
}

// Unmarshal is the reverse of Marshal.
func Unmarshal(data []byte) (*Plan, error) {
	registerOps()
	var wire wirePlan
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&wire)
	var nodes []*Node
	nodesAt := func(places []int) (list []*Node) {
		for _, place := range places {
			if place < 0 || place >= len(nodes) {
				err = errors.New("a node comes before its input")
				return nil
			}
			list = append(list, nodes[place])
		}
		return list
	}
	for _, node := range wire.Nodes {
		if node.Op == nil {
			node.Op = &Union{}
		}
		nodes = append(nodes, &Node{Op: node.Op, In: nodesAt(node.In), Out: node.Out})
	}
	p := &Plan{Context: wire.Context, Roots: nodesAt(wire.Roots), Names: wire.Names, LastID: wire.LastID}
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w", err)
	}
	return p, nil
}
