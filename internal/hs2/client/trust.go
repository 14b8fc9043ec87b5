package client

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"
)

// tlsConfig trusts the certificates of the URL's trust store, or else the system's.
func (u *URL) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{ServerName: u.Host}
	if u.trustStore == "" {
		return config, nil
	}
	data, err := os.ReadFile(u.trustStore)
	if err != nil {
		return nil, err
	}
	config.RootCAs = x509.NewCertPool()
	if config.RootCAs.AppendCertsFromPEM(data) {
		return config, nil
	}
	read := decodePKCS12
	if bytes.HasPrefix(data, []byte("\xfe\xed\xfe\xed")) {
		read = decodeJKS
	}
	certificates, err := read(data, u.trustPassword)
	if err != nil {
		return nil, fmt.Errorf("could not read %s as PEM, or as JKS or PKCS #12 with the trustStorePassword: %w", u.trustStore, err)
	}
	for _, certificate := range certificates {
		config.RootCAs.AddCert(certificate)
	}
	return config, nil
}

func decodeJKS(data []byte, password string) (certificates []*x509.Certificate, err error) {
	store := keystore.New()
	if err := store.Load(bytes.NewReader(data), []byte(password)); err != nil {
		return nil, err
	}
	for _, alias := range store.Aliases() {
		if entry, err := store.GetTrustedCertificateEntry(alias); err == nil {
			certificate, err := x509.ParseCertificate(entry.Certificate.Content)
			if err != nil {
				return nil, err
			}
			certificates = append(certificates, certificate)
		}
	}
	return certificates, nil
}

// decodePKCS12 also takes the server's own key store, whose certificate Java's driver would trust too.
func decodePKCS12(data []byte, password string) ([]*x509.Certificate, error) {
	if _, certificate, _, err := pkcs12.DecodeChain(data, password); err == nil {
		return []*x509.Certificate{certificate}, nil
	}
	return pkcs12.DecodeTrustStore(data, password)
}
