package cluster

import (
	"context"
	"strings"

	namespacepb "go.temporal.io/api/namespace/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/signalbox-mcp/signalbox/models"
)

// Check makes sure that a cluster has what Signalbox needs, and names what it lacks. It changes nothing.
func (e Endpoint) Check(ctx context.Context) error { return e.check(ctx, false) }

// Join is Check for a daemon. The first that encrypts on a namespace makes the team's key, unless it has one.
func (e Endpoint) Join(ctx context.Context) error { return e.check(ctx, true) }

// NamespaceID is the same under every address of a cluster, and differs between clusters.
func (e Endpoint) NamespaceID(ctx context.Context) (id string, err error) {
	err = e.withService(ctx, func(ctx context.Context, service workflowservice.WorkflowServiceClient) error {
		namespace, err := e.describe(ctx, service)
		id = namespace.GetId()
		return err
	})
	return id, err
}

func (e Endpoint) withService(ctx context.Context, use func(context.Context, workflowservice.WorkflowServiceClient) error) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	// The key may not exist yet, and nothing here has a payload.
	unsealed := e
	unsealed.PayloadKeyFile = ""
	conn, err := unsealed.Conn()
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(ctx, workflowservice.NewWorkflowServiceClient(conn))
}

func (e Endpoint) describe(ctx context.Context, service workflowservice.WorkflowServiceClient) (*namespacepb.NamespaceInfo, error) {
	described, err := service.DescribeNamespace(ctx, &workflowservice.DescribeNamespaceRequest{Namespace: e.Namespace})
	if err != nil {
		return nil, e.Explain(err)
	}
	return described.NamespaceInfo, nil
}

func (e Endpoint) check(ctx context.Context, join bool) error {
	return e.withService(ctx, func(ctx context.Context, service workflowservice.WorkflowServiceClient) error {
		if err := e.checkFeatures(ctx, service); err != nil {
			return err
		}
		return e.checkKey(ctx, service, join)
	})
}

func (e Endpoint) checkFeatures(ctx context.Context, service workflowservice.WorkflowServiceClient) error {
	namespace, err := e.describe(ctx, service)
	if err != nil {
		return err
	}
	if !namespace.GetCapabilities().GetSyncUpdate() {
		return models.Refuse(models.EngineUnavailable, "%s does not offer workflow updates", e).
			Try("Use Temporal 1.28 or later, and leave frontend.enableUpdateWorkflowExecution on.")
	}
	// An empty request is invalid everywhere, but only a server that has the call gets as far as saying so.
	_, err = service.ExecuteMultiOperation(ctx, &workflowservice.ExecuteMultiOperationRequest{Namespace: e.Namespace})
	if code := status.Code(err); code == codes.Unimplemented || code == codes.PermissionDenied {
		return models.Refuse(models.EngineUnavailable, "%s does not allow update-with-start: %s", e, status.Convert(err).Message()).
			Try("Use Temporal 1.28 or later, with credentials that may write to the namespace.")
	}
	return nil
}

// Explain turns a failed call on a bare connection into a refusal that names the cause.
func (e Endpoint) Explain(err error) *models.Refusal {
	cause := status.Convert(err).Message()
	switch code := status.Code(err); {
	case e.Embedded:
		return models.Refuse(models.EngineUnavailable, "the daemon runs, but %s does not answer at %s: %s", e, e.Address, cause).
			Try("If this runs in a sandbox, let it reach loopback. Otherwise run `signalbox stop` and repeat the call.")
	case code == codes.NotFound:
		return models.Refuse(models.EngineUnavailable, "Temporal at %s has no namespace %q", e.Address, e.Namespace).
			Try("Create it with `temporal operator namespace create`, or set temporal.namespace.")
	case code == codes.Unauthenticated || code == codes.PermissionDenied:
		return models.Refuse(models.EngineUnavailable, "%s refused the credentials: %s", e, cause).
			Try("Set temporal.api_key_file, or temporal.cert_file and temporal.key_file, to credentials for that namespace.")
	case strings.Contains(cause, "tls:") || strings.Contains(cause, "server preface"):
		return models.Refuse(models.EngineUnavailable, "the handshake with %s failed: %s", e, cause).
			Try("Check that temporal.tls, ca_file, cert_file and server_name are what the cluster expects.")
	}
	return models.Refuse(models.EngineUnavailable, "cannot reach %s: %s", e, cause).
		Try("Start the cluster or correct the address, then repeat the call.")
}
