package cluster

import (
	"context"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"

	"github.com/signalbox-mcp/signalbox/internal/buildinfo"
)

// connectTimeout bounds one attempt to reach a cluster.
const connectTimeout = 5 * time.Second

// Client makes an SDK client, which connects on first use.
func (e Endpoint) Client(logger *slog.Logger, extra ...grpc.DialOption) (client.Client, error) {
	options, err := e.dialOptions()
	if err != nil {
		return nil, err
	}
	// Otherwise the first worker hashes the whole executable, which takes longer than starting the server.
	worker.SetBinaryChecksum("signalbox-" + buildinfo.Version)
	return client.NewLazyClient(client.Options{
		HostPort:          e.Address,
		Namespace:         e.Namespace,
		Logger:            log.NewStructuredLogger(logger),
		ConnectionOptions: client.ConnectionOptions{DialOptions: append(options, extra...)},
	})
}

// Conn makes a bare gRPC connection, which never retries a call.
func (e Endpoint) Conn() (*grpc.ClientConn, error) {
	options, err := e.dialOptions()
	if err != nil {
		return nil, err
	}
	return grpc.NewClient(e.Address, options...)
}

func (e Endpoint) dialOptions() ([]grpc.DialOption, error) {
	tlsConfig, err := e.TLSConfig()
	if err != nil {
		return nil, err
	}
	transport := insecure.NewCredentials()
	if tlsConfig != nil {
		transport = credentials.NewTLS(tlsConfig)
	}
	options := []grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(128 << 20)),
		// Otherwise each connection waits for a DNS TXT lookup.
		grpc.WithDisableServiceConfig(),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: connectTimeout,
		}),
	}
	if e.APIKeyFile != "" {
		key, err := readSecret("api_key_file", e.APIKeyFile)
		if err != nil {
			return nil, err
		}
		options = append(options, grpc.WithChainUnaryInterceptor(e.authorize(key)))
	}
	if e.PayloadKeyFile != "" {
		codec, err := loadCodec(e.PayloadKeyFile)
		if err != nil {
			return nil, err
		}
		sealing, err := codec.interceptors()
		if err != nil {
			return nil, err
		}
		options = append(options, grpc.WithChainUnaryInterceptor(sealing...))
	}
	return options, nil
}

// authorize adds the API key, and the namespace by which Temporal Cloud routes a call that carries one.
func (e Endpoint) authorize(key string) grpc.UnaryClientInterceptor {
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		headers, _ := metadata.FromOutgoingContext(ctx)
		headers = headers.Copy()
		headers.Set("authorization", "Bearer "+key)
		headers.Set("temporal-namespace", e.Namespace)
		return invoke(metadata.NewOutgoingContext(ctx, headers), method, request, reply, conn, options...)
	}
}
