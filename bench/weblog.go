package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// weblogData defines the rows, in DuckDB's SQL. weblogQueries is a script, as parseScript reads it.
var (
	//go:embed weblog_data.sql
	weblogData string
	//go:embed weblog.sql
	weblogQueries string
)

const (
	weblogRows  = 3_000_000 // at scale 1
	weblogUsers = 200_000
	weblogPages = 20_000 // at any scale
	weblogDays  = 14
)

// weblogCities have shares of the traffic in proportion to 1, 1/2, 1/3 and so on.
var weblogCities = []string{
	"shanghai", "tokyo", "delhi", "london", "sao_paulo", "new_york", "moscow", "cairo", "berlin", "seoul", "lagos", "lima",
}

func weblogDay(day int) string {
	return time.Date(2024, time.February, 20+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func runWeblog(o *options) error {
	d := &dataset{name: fmt.Sprintf("weblog-%g-seed%d", o.scale, o.seed)}
	d.generate = func(w *worker, directory string) error { return generateWeblog(o, w, directory) }
	if err := d.discover(o); err != nil {
		return err
	}
	s, err := parseScript(weblogParameters(o.seed).Replace(weblogQueries))
	if err != nil {
		return err
	}
	return d.runInFormats(o, suite{name: "weblog", script: *s})
}

// generateWeblog writes one file for each partition, with its rows in order of time.
func generateWeblog(o *options, w *worker, directory string) error {
	users := max(1000, int(weblogUsers*o.scale))
	sizes := strings.NewReplacer("${seed}", fmt.Sprint(o.seed), "${users}", strconv.Itoa(users), "${pages}", strconv.Itoa(weblogPages))
	if err := w.exec(sizes.Replace(weblogData)); err != nil {
		return err
	}
	for _, name := range []string{"users", "pages"} {
		if err := copyTo(w, name, baseFormat, filepath.Join(directory, name)); err != nil {
			return err
		}
	}
	shares := 0.0
	for rank := range weblogCities {
		shares += 1 / float64(rank+1)
	}
	first := 0
	for day := range weblogDays {
		for rank, city := range weblogCities {
			count := max(1, int(weblogRows*o.scale/weblogDays/shares/float64(rank+1)))
			rows := fmt.Sprintf("(FROM requests(%d, %d, DATE '%s'))", first, count, weblogDay(day))
			if err := copyTo(w, rows, baseFormat, filepath.Join(directory, "logs", "dt="+weblogDay(day), "city="+city)); err != nil {
				return err
			}
			first += count
		}
	}
	return nil
}

// weblogParameters fills in the constants of the queries.
func weblogParameters(seed uint) *strings.Replacer {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	week := random.IntN(weblogDays - 6)
	return strings.NewReplacer(
		"${day}", weblogDay(random.IntN(weblogDays)),
		"${week_start}", weblogDay(week),
		"${week_end}", weblogDay(week+6),
		"${city}", pick(weblogCities[:4]...),
		"${user}", strconv.Itoa(100+random.IntN(800)),
		"${tier}", pick("silver", "gold"),
		"${section}", pick("books", "garden", "toys", "sports"),
		"${word}", pick("手机", "ケース", "чехол", "größe"),
		"${source}", pick("newsletter", "partner", "social"),
		"${slow}", strconv.Itoa(500+random.IntN(1000)),
		"${gap}", pick("900", "1800", "3600"),
	)
}
