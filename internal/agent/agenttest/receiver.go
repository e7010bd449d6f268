package agenttest

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/consumer/consumertest"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
	"k8s.io/client-go/util/cert"
)

// Receiver has the telemetry that it was sent.
type Receiver struct {
	// CertFile is set if it speaks TLS.
	Address, CertFile string
	Traces            *consumertest.TracesSink
	Metrics           *consumertest.MetricsSink
}

// StartReceiver runs the OpenTelemetry Collector's own OTLP receiver.
func StartReceiver(t *testing.T, withTLS bool) Receiver {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, free.Close())
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig().(*otlpreceiver.Config)
	grpc, r := config.Protocols.GRPC.GetOrInsertDefault(), Receiver{Address: free.Addr().String()}
	grpc.NetAddr.Endpoint = r.Address
	if withTLS {
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		require.NoError(t, err)
		security := grpc.TLS.GetOrInsertDefault()
		security.CertFile, security.KeyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
		require.NoError(t, errors.Join(os.WriteFile(security.CertFile, certificate, 0o600), os.WriteFile(security.KeyFile, key, 0o600)))
		r.CertFile = security.CertFile
	}

	traces, metrics, settings := &consumertest.TracesSink{}, &consumertest.MetricsSink{}, receivertest.NewNopSettings(factory.Type())
	_, err = factory.CreateTraces(t.Context(), settings, config, traces)
	require.NoError(t, err)
	receiver, err := factory.CreateMetrics(t.Context(), settings, config, metrics)
	require.NoError(t, err)
	require.NoError(t, receiver.Start(t.Context(), componenttest.NewNopHost()))
	t.Cleanup(func() { require.NoError(t, receiver.Shutdown(context.Background())) })
	r.Traces, r.Metrics = traces, metrics
	return r
}
