version: "2"

run:
  build-tags: [external, browser, hosts, record]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    errcheck:
      exclude-functions:
        - github.com/signalbox-mcp/signalbox/internal/database.Close
    # Imports point one way: commands and mcpserver → router → workflows → activities → the rest → models.
    depguard:
      rules:
        models-are-pure:
          files: ["**/models/*.go", "!$test"]
          allow: [$gostd]
          deny:
            - {pkg: os, desc: models do no I/O}
            - {pkg: net, desc: models do no I/O}
        only-commands-import-the-edges:
          files: ["$all", "!**/cmd/signalbox/*.go", "!$test"]
          deny:
            - {pkg: github.com/signalbox-mcp/signalbox/mcpserver, desc: only commands serve MCP}
            - {pkg: github.com/signalbox-mcp/signalbox/worker, desc: only commands start the worker}
            - {pkg: github.com/signalbox-mcp/signalbox/internal/board$, desc: only commands serve the board}
            - {pkg: github.com/signalbox-mcp/signalbox/internal/engine, desc: linking the server is slow and only commands need it}
        only-the-edges-import-the-router:
          files: ["$all", "!**/cmd/signalbox/*.go", "!**/mcpserver/*.go", "!**/internal/board/*.go", "!**/bench/**", "!$test"]
          deny:
            - {pkg: github.com/signalbox-mcp/signalbox/internal/router, desc: "the router serves commands, MCP and the board"}
        only-the-router-imports-workflows:
          files: ["$all", "!**/internal/router/*.go", "!**/worker/*.go", "!$test"]
          deny:
            - {pkg: github.com/signalbox-mcp/signalbox/workflows, desc: go through the router}
        only-workflows-import-activities:
          files: ["$all", "!**/internal/router/*.go", "!**/worker/*.go", "!**/workflows/*.go", "!$test"]
          deny:
            - {pkg: github.com/signalbox-mcp/signalbox/activities, desc: side effects are reached through workflows}
        workflows-are-deterministic:
          files: ["**/workflows/*.go", "!$test"]
          deny:
            - {pkg: github.com/signalbox-mcp/signalbox/internal, desc: workflows reach the world only through activities}
            - {pkg: os, desc: workflows do no I/O}
            - {pkg: net, desc: workflows do no I/O}
            - {pkg: math/rand, desc: workflows must replay}
            - {pkg: crypto/rand, desc: workflows must replay}
            - {pkg: gorm.io, desc: workflows do no I/O}
        only-the-engine-imports-the-server:
          files: ["$all", "!**/internal/engine/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: keep the server behind internal/engine}
            - {pkg: github.com/temporalio/ui-server, desc: keep the UI server behind internal/engine}
  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt]
