//go:build external && unix

package e2e

import "testing"

// Unlike the embedded server, a stock one admits only ten updates in flight, and one query.
func TestExternalBurstIsAbsorbedOnAStockServer(t *testing.T) {
	t.Parallel()
	server, w := startDevServer(t), newWorld(t)
	w.configure("temporal: {address: '" + server.address() + "'}")
	absorbBurst(t, w)
}
