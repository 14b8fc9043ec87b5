package conf

import (
	"os"
	"path/filepath"
	"strings"
)

// ProxyUser is how a server with doAs makes its clients of HDFS and the Metastore act for a session's user.
var ProxyUser = stringKey("hq.proxy.user", "",
	"The user that HDFS and the Metastore see, if they let hq's own user act for others. Empty means `HADOOP_PROXY_USER`. Read when hq starts.")

// Who may connect to the server, and what they may do. Keys that a cluster's hive-site.xml may hold
// are plain text, so that a value which only Hive knows stops the server and not the command line.
var (
	Authentication = stringKey("hive.server2.authentication", "GENERATED",
		"How the server knows its users: `GENERATED`, `FILE`, `LDAP`, `KERBEROS`, or on loopback `NONE` (also `NOSASL`). See [security.md](security.md).")
	BindHost = stringKey("hive.server2.thrift.bind.host", "127.0.0.1",
		"The address on which the server listens, for all of its ports.")
	UseTLS = boolKey("hive.server2.use.SSL", "false",
		"Whether all of the server's ports use TLS.")
	TLSCertificate = stringKey("hq.server.tls.certificate", "",
		"The PEM file of the server's certificate and its chain.")
	TLSKey = stringKey("hq.server.tls.key", "",
		"The PEM file of that certificate's private key.")
	PasswordFile = stringKey("hq.server.password.file", "",
		"Where the generated password is kept. Empty means `hq/server.password` in the user's state directory.")
	UsersFile = stringKey("hq.server.users.file", "",
		"The users and hashed passwords of `FILE`. Empty means `hq/server.users` in the user's state directory.")
	LDAPURL = stringKey("hive.server2.authentication.ldap.url", "",
		"The `ldap://` or `ldaps://` servers, parted by spaces and tried in turn.")
	LDAPBaseDN = stringKey("hive.server2.authentication.ldap.baseDN", "",
		"The entry below which users lie.")
	LDAPUserKey = stringKey("hive.server2.authentication.ldap.guidKey", "uid",
		"The attribute that names a user below the base.")
	LDAPPatterns = stringKey("hive.server2.authentication.ldap.userDNPattern", "",
		"Patterns for a user's DN, parted by colons, in which `%s` stands for the name.")
	LDAPDomain = stringKey("hive.server2.authentication.ldap.Domain", "",
		"For Active Directory: users bind as `name@domain`.")
	LDAPUsers = stringKey("hive.server2.authentication.ldap.userFilter", "",
		"The only LDAP users who may connect, parted by commas. Empty means all.")
	LDAPAuthority = stringKey("hq.server.ldap.ca", "",
		"A PEM file of the authorities that vouch for the LDAP servers. Empty means the system's.")
	ServerPrincipal = stringKey("hive.server2.authentication.kerberos.principal", "",
		"The server's principal, in which `_HOST` stands for its host.")
	ServerKeytab = stringKey("hive.server2.authentication.kerberos.keytab", "",
		"The keytab of the server's principal.")
	HTTPPrincipal = stringKey("hive.server2.authentication.spnego.principal", "",
		"A second principal, such as `HTTP/_HOST@EXAMPLE.COM`, for which browsers ask.")
	HTTPKeytab = stringKey("hive.server2.authentication.spnego.keytab", "",
		"The keytab of the second principal. Empty means that of the first.")
	ServerProtection = stringKey("hive.server2.thrift.sasl.qop", "auth",
		"What Kerberos protects on the binary port: the login (`auth`), also the integrity of messages (`auth-int`), or also their privacy (`auth-conf`).")
	DoAs = boolKey("hive.server2.enable.doAs", "false",
		"Whether HDFS and the Metastore see the connected user instead of the server's. Hive's default is true.")
	Writers = stringKey("hq.server.writers", "",
		"The users who may write and run DDL, parted by commas, or `*`. Empty means everyone under `GENERATED` or doAs, the server's own user under `NONE`, and else nobody.")
	Roots = stringKey("hq.server.roots", "",
		"The directories beside the warehouse that the server's clients may reach, parted by commas.")
)

// List cuts a value at its commas, and drops spaces and empty items.
func List(value string) (items []string) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// StatePath returns the value of a key, or for an empty one a name in hq's part of the user's state directory.
func StatePath(key Key[string], s *Settings, name string) (string, error) {
	if path := key.Get(s); path != "" {
		return path, nil
	}
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "hq", name), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "hq", name), err
}

// ServerPasswordFile returns the path of the file whose one line is the server's generated password.
func ServerPasswordFile(s *Settings) (string, error) {
	return StatePath(PasswordFile, s, "server.password")
}
