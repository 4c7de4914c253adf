package e2e

import (
	"crypto/tls"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/daemon"
)

func (w *world) daemonStarts() int {
	log, _ := os.ReadFile(daemon.LogPath(w.dir()))
	return strings.Count(string(log), "msg=starting")
}

func (w *world) daemonListeners() []string {
	w.t.Helper()
	var listeners []string
	addresses, _ := w.json("doctor").get("daemon.listeners").([]any)
	for _, address := range addresses {
		listeners = append(listeners, address.(string))
	}
	return listeners
}

// squat listens where nothing of Signalbox should connect, and counts those who do.
func squat(t testing.TB, address string) (bound string, callers *atomic.Int32) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	callers = &atomic.Int32{}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			callers.Add(1)
			conn.Close()
		}
	}()
	return listener.Addr().String(), callers
}

func TestTenRacingClientsStartOneDaemon(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var racers sync.WaitGroup
	for range 10 {
		racers.Go(func() {
			if _, err := w.try("plan", "Fix the typo in the footer"); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if starts, runs := w.daemonStarts(), w.json("status").count("runs"); starts != 1 || runs != 10 {
		t.Errorf("%d daemons started and %d runs were planned", starts, runs)
	}
	if _, err := w.try("serve"); err == nil || !strings.Contains(err.Error(), "already serves") {
		t.Errorf("a second serve: %v", err)
	}
}

func TestTheDaemonComesBackInTheMiddleOfAClientsLife(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := w.agent()
	step := a.call("plan_work", obj{"objective": "Ship it", "phases": []string{"stopped", "killed", "idle"}})

	contains(t, w.cli("stop"), "Stopped")
	w.json("doctor").want("daemon", nil, "healthy", true)
	step = a.pass(step)
	w.killDaemon()
	step = a.pass(step)

	// New settings take effect without a restart by hand.
	before := w.daemonStarts()
	w.configure("idle_timeout: 500ms")
	w.eventually("the daemon to make way", func() bool { return w.daemonPID() == 0 })
	a.call("get_next_work", nil).want("work_item.phase_id", "idle")
	w.eventually("the idle exit", func() bool { return w.daemonPID() == 0 })
	a.pass(step).want("run_status", "completed")
	if starts := w.daemonStarts() - before; starts < 2 {
		t.Errorf("%d starts after the settings changed", starts)
	}
}

func TestEveryListenerRefusesACallerWithoutTheSecret(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.cli("plan", threePhases)
	listeners := w.daemonListeners()
	if len(listeners) != 4 {
		t.Fatalf("listeners: %v", listeners)
	}
	answer := func(conn net.Conn, err error, request string) string {
		if err != nil {
			return ""
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, request)
		reply := make([]byte, 64)
		n, _ := conn.Read(reply)
		return string(reply[:n])
	}
	// A gRPC server that accepts a caller answers this with a frame of its settings.
	const http2 = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
	for _, address := range listeners {
		plain, err := net.Dial("tcp", address)
		if got := answer(plain, err, "GET / HTTP/1.1\r\nHost: "+address+"\r\n\r\n"); got != "" && !strings.HasPrefix(got, "HTTP/1.1 401") {
			t.Errorf("%s answered HTTP with %q", address, got)
		}
		plain, err = net.Dial("tcp", address)
		if got := answer(plain, err, http2); got != "" && !strings.HasPrefix(got, "HTTP/1.1 403") {
			t.Errorf("%s answered plain gRPC with %q", address, got)
		}
		secured, err := tls.Dial("tcp", address, &tls.Config{InsecureSkipVerify: true, NextProtos: []string{"h2"}})
		if got := answer(secured, err, http2); got != "" {
			t.Errorf("%s answered TLS without a certificate with %q", address, got)
		}
	}
}

func TestAmbientVariablesReachNobody(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	address, callers := squat(t, "127.0.0.1:0")
	w.env = []string{
		"TEMPORAL_ADDRESS=" + address, "TEMPORAL_NAMESPACE=production", "HTTPS_PROXY=http://" + address, "HTTP_PROXY=http://" + address,
		"OTEL_TRACES_EXPORTER=otlp", "OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address,
	}
	a := w.agent()
	a.pass(a.plan("Fix the typo in the footer"))
	w.stopDaemon()
	if callers.Load() > 0 {
		t.Errorf("%d connections went to the ambient address", callers.Load())
	}
}

// copyOfBinary is a later build of the same version.
func (w *world) copyOfBinary(path string) {
	w.t.Helper()
	data, err := os.ReadFile(binary)
	if err == nil {
		err = os.WriteFile(path+".new", data, 0o700)
	}
	if err == nil {
		err = os.Rename(path+".new", path)
	}
	if err != nil {
		w.t.Fatal(err)
	}
}

// Not parallel: a program that was being written while another test forked cannot be run.
func TestANewerBinaryTakesOverAndStays(t *testing.T) {
	w := newWorld(t)
	oldWindow := w.agent()
	step := oldWindow.plan(threePhases)
	newer := filepath.Join(w.home, "signalbox"+exeSuffix())
	serving := func() daemon.State { state, _ := daemon.Current(w.dir()); return state }

	for _, upgrade := range []string{"installed elsewhere", "replaced in place"} {
		if upgrade == "replaced in place" && exeSuffix() != "" {
			break // Windows does not let a running program be replaced
		}
		before := serving()
		w.copyOfBinary(newer)
		if out, err := w.command(newer, "next").CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", upgrade, err, out)
		}
		w.eventually("the hand-over", func() bool { return serving().ID != before.ID })
		step = oldWindow.pass(step)
		if after := serving().Build; after.Path != newer || after.Modified <= before.Build.Modified {
			t.Fatalf("%s: %v serves after %v", upgrade, after, before.Build)
		}
	}
	w.killDaemon()
	oldWindow.pass(step)
	if path := serving().Build.Path; path != newer {
		t.Errorf("the old window brought back %s", path)
	}
	w.stopDaemon()
	if err := os.Remove(newer); err != nil {
		t.Fatal(err)
	}
	oldWindow.call("get_next_work", nil).want("run_status", "completed")
}

func TestDoctorNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.json("doctor").want("healthy", true, "daemon", nil, "tools.0", obj{"name": "plan_work", "readiness": "local-ready", "ready": true})
	w.cli("plan", threePhases)
	w.json("doctor").want("healthy", true, "daemon.pid", w.daemonPID()).mentions("1 open")

	w.write(".signalbox/profile.json", "{")
	out, err := w.try("doctor")
	contains(t, out, "workspace failed", "profile.json")
	w.configure("temporal: {host: x}")
	out, settingsErr := w.try("doctor")
	contains(t, out, "settings failed", `unknown field "host"`)
	if err == nil || settingsErr == nil {
		t.Error("doctor exited with 0")
	}
}
