//go:build external && unix

package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/signalbox-mcp/signalbox/internal/database"
)

func freeLoopbackPort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// runServer keeps a program running until the test ends or stop is called.
func runServer(t testing.TB, cmd *exec.Cmd) (stop func()) {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatalf("these tests need temporal, initdb and postgres on PATH: %v", err)
	}
	stop = func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// devServer is a stock temporal server start-dev.
type devServer struct {
	host  *world
	port  string
	flags []string
	pid   int
	stop  func()
}

func startDevServer(t testing.TB, flags ...string) *devServer {
	s := &devServer{host: newWorld(t), port: freeLoopbackPort(t), flags: flags}
	s.start()
	return s
}

func (s *devServer) address() string { return "127.0.0.1:" + s.port }

// remoteAddress reaches the same loopback port, by an address that Signalbox takes for another machine's.
func (s *devServer) remoteAddress() string { return "0.0.0.0:" + s.port }

func (s *devServer) start() {
	cmd := s.host.command("temporal", "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", s.port, "--db-filename", "temporal.db", "--namespace", "other")
	cmd.Args = append(cmd.Args, s.flags...)
	cmd.Env = append(cmd.Env, "TEMPORAL_VERSION_CHECK_DISABLED=1")
	s.stop = runServer(s.host.t, cmd)
	s.pid = cmd.Process.Pid
	s.host.eventually("the dev server", func() bool {
		return s.host.command("temporal", "workflow", "list", "--address", s.address()).Run() == nil
	})
}

// history is a workflow's history as anyone with access to the cluster sees it.
func (s *devServer) history(workflowID string) string {
	out, err := s.host.command("temporal", "workflow", "show", "--address", s.address(), "--workflow-id", workflowID, "--detailed").CombinedOutput()
	if err != nil {
		s.host.t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// postgresServer has one database, empty at first.
type postgresServer struct {
	url         string
	start, stop func()
}

func startPostgres(t testing.TB) *postgresServer {
	const nobody = 65534
	// The test's own folder is closed to the user that PostgreSQL runs as.
	dir, err := os.MkdirTemp("", "signalbox-postgres-") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 {
		// PostgreSQL refuses to run as root.
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(program, append(args, "-D", filepath.Join(dir, "data"))...)
		cmd.Dir, cmd.SysProcAttr = dir, attributes
		return cmd
	}
	if out, err := command("initdb", "--no-sync", "--auth=trust", "--username=signalbox", "--encoding=UTF8").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	port := freeLoopbackPort(t)
	s := &postgresServer{url: "postgres://signalbox@127.0.0.1:" + port + "/postgres?sslmode=disable"}
	s.start = func() {
		s.stop = runServer(t, command("postgres", "-h", "127.0.0.1", "-p", port, "-k", dir))
		(&world{t: t}).eventually("PostgreSQL", func() bool {
			db, err := database.Postgres(s.url)
			return err == nil && database.Close(db) == nil
		})
	}
	s.start()
	return s
}
