package hdfsclient

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"net"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/colinmarc/hdfs/v2"
	"google.golang.org/protobuf/encoding/protowire"

	"hq/hdfsclient/rpc"
	"hq/internal/conf"
	"hq/internal/sasl"
	"hq/internal/vfs"
)

// The fields of TokenProto.
const tokenIdentifier, tokenPassword, tokenKind, tokenService = 1, 2, 3, 4

// identify decides who calls, and how that is proved, as UserGroupInformation does.
func (f *FS) identify(options *rpc.Options, login *sasl.Login) (err error) {
	proxied := cmp.Or(f.conf[conf.ProxyUser.Name()], os.Getenv("HADOOP_PROXY_USER"))
	f.user, f.secure = cmp.Or(proxied, vfs.User()), strings.EqualFold(strings.TrimSpace(f.conf["hadoop.security.authentication"]), "kerberos")
	if !f.secure {
		if options.User = f.user; proxied != "" {
			options.RealUser = vfs.RealUser()
		}
		return nil
	}
	if f.web.token, err = f.findToken(os.Getenv("HADOOP_TOKEN_FILE_LOCATION")); err != nil {
		return fmt.Errorf("HADOOP_TOKEN_FILE_LOCATION: %w", err)
	}
	if token := f.web.token; token != nil {
		if f.conf[conf.ProxyUser.Name()] != "" {
			return fmt.Errorf("%s is set, but a delegation token acts only for its owner", conf.ProxyUser.Name())
		}
		f.user, options.Login = sasl.ShortName(tokenOwner(token)), f.tokenLogin(token)
		return nil
	}
	principal, err := f.kerberosLogin(options, login)
	f.user, options.User = cmp.Or(proxied, sasl.ShortName(principal)), proxied
	return err
}

// qops returns the SASL names of the protections that hadoop.rpc.protection allows, in its order.
func (f *FS) qops() (qops []string) {
	names := map[string]string{"authentication": "auth", "integrity": "auth-int", "privacy": "auth-conf"}
	for _, level := range splitList(cmp.Or(f.conf["hadoop.rpc.protection"], "authentication")) {
		qops = append(qops, names[strings.ToLower(level)])
	}
	return qops
}

func (f *FS) tokenLogin(token rpc.Message) *rpc.Login {
	return rpc.TokenLogin(token.Get(tokenIdentifier), token.Get(tokenPassword), f.qops())
}

// findToken returns this file system's delegation token from a file of them, or nil.
func (f *FS) findToken(file string) (rpc.Message, error) {
	if file == "" {
		return nil, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	tokens, err := parseTokens(data)
	for _, token := range tokens {
		if token.Text(tokenKind) == hdfs.HDFSDelegationTokenKind && f.isService(token.Text(tokenService)) {
			return token, nil
		}
	}
	return nil, err
}

// isService reports whether a token's service is this file system. It names a lone namenode by its IP address.
func (f *FS) isService(service string) bool {
	if service == "ha-hdfs:"+f.authority {
		return true
	}
	return slices.ContainsFunc(f.namenodes, func(n namenode) bool {
		host, port, _ := net.SplitHostPort(n.address)
		ip, matches := strings.CutSuffix(service, ":"+port)
		if !matches || strings.EqualFold(ip, host) {
			return matches
		}
		addresses, _ := net.DefaultResolver.LookupHost(context.Background(), host)
		return slices.Contains(addresses, ip)
	})
}

// parseTokens reads either form of a token file. The library knows only the older.
func parseTokens(data []byte) (tokens []rpc.Message, err error) {
	if rest, ok := bytes.CutPrefix(data, []byte("HDTS\x01")); ok {
		credentials, _ := protowire.ConsumeBytes(rest)
		for pair := range rpc.Message(credentials).All(1) {
			tokens = append(tokens, pair.Get(2))
		}
		return tokens, nil
	}
	credentials, err := hdfs.ParseCredentials(data)
	if err != nil {
		return nil, err
	}
	for _, t := range credentials.Tokens {
		token := rpc.Message{}.With(tokenIdentifier, t.Identifier).With(tokenPassword, t.Password)
		tokens = append(tokens, token.WithText(tokenKind, t.Kind).WithText(tokenService, t.Service))
	}
	return tokens, nil
}

// tokenOwner returns the name that follows the version in a token's identifier.
func tokenOwner(token rpc.Message) string {
	if id := token.Get(tokenIdentifier); len(id) > 1 && id[1] < 0x80 && int(id[1]) <= len(id)-2 {
		return string(id[2:][:id[1]])
	}
	return vfs.User()
}

// writableToken returns a token in Hadoop's Writable form: each field after its length as a VInt.
func writableToken(token rpc.Message) (out []byte) {
	for field := protowire.Number(tokenIdentifier); field <= tokenService; field++ {
		value, width := token.Get(field), 1
		if len(value) >= 0x80 {
			width = (bits.Len(uint(len(value))) + 7) / 8
			out = append(out, byte(0x90-width))
		}
		for i := width - 1; i >= 0; i-- {
			out = append(out, byte(len(value)>>(8*i)))
		}
		out = append(out, value...)
	}
	return out
}

// kerberosLogin returns the principal that logs in.
func (f *FS) kerberosLogin(options *rpc.Options, login *sasl.Login) (string, error) {
	const key = "dfs.namenode.kerberos.principal"
	allowed, err := sasl.ParseProtection(f.conf["hadoop.rpc.protection"])
	if err != nil {
		return "", err
	}
	options.Login = &rpc.Login{Method: "KERBEROS", Start: func(address, service, host string) (rpc.Mechanism, error) {
		dialled, _, _ := net.SplitHostPort(address)
		principal := sasl.ServicePrincipal(strings.TrimSpace(f.conf[key]), dialled)
		// As in SaslRpcClient, a pattern lets the namenode name itself.
		if pattern, _, _ := strings.Cut(f.conf[key+".pattern"], "@"); pattern != "" {
			if matches, _ := path.Match(pattern, service+"/"+host); matches || pattern == "*" {
				principal = service + "/" + host
			}
		}
		if principal == "" {
			return nil, fmt.Errorf("the Hadoop configuration lacks %s", key)
		}
		exchange, first, err := sasl.StartGSSAPI(login, principal, allowed)
		return &kerberos{exchange, first}, err
	}}
	_, identity, err := login.Client()
	return identity.Principal, err
}

// kerberos is the rpc.Mechanism of GSSAPI, in which the client speaks first.
type kerberos struct {
	*sasl.GSSAPI
	first []byte
}

func (k *kerberos) Step(challenge []byte) ([]byte, bool, error) {
	if first := k.first; first != nil {
		k.first = nil
		return first, false, nil
	}
	return k.GSSAPI.Step(challenge)
}

func (k *kerberos) Protects() bool { return k.Protection != sasl.Authentication }
