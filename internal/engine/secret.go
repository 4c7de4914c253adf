package engine

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"go.temporal.io/server/common/rpc/encryption"

	"github.com/signalbox-mcp/signalbox/internal/cluster"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
)

// newSecret makes the one certificate that the server and its clients both present and both trust.
// It is new at each start, so a client holding an old one can never mistake another listener for its server.
func newSecret(dir datadir.Dir, frontend string) (cluster.Endpoint, mutualTLS, error) {
	path := storeIn(dir).path("secret.pem")
	endpoint := cluster.Endpoint{
		Address: frontend, Namespace: cluster.DefaultNamespace, Embedded: true,
		TLS: true, CAFile: path, CertFile: path, KeyFile: path,
	}
	secret, err := selfSigned()
	if err == nil {
		err = datadir.WritePrivate(path, secret)
	}
	if err != nil {
		return endpoint, mutualTLS{}, err
	}
	client, err := endpoint.TLSConfig()
	if err != nil {
		return endpoint, mutualTLS{}, err
	}
	server := &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: client.Certificates,
		ClientCAs:    client.RootCAs,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
	return endpoint, mutualTLS{server: server, client: client}, nil
}

func selfSigned() ([]byte, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "Signalbox"},
		IPAddresses: []net.IP{net.ParseIP(loopback)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		// Valid at any time, so that a jump of the clock locks nobody out.
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	return append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), nil
}

// mutualTLS gives the frontend and the internal ports the same configuration.
type mutualTLS struct{ server, client *tls.Config }

func (m mutualTLS) GetInternodeServerConfig() (*tls.Config, error)           { return m.server, nil }
func (m mutualTLS) GetFrontendServerConfig() (*tls.Config, error)            { return m.server, nil }
func (m mutualTLS) GetInternodeClientConfig() (*tls.Config, error)           { return m.client, nil }
func (m mutualTLS) GetFrontendClientConfig() (*tls.Config, error)            { return m.client, nil }
func (m mutualTLS) GetRemoteClusterClientConfig(string) (*tls.Config, error) { return m.client, nil }

func (mutualTLS) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
