package mem

import (
	"strings"
	"testing"
)

func TestEveryLimitAboveAReservationBindsIt(t *testing.T) {
	engine := NewBudget(10 << 20)
	first, second := engine.Child(4<<20), engine.Child(0)
	a, b := first.Reserve(), second.Reserve()
	if a.TryResize(5<<20) || !a.TryResize(4<<20) {
		t.Error("a query's own limit does not bind it")
	}
	if second.Crowded() || b.TryResize(7<<20) || !b.TryResize(6<<20) || !second.Crowded() {
		t.Error("two queries do not share the engine's limit")
	}
	first.Close()
	if !b.TryResize(10<<20) || first.Peak() != 4<<20 {
		t.Errorf("closing a budget did not free it, or lost its peak of %d", first.Peak())
	}
	if err := b.Insist(11<<20, "a join"); err == nil || !strings.Contains(err.Error(), "a join needs more memory than hq.memory.limit allows (10 MB)") {
		t.Errorf("got %v", err)
	}
}
