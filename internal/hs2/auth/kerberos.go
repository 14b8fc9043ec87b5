package auth

import (
	"cmp"
	"fmt"
	"net"
	"os"

	"hq/internal/conf"
	"hq/internal/sasl"
)

func (g *Guard) useKerberos(settings *conf.Settings) error {
	principal, keytab := conf.ServerPrincipal.Get(settings), conf.ServerKeytab.Get(settings)
	if principal == "" || keytab == "" {
		return fmt.Errorf("KERBEROS needs %s and %s", conf.ServerPrincipal.Name(), conf.ServerKeytab.Name())
	}
	protections := map[string]sasl.Protection{"auth": sasl.Authentication, "auth-int": sasl.Integrity, "auth-conf": sasl.Privacy}
	qop := conf.ServerProtection.Get(settings)
	if g.protection = protections[qop]; g.protection == 0 {
		return fmt.Errorf("%s is %q, and not auth, auth-int or auth-conf", conf.ServerProtection.Name(), qop)
	}
	host, err := serviceHost(settings)
	if err != nil {
		return err
	}
	principal = sasl.ServicePrincipal(principal, host)
	g.service, g.description = new(sasl.Service), "log in with Kerberos; the server is "+principal
	if second := conf.HTTPPrincipal.Get(settings); second != "" {
		if err := g.service.Add(cmp.Or(conf.HTTPKeytab.Get(settings), keytab), sasl.ServicePrincipal(second, host)); err != nil {
			return err
		}
	}
	return g.service.Add(keytab, principal)
}

// serviceHost returns what _HOST stands for: the name on which the server listens, or the machine's.
func serviceHost(settings *conf.Settings) (string, error) {
	if host := conf.BindHost.Get(settings); host != "" && net.ParseIP(host) == nil {
		return host, nil
	}
	return os.Hostname()
}
