// Package cluster connects to Temporal, embedded or external, with the same code.
package cluster

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/signalbox-mcp/signalbox/internal/config"
	"github.com/signalbox-mcp/signalbox/internal/datadir"
	"github.com/signalbox-mcp/signalbox/internal/textfile"
	"github.com/signalbox-mcp/signalbox/models"
)

// DefaultNamespace is the embedded server's namespace, and an external cluster's unless the settings name another.
const DefaultNamespace = "default"

const maxSecretBytes = 1 << 20

// Endpoint is all that it takes to reach a Temporal frontend. It names files, by absolute path, and holds no secret.
type Endpoint struct {
	Address    string `json:"address"`
	Namespace  string `json:"namespace"`
	Embedded   bool   `json:"embedded"`
	TLS        bool   `json:"tls"`
	CAFile     string `json:"ca_file,omitempty"`
	CertFile   string `json:"cert_file,omitempty"`
	KeyFile    string `json:"key_file,omitempty"`
	ServerName string `json:"server_name,omitempty"`
	APIKeyFile string `json:"api_key_file,omitempty"`
	// PayloadKeyFile is empty when payloads travel unencrypted.
	PayloadKeyFile string `json:"payload_key_file,omitempty"`
}

// External resolves the user's settings for a cluster that they run.
func External(dir datadir.Dir, t config.Temporal) (Endpoint, error) {
	address := strings.TrimSpace(t.Address)
	host, port, err := net.SplitHostPort(address)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || host == "" {
		return Endpoint{}, models.Refuse(models.EngineUnavailable, "the Temporal address %q is not host:port", t.Address).
			Try("Write it like localhost:7233, with no scheme.")
	}
	if (t.CertFile == "") != (t.KeyFile == "") {
		return Endpoint{}, models.Refuse(models.EngineUnavailable, "temporal.cert_file and temporal.key_file go together, and only one is set").
			Try("Set both in %s.", config.Path(dir))
	}
	e := Endpoint{
		Address:    address,
		Namespace:  cmp.Or(strings.TrimSpace(t.Namespace), DefaultNamespace),
		TLS:        t.TLS || cmp.Or(t.CAFile, t.CertFile, t.ServerName, t.APIKeyFile) != "",
		CAFile:     config.Locate(dir, t.CAFile),
		CertFile:   config.Locate(dir, t.CertFile),
		KeyFile:    config.Locate(dir, t.KeyFile),
		ServerName: t.ServerName,
		APIKeyFile: config.Locate(dir, t.APIKeyFile),
	}
	if *cmp.Or(t.Encrypt, new(!onLoopback(host))) {
		e.PayloadKeyFile = config.Locate(dir, cmp.Or(t.PayloadKeyFile, "payload.key"))
	}
	return e, nil
}

func onLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// String names the engine for people. Runs live on one engine, and equal names mean the same one.
func (e Endpoint) String() string {
	if e.Embedded {
		return "the embedded Temporal"
	}
	address := strings.ToLower(e.Address)
	if host, port, _ := net.SplitHostPort(address); onLoopback(host) {
		address = "localhost:" + port
	}
	return fmt.Sprintf("Temporal at %s (namespace %s)", address, e.Namespace)
}

// TLSConfig is the client's side of the endpoint's TLS, or nil for a plain connection.
func (e Endpoint) TLSConfig() (*tls.Config, error) {
	if !e.TLS {
		return nil, nil
	}
	settings := &tls.Config{ServerName: e.ServerName}
	if e.CAFile != "" {
		authorities, err := readSecret("ca_file", e.CAFile)
		if err != nil {
			return nil, err
		}
		settings.RootCAs = x509.NewCertPool()
		if !settings.RootCAs.AppendCertsFromPEM([]byte(authorities)) {
			return nil, fmt.Errorf("temporal.ca_file: %s holds no PEM certificate", e.CAFile)
		}
	}
	if e.CertFile != "" {
		certificate, err := readSecret("cert_file", e.CertFile)
		if err != nil {
			return nil, err
		}
		key, err := readSecret("key_file", e.KeyFile)
		if err != nil {
			return nil, err
		}
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		if err != nil {
			return nil, fmt.Errorf("temporal.cert_file and temporal.key_file: %w", err)
		}
		settings.Certificates = []tls.Certificate{pair}
	}
	return settings, nil
}

// CLIVariables are the environment variables that point the temporal CLI at the endpoint.
func (e Endpoint) CLIVariables() (map[string]string, error) {
	variables := map[string]string{
		"TEMPORAL_ADDRESS":                 e.Address,
		"TEMPORAL_NAMESPACE":               e.Namespace,
		"TEMPORAL_TLS":                     strconv.FormatBool(e.TLS),
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH": e.CAFile,
		"TEMPORAL_TLS_CLIENT_CERT_PATH":    e.CertFile,
		"TEMPORAL_TLS_CLIENT_KEY_PATH":     e.KeyFile,
		"TEMPORAL_TLS_SERVER_NAME":         e.ServerName,
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	var err error
	if e.APIKeyFile != "" {
		variables["TEMPORAL_API_KEY"], err = readSecret("api_key_file", e.APIKeyFile)
	}
	return variables, err
}

func readSecret(setting, path string) (string, error) {
	text, err := textfile.Read(path, maxSecretBytes)
	if err != nil {
		return "", fmt.Errorf("temporal.%s: %w", setting, err)
	}
	if text = strings.TrimSpace(text); text == "" {
		return "", fmt.Errorf("temporal.%s: %s is empty", setting, path)
	}
	return text, nil
}
