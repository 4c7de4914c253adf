package cluster

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"fmt"

	commonpb "go.temporal.io/api/common/v1"
	"go.temporal.io/sdk/converter"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/signalbox-mcp/signalbox/models"
)

const (
	sealedEncoding = "binary/signalbox-aes-gcm"
	keyIDField     = "key-id"
	keyBytes       = 32
)

// codec encrypts payloads with AES-256-GCM.
type codec struct {
	// keyID tells keys apart and reveals nothing of them.
	keyID  string
	cipher cipher.AEAD
}

func newKey() ([]byte, error) {
	key := make([]byte, keyBytes)
	_, err := rand.Read(key)
	return []byte(base64.StdEncoding.EncodeToString(key) + "\n"), err
}

func loadCodec(path string) (*codec, error) {
	text, err := readSecret("payload_key_file", path)
	if err != nil {
		return nil, err
	}
	key, err := base64.StdEncoding.DecodeString(text)
	if err != nil || len(key) != keyBytes {
		return nil, fmt.Errorf("temporal.payload_key_file: %s does not hold %d bytes in base64", path, keyBytes)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &codec{keyID: models.ShortHash(16, "signalbox payload key", string(key)), cipher: gcm}, err
}

func (c *codec) Encode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	sealed := make([]*commonpb.Payload, len(payloads))
	for i, payload := range payloads {
		plain, err := proto.Marshal(payload)
		if err != nil {
			return nil, err
		}
		sealed[i] = &commonpb.Payload{
			Metadata: map[string][]byte{converter.MetadataEncoding: []byte(sealedEncoding), keyIDField: []byte(c.keyID)},
			Data:     c.cipher.Seal(nil, nil, plain, nil),
		}
	}
	return sealed, nil
}

// Decode leaves alone what this key did not seal, such as a signal sent with the temporal CLI.
func (c *codec) Decode(payloads []*commonpb.Payload) ([]*commonpb.Payload, error) {
	opened := make([]*commonpb.Payload, len(payloads))
	for i, payload := range payloads {
		opened[i] = payload
		if labels := payload.GetMetadata(); string(labels[converter.MetadataEncoding]) != sealedEncoding || string(labels[keyIDField]) != c.keyID {
			continue
		}
		plain, err := c.cipher.Open(nil, nil, payload.Data, nil)
		if err != nil {
			return nil, fmt.Errorf("decrypt a payload: %w", err)
		}
		opened[i] = &commonpb.Payload{}
		if err := proto.Unmarshal(plain, opened[i]); err != nil {
			return nil, err
		}
	}
	return opened, nil
}

// interceptors seal every payload and failure message on a connection, whoever made the request.
func (c *codec) interceptors() ([]grpc.UnaryClientInterceptor, error) {
	failures, err := converter.NewFailureGRPCClientInterceptor(converter.NewFailureGRPCClientInterceptorOptions{EncodeCommonAttributes: true})
	if err != nil {
		return nil, err
	}
	payloads, err := converter.NewPayloadCodecGRPCClientInterceptor(converter.PayloadCodecGRPCClientInterceptorOptions{Codecs: []converter.PayloadCodec{c}})
	return []grpc.UnaryClientInterceptor{copyRequest, failures, payloads}, err
}

// copyRequest shields the caller from the other interceptors, which work in place: a retry would be sealed twice.
func copyRequest(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	return invoke(ctx, method, proto.Clone(request.(proto.Message)), reply, conn, options...)
}
