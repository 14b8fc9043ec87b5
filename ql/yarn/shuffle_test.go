package yarn

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"hq/inputformat"
	"hq/internal/conf"
	"hq/ops/udf"
	"hq/ql/exec"
	"hq/vector"
	"hq/vector/types"
)

func TestSteer(t *testing.T) {
	random, key := rand.New(rand.NewPCG(1, 2)), make([]byte, keyBytes)
	for range 200_000 {
		binary.BigEndian.PutUint64(key, random.Uint64())
		reducers := 1 + random.IntN(100_000)>>random.IntN(17)
		reducer := random.IntN(reducers)
		if steer(key, reducer, reducers); partition(key, reducers) != reducer {
			t.Fatalf("%x goes to %d of %d, and not to %d", key, partition(key, reducers), reducers, reducer)
		}
	}
	if got := partition([]byte{1, 0xff}, 1000); got != 31*(31+1)-1 { // WritableComparator.hashBytes takes bytes as signed
		t.Errorf("got %d", got)
	}
}

func TestEqualKeysHashAlike(t *testing.T) {
	hashes := func(v *vector.Vector) []uint64 {
		return newHasher([]*types.Type{v.Type}).hash([]*vector.Vector{v}, v.N)
	}
	floats := hashes(vector.Of(types.Double, types.Value{}, types.Value{Float: math.Copysign(0, -1)},
		types.Value{Float: math.NaN()}, types.Value{Float: math.Float64frombits(0xfff8000000000123)}))
	plain, withNull := hashes(vector.Of(types.Int, types.Value{Int: 7})), hashes(vector.Of(types.Int, types.Value{Int: 7}, types.Null))
	if floats[0] != floats[1] || floats[2] != floats[3] || floats[0] == floats[2] || plain[0] != withNull[0] {
		t.Errorf("got %x, %x and %x", floats, plain, withNull)
	}
}

var fuzzedColumns = []*types.Type{types.Int}

// shuffled returns the input of the one reducer of a task that sends three rows.
func shuffled(t testing.TB) []byte {
	var out bytes.Buffer
	w := &recordWriter{out: bufio.NewWriter(&out), reducers: 1}
	s := newSender(w, 1, fuzzedColumns, nil, hotKeys{}, 2)
	for i := range int64(3) {
		if err := s.push(&vector.Batch{Cols: []*vector.Vector{vector.Of(types.Int, types.Value{Int: i})}, N: 1}); err != nil {
			t.Fatal(err)
		}
	}
	if s.flush() != nil || w.end(nil) != nil {
		t.Fatal("cannot write")
	}
	return sortShuffle([][]byte{out.Bytes()}, 1)[0]
}

func countRows(t testing.TB, input []byte) (rows int, err error) {
	x := newInbox(bytes.NewReader(input))
	reader, _ := x.rows(1, fuzzedColumns).NewReader(t.Context())
	if _, err = reader.Claim(); err == nil {
		err = reader.Read(func(b *vector.Batch) error {
			rows += b.N
			return nil
		})
	}
	if err == nil {
		err = x.drain()
	}
	return rows, err
}

func TestShortInputFails(t *testing.T) {
	input := shuffled(t)
	for size := range len(input) + 1 {
		if rows, err := countRows(t, input[:size]); (err == nil) != (size == len(input)) || err == nil && rows != 3 {
			t.Errorf("%d of %d bytes: %d rows, %v", size, len(input), rows, err)
		}
	}
}

func FuzzInbox(f *testing.F) {
	f.Add(shuffled(f))
	f.Fuzz(func(t *testing.T, input []byte) { _, _ = countRows(t, input) })
}

func TestClientLog(t *testing.T) {
	var started string
	var progress [][2]int
	log := clientLog{mapred: "mapred", submission: &submission{
		started:  func(id, url, kill string) { started = id + " " + url + " " + kill },
		progress: func(mapped, reduced int) { progress = append(progress, [2]int{mapped, reduced}) },
	}}
	for line := range strings.Lines(`2027-01-02 08:30:01,101 INFO mapreduce.JobSubmitter: Submitting tokens for job: job_1_0007
2027-01-02 08:30:01,900 INFO mapreduce.Job: The url to track the job: http://rm:8088/proxy/application_1_0007/
2027-01-02 08:30:01,901 INFO mapreduce.Job: Running job: job_1_0007
2027-01-02 08:30:09,000 INFO mapreduce.Job:  map 50% reduce 0%
Container killed on request. Exit code is 137
	at org.apache.hadoop.mapred.YarnChild.main(YarnChild.java:172)
2027-01-02 08:30:19,000 INFO mapreduce.Job: Job job_1_0007 failed with state FAILED due to: Task failed
Failing the application.
2027-01-02 08:30:19,100 INFO mapreduce.Job: Counters: 2
		CPU time spent (ms)=1250
		Physical memory (bytes) snapshot=1`) {
		log.take(strings.TrimSpace(line))
	}
	if started != "job_1_0007 http://rm:8088/proxy/application_1_0007/ mapred job  -kill job_1_0007" || len(progress) != 1 || progress[0] != [2]int{50, 0} ||
		log.cpu != 1250*time.Millisecond || !log.ended ||
		strings.Join(log.complaints, "|") != "Container killed on request. Exit code is 137|Job job_1_0007 failed with state FAILED due to: Task failed|Failing the application." {
		t.Errorf("got %q, %v and %+v", started, progress, log)
	}
}

func TestSettingsOfAJob(t *testing.T) {
	settings := conf.Of("mapred.job.queue.name", "reports", "mapreduce.task.timeout", "5", "mapreduce.reduce.memory.mb", "4096",
		"mapred.output.compression.codec", "${env.SECRET}", "mapreduce.map.output.compress", "true", "hive.exec.parallel", "true")
	env := &Env{Env: exec.Env{Scan: inputformat.Env{Call: &udf.Env{Settings: settings}}}}
	got := (&streaming{Env: env}).properties(&submission{reducers: 2, fileSystems: []string{"file:/", "hdfs://a/", "s3a://b/"}})
	for name, want := range map[string]string{
		"mapreduce.job.queuename": "reports", "mapreduce.task.timeout": "5", "mapreduce.job.reduces": "2", "mapreduce.job.hdfs-servers": "hdfs://a/",
		"mapreduce.map.memory.mb": "2048", "mapreduce.reduce.java.opts": "-Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1",
		"mapreduce.map.output.compress": "false", conf.OutputCodec.Name(): "", "hive.exec.parallel": "",
	} {
		if got[name] != want {
			t.Errorf("%s is %q, and not %q", name, got[name], want)
		}
	}
}
