package inputformat

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"testing"
)

// A countedFile notes each request, and fails those that hold the byte at broken.
type countedFile struct {
	*bytes.Reader
	broken int64

	mu              sync.Mutex
	requests, bytes int
}

var errBroken = errors.New("broken")

func (f *countedFile) Close() error { return nil }

func (f *countedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.mu.Lock()
	f.requests, f.bytes = f.requests+1, f.bytes+len(p)
	f.mu.Unlock()
	if offset <= f.broken && f.broken < offset+int64(len(p)) {
		return 0, errBroken
	}
	return f.Reader.ReadAt(p, offset)
}

type aheadTest struct {
	*testing.T
	*readAhead
	file *countedFile
	data []byte
}

var aheadData = sync.OnceValue(func() []byte {
	data := make([]byte, 40<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
})

func newAheadTest(t *testing.T) aheadTest {
	file := &countedFile{Reader: bytes.NewReader(aheadData()), broken: -1}
	return aheadTest{t, &readAhead{source: file}, file, aheadData()}
}

func (a aheadTest) read(offset, size int64) {
	a.Helper()
	want, got := a.data[offset:min(offset+size, int64(len(a.data)))], make([]byte, size)
	if n, err := a.ReadAt(got, offset); !bytes.Equal(got[:n], want) {
		a.Fatalf("wrong bytes at %d, %d long (%v)", offset, size, err)
	}
}

func (a aheadTest) wantFetched(requests, bytes int) {
	a.Helper()
	if a.running.Wait(); a.file.requests != requests || a.file.bytes != bytes {
		a.Errorf("%d requests fetched %d bytes, want %d and %d", a.file.requests, a.file.bytes, requests, bytes)
	}
}

func TestAPieceIsFetchedAheadOnceAndWithinBounds(t *testing.T) {
	a := newAheadTest(t)
	a.expectPiece(0, 40<<20)
	a.read(40<<20-100, 100) // a footer starts nothing
	a.wantFetched(1, 100)
	a.read(0, 10)
	a.wantFetched(1+aheadBytes/largestRequest, 100+aheadBytes)
	for at := int64(10); at < 40<<20; at += 100_000 {
		a.read(at, 100_000)
	}
	a.wantFetched(21, 100+40<<20)
	for _, r := range a.requests[:19] {
		if r.data != nil {
			t.Fatalf("the bytes at %d are still held", r.start)
		}
	}
}

func TestNearColumnsShareARequest(t *testing.T) {
	a := newAheadTest(t)
	a.expect(30<<20, 1000) // of a row group that is then skipped
	a.read(100, 1)
	for _, offset := range []int64{9 << 20, 1 << 20, 1<<20 + 5000, 1<<20 + 9000} {
		a.expect(offset, 1000)
	}
	a.read(1<<20+5000, 1000)
	a.wantFetched(3, 1+10000+1000)
	a.read(9<<20, 1000)
	a.read(1<<20, 1000)
	a.wantFetched(3, 1+10000+1000)
}

func TestAFailureAheadWaitsForItsReader(t *testing.T) {
	a := newAheadTest(t)
	a.file.broken = 5 << 20
	a.expectPiece(0, 8<<20)
	a.read(0, 4<<20)
	if _, err := a.ReadAt(make([]byte, 2<<20), 4<<20); !errors.Is(err, errBroken) {
		t.Errorf("got %v", err)
	}
}

func TestAnyReadsOfAnyPlanAreRight(t *testing.T) {
	a, random := newAheadTest(t), rand.New(rand.NewPCG(1, 2))
	for range 40 {
		cursors := make([]int64, 1+random.IntN(6))
		for i := range cursors {
			cursors[i] = random.Int64N(int64(len(a.data)) >> random.IntN(8))
			a.expect(cursors[i], random.Int64N(1<<random.IntN(25)))
		}
		for range 30 {
			i, size := random.IntN(len(cursors)), random.Int64N(1<<random.IntN(22))
			a.read(cursors[i], size)
			cursors[i] = min(max(cursors[i]+size*int64(random.IntN(4)-1), 0), int64(len(a.data)))
		}
	}
	if err := a.Close(); err != nil {
		t.Error(err)
	}
}
