package host

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/signalbox-mcp/signalbox/internal/host/edit"
	"github.com/signalbox-mcp/signalbox/models"
)

const codexServers = "mcp_servers"

// server is our entry among a host's MCP servers. Whatever else the user put in it stays.
type server struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	// EnvVars and Enabled are Codex's.
	EnvVars []string `json:"-" toml:"env_vars"`
	Enabled *bool    `json:"-"`
}

func (s *server) ours() bool { return s != nil && slices.Contains(s.Args, "mcp") }

func serversKey(host models.Host) string {
	if host == models.VSCode {
		return "servers"
	}
	return "mcpServers"
}

// readServer is nil if the settings have no server of our name.
func readServer(host models.Host, text string) (*server, error) {
	if host != models.Codex {
		doc, err := edit.ParseJSON(text)
		if err != nil {
			return nil, err
		}
		return edit.Get[*server](doc, serversKey(host), name)
	}
	if _, err := edit.ParseTOML(text); err != nil {
		return nil, err
	}
	var config struct {
		Servers struct{ Signalbox *server } `toml:"mcp_servers"`
	}
	err := toml.Unmarshal([]byte(text), &config)
	return config.Servers.Signalbox, err
}

func addServer(host models.Host, text string, program Program) (string, error) {
	old, err := readServer(host, text)
	if err != nil {
		return "", err
	}
	if old != nil && !old.ours() {
		return "", errors.New("it has another server named " + name)
	}
	if host == models.Codex {
		return addCodexServer(text, old, program)
	}
	doc, err := edit.ParseJSON(text)
	if err != nil {
		return "", err
	}
	if old != nil {
		err = errors.Join(
			doc.Set(models.JSON(program.Binary), serversKey(host), name, "command"),
			doc.Set(models.JSON(program.serverArgs(old.Args)), serversKey(host), name, "args"))
		return doc.String(), err
	}
	entry := server{Type: "stdio", Command: program.Binary, Args: program.serverArgs(nil)}
	if host == models.Gemini {
		entry.Type = ""
	}
	err = doc.Set(models.JSON(entry), serversKey(host), name)
	return doc.String(), err
}

func addCodexServer(text string, old *server, program Program) (string, error) {
	doc, err := edit.ParseTOML(text)
	if err != nil {
		return "", err
	}
	if old == nil {
		old = &server{}
	}
	if old.Command != program.Binary {
		err = doc.Set(string(models.JSON(program.Binary)), codexServers, name, "command")
	}
	if args := program.serverArgs(old.Args); err == nil && !slices.Equal(args, old.Args) {
		err = doc.Set(tomlArray(args), codexServers, name, "args")
	}
	// Codex hides its own home from servers unless asked, and skills and Goals are found there.
	if err == nil && !slices.Contains(old.EnvVars, "CODEX_HOME") {
		err = doc.Set(tomlArray(append(old.EnvVars, "CODEX_HOME")), codexServers, name, "env_vars")
	}
	return doc.String(), err
}

// tomlArray relies on a JSON string being a TOML string too.
func tomlArray(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = string(models.JSON(value))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func removeServer(host models.Host, text string) (string, error) {
	if old, err := readServer(host, text); err != nil || !old.ours() {
		return text, err
	}
	if host == models.Codex {
		doc, err := edit.ParseTOML(text)
		if err != nil {
			return "", err
		}
		err = doc.Remove(codexServers, name)
		return doc.String(), err
	}
	doc, err := edit.ParseJSON(text)
	if err != nil {
		return "", err
	}
	err = errors.Join(doc.Remove(serversKey(host), name), doc.Prune(serversKey(host)))
	return doc.String(), err
}
