package parse

import (
	"math"
	"strconv"
	"strings"

	"hq/internal/fault"
)

// joins parses what follows FROM.
func (p *parser) joins() TableExpr {
	defer p.leave(p.enter())
	left := p.lateralViews(p.tableSource())
	for {
		at := p.here()
		kind, ok := p.joinKind()
		if !ok {
			return left
		}
		join := &Join{At: at, Kind: kind, Left: left, Right: p.joinSource()}
		if p.accept("on") {
			join.On = p.expr()
		} else if p.accept("using") {
			join.Using = p.names()
		}
		left = join
		p.grow()
	}
}

func (p *parser) joinSource() TableExpr {
	defer p.leave(p.enter())
	return p.lateralViews(p.tableSource())
}

func (p *parser) joinKind() (kind JoinKind, ok bool) {
	switch at := p.here(); {
	case p.accept(","):
		return CrossJoin, true
	case p.accept("natural"):
		// Hive takes the word for an alias, and silently gives the cross product.
		p.unsupported(at, "NATURAL JOIN")
	case p.accept("left", "semi"):
		kind = SemiJoin
	case p.accept("left", "anti"), p.accept("anti"):
		kind = AntiJoin
	case p.accept("left", "outer"), p.accept("left"):
		kind = LeftJoin
	case p.accept("right", "outer"), p.accept("right"):
		kind = RightJoin
	case p.accept("full", "outer"), p.accept("full"):
		kind = FullJoin
	case p.accept("cross"):
		kind = CrossJoin
	case p.accept("inner"), p.at("join"):
		kind = InnerJoin
	default:
		return 0, false
	}
	p.expect("join")
	return kind, true
}

func (p *parser) tableSource() TableExpr {
	at := p.here()
	switch {
	case p.token().opensQuery, p.at("(", "map"), p.at("(", "reduce"), p.peek(1).opensQuery && p.accept("table"):
		derived := &Derived{At: at, Query: p.subquery()}
		if derived.Alias = p.alias(); derived.Alias == "" {
			p.syntaxError("a subquery in FROM needs an alias before %s", p.quote(p.token()))
		}
		derived.Columns = p.optionalNames()
		return derived
	case p.accept("("):
		inner := p.joins()
		p.expect(")")
		return inner
	case p.at("uniquejoin"):
		p.unsupported(at, "UNIQUEJOIN")
	case p.peek(1).key == "(" && p.peek(2).key == "on":
		p.unsupported(at, "A partitioned table function")
	case !isName(p.token()) && p.token().kind != stringToken:
		p.unrecognized("join source")
	}
	table := &Table{At: at, Path: p.tablePath()}
	if table.Path == nil {
		if table.Name = p.tableName(); p.accept("tblproperties") || p.at("(") {
			table.Properties = p.properties()
		}
	}
	if p.at("tablesample") {
		table.Sample = p.sample()
	}
	if p.at("for", "system_time") || p.at("for", "system_version") {
		p.unsupported(p.here(), "Time travel")
	}
	table.Alias = p.alias()
	return table
}

func (p *parser) lateralViews(source TableExpr) TableExpr {
	for p.accept(",", "lateral") || p.accept("lateral") {
		view := &LateralView{At: At{p.previous().pos()}, Source: source}
		if p.accept("table") {
			p.lateralValues(view)
		} else {
			p.lateralCall(view)
		}
		source = view
		p.grow()
	}
	return source
}

func (p *parser) lateralCall(view *LateralView) {
	p.expect("view")
	view.Outer = p.accept("outer")
	view.Call = p.call()
	view.Alias = p.name()
	if !p.accept("as") {
		return
	}
	view.Columns = []string{p.name()}
	for isName(p.peek(1)) && p.accept(",") {
		view.Columns = append(view.Columns, p.name())
	}
}

// lateralValues parses LATERAL TABLE (VALUES ...), which Hive too defines by inline.
func (p *parser) lateralValues(view *LateralView) {
	p.expect("(")
	rows := call(view.At, "array")
	for _, row := range p.values().Rows {
		rows.Args = append(rows.Args, call(view.At, "struct", row...))
	}
	p.expect(")")
	p.accept("as")
	view.Call, view.Alias, view.Columns = call(view.At, "inline", rows), p.name(), p.optionalNames()
}

func (p *parser) sample() *Sample {
	s := &Sample{At: p.here()}
	p.expect("tablesample", "(")
	switch {
	case p.accept("bucket"):
		p.bucketSample(s)
	case p.peek(1).key == "percent":
		percent, err := strconv.ParseFloat(p.source(p.token()), 64)
		if err != nil || p.token().kind != numberToken || percent > 100 {
			p.fail(fault.Semantic, p.here(), "Sampling percentage should be between 0 and 100")
		}
		s.Kind, s.Percent = SamplePercent, percent
		p.advance()
		p.advance()
	case p.token().kind == wordToken:
		s.Kind, s.Count = SampleBytes, p.byteLength()
	default:
		s.Kind, s.Count = SampleRows, p.count()
		p.expectAny("rows", "percent")
	}
	p.expect(")")
	return s
}

func (p *parser) bucketSample(s *Sample) {
	s.Kind, s.Bucket = SampleBucket, int64(p.countIn("Bucket", 1, math.MaxInt32))
	p.expect("out", "of")
	s.Buckets = int64(p.countIn("Number of buckets", 1, math.MaxInt32))
	if s.Bucket > s.Buckets {
		p.fail(fault.Semantic, s.At, "Numerator should not be bigger than denominator in sample clause")
	}
	if p.accept("on") {
		s.On = list(p, p.expr)
	}
}

// byteLength parses a size such as 100M.
func (p *parser) byteLength() int64 {
	word := p.token().key
	power := strings.IndexByte("bkmg", word[len(word)-1])
	n, err := strconv.ParseUint(word[:len(word)-1], 10, 32)
	if power < 0 || err != nil {
		p.unrecognized("table sample")
		return 0
	}
	p.advance()
	return int64(n) << (10 * power)
}
