package conf

// The server. Who may connect, and what they may do, is in security.go.
var (
	TransportMode = choiceKey("hive.server2.transport.mode", "binary", []string{"binary", "http", "all"},
		"Whether `hq serve` takes Thrift over plain connections, over HTTP, or both.")
	ServerPort = intKey("hive.server2.thrift.port", "10000", 0, 65535,
		"The port of the binary transport. 0 means any free one.")
	ServerHTTPPort = intKey("hive.server2.thrift.http.port", "10001", 0, 65535,
		"The port of the HTTP transport. 0 means any free one.")
	ServerHTTPPath = stringKey("hive.server2.thrift.http.path", "cliservice",
		"The path of the HTTP transport.")
	StatusPort = intKey("hive.server2.webui.port", "10002", -1, 65535,
		"The port of the status page, `/health` and `/metrics`. 0 or -1 switches them off.")
	MaxMessageSize = sizeKey("hive.server2.thrift.max.message.size", "16MB",
		"The largest request that the server reads.")
	MaxConnections = intKey("hq.server.max.connections", "1000", 1, 1<<20,
		"The most connections of clients at once, and also the most sessions.")
	MaxStatements = intKey("hq.server.max.statements", "256", 1, 1<<20,
		"The most statements that run or wait at once. The server refuses any more.")
	LongStatements = intKey("hq.server.long.statements", "2", 1, 1<<20,
		"How many long statements run at once. The others wait for their turn; short ones never do.")
	QueryTimeout = durationKey("hive.query.timeout.seconds", "0s",
		"How long the server lets a statement run, not counting waits for its client. 0 is no limit. A client can only shorten the server's.")
	IdleSessionTimeout = durationKey("hive.server2.idle.session.timeout", "4h",
		"How long a session or connection may go unused before the server closes it. 0 is for ever.")
	IdleOperationTimeout = durationKey("hive.server2.idle.operation.timeout", "2h",
		"How long a result may go unread before the server frees it. 0 is for ever.")
	CloseOnDisconnect = boolKey("hive.server2.close.session.on.disconnect", "true",
		"Whether the end of a binary connection closes the sessions that it opened, and cancels their statements.")
	DrainTimeout = durationKey("hive.server2.graceful.stop.timeout", "5m",
		"How long the server, once told to stop, waits for statements to end and for their results to be read.")
)
