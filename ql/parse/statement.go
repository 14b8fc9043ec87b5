package parse

import "strings"

// refusedStatements are the starts of HiveQL statements that hq does not run.
var refusedStatements = [...]string{
	"update", "delete", "merge", "grant", "revoke", "import", "export", "repl", "lock", "unlock", "abort", "kill",
	"commit", "rollback", "start transaction", "prepare", "execute", "compile", "optimize",
	"enable", "disable", "replace resource plan", "set role", "set autocommit",
	"create materialized view", "alter materialized view",
	"create index", "alter index", "drop index", "create role", "drop role",
	"create connector", "alter connector", "drop connector", "create remote database",
	"create catalog", "alter catalog", "drop catalog",
	"create scheduled query", "alter scheduled query", "drop scheduled query",
	"create resource plan", "alter resource plan", "drop resource plan", "create trigger", "create pool",
	"show grant", "show role", "show roles", "show current roles", "show principals", "show locks",
	"show compactions", "show transactions", "show index", "show indexes", "show formatted", "show conf",
	"show materialized views", "show connectors", "show catalogs", "show resource",
}

// refusedStatement returns the name of the refused statement that text starts with, or "".
func refusedStatement(text string) string {
	for _, start := range refusedStatements {
		if startsWithWords(text, start) {
			return strings.ToUpper(start)
		}
	}
	return ""
}

func startsWithWords(text, words string) bool {
	for want := range strings.FieldsSeq(words) {
		var word string
		if word, text = cutWord(text); !strings.EqualFold(word, want) {
			return false
		}
	}
	return text == "" || text[0] != '.' && text[0] != '='
}

// cutWord returns the word that text starts with, after any space, and the rest.
func cutWord(text string) (word, rest string) {
	text = text[skipWhile(text, 0, isSpace):]
	size := wordSize(text)
	return text[:size], text[size:]
}

func (p *parser) statement() Statement {
	at := p.here()
	if name := refusedStatement(p.src[p.token().start:]); name != "" {
		p.unsupported(at, name)
	}
	switch {
	case p.at("select"), p.at("with"), p.at("from"), p.at("insert"), p.at("("), p.at("values"), p.at("map"), p.at("reduce"):
		return p.queryOrInsert()
	case p.accept("explain"):
		return p.explain(at)
	case p.accept("create"):
		return p.create(at)
	case p.accept("drop"):
		return p.drop(at)
	case p.accept("alter"):
		return p.alter(at)
	case p.accept("show"):
		return p.show(at)
	case p.accept("describe"), p.accept("desc"):
		return p.describe(at)
	case p.accept("use"):
		return &Use{At: at, Database: p.name()}
	case p.accept("load"):
		return p.load(at)
	case p.accept("truncate"):
		p.accept("table")
		return &Truncate{At: at, Table: p.tableName(), Partition: p.partitionSpec(), Force: p.accept("force")}
	case p.accept("reload"):
		p.acceptAny("function", "functions")
		return &Reload{At: at}
	case p.accept("msck"):
		return p.msck(at)
	case p.accept("analyze"):
		return p.analyze(at)
	}
	p.unrecognized("statement")
	return &Query{}
}

func (p *parser) explain(at At) Statement {
	explain := &Explain{At: at}
	for {
		switch at := p.here(); {
		case p.accept("extended"):
			explain.Extended = true
		case !p.at("analyze", "table") && p.accept("analyze"):
			explain.Analyze = true
		case p.acceptAny("formatted", "dependency", "authorization", "logical", "cbo", "ast", "vectorization",
			"locks", "ddl", "reoptimization", "rewrite", "debug", "explain") != "":
			p.unsupported(at, "EXPLAIN "+strings.ToUpper(p.previous().key))
		default:
			explain.Statement = p.statement()
			return explain
		}
	}
}

func (p *parser) ifExists() bool    { return p.clause("if", "exists") }
func (p *parser) ifNotExists() bool { return p.clause("if", "not", "exists") }
func (p *parser) cascade() bool     { return p.acceptAny("cascade", "restrict") == "cascade" }

func (p *parser) drop(at At) Statement {
	switch kind := p.expectAny("table", "view", "database", "schema", "function", "temporary", "materialized"); kind {
	case "materialized":
		p.expect("view")
		return &DropTable{At: at, Materialized: true, IfExists: p.ifExists(), Name: p.tableName()}
	case "table", "view":
		return &DropTable{At: at, View: kind == "view", IfExists: p.ifExists(), Name: p.tableName(), Purge: p.accept("purge")}
	case "function":
		return p.dropFunction(at, false)
	case "temporary":
		if p.expectAny("macro", "function") == "function" {
			return p.dropFunction(at, true)
		}
		return &DropMacro{At: at, IfExists: p.ifExists(), Name: p.name()}
	}
	return &DropDatabase{At: at, IfExists: p.ifExists(), Name: p.name(), Cascade: p.cascade()}
}

func (p *parser) msck(at At) Statement {
	msck := &Msck{At: at, Repair: p.accept("repair"), Add: true}
	p.expect("table")
	msck.Table = p.tableName()
	if mode := p.acceptAny("add", "drop", "sync"); mode != "" {
		p.expect("partitions")
		msck.Add, msck.Drop = mode != "drop", mode != "add"
		if p.at("(") {
			msck.Filter = parenthesized(p, p.partitionComparison)
		}
	}
	return msck
}

func (p *parser) analyze(at At) Statement {
	p.expect("table")
	analyze := &Analyze{At: at, Table: p.tableName(), Partition: p.partitionSpec()}
	p.expect("compute", "statistics")
	if analyze.ForColumns = p.clause("for", "columns"); analyze.ForColumns && isName(p.token()) {
		analyze.Columns = list(p, p.name)
	}
	analyze.NoScan = !analyze.ForColumns && p.accept("noscan")
	return analyze
}
