# PostgreSQL, Temporal and Temporal's UI, on loopback. docs/teams.md says how to point Signalbox at them.
name: signalbox

x-admin-job: &admin-job
  image: temporalio/admin-tools:${TEMPORAL_VERSION:-1.32.1}
  entrypoint: [/bin/sh, -euc]
  restart: on-failure:10

services:
  postgres:
    image: postgres:16
    # Temporal's own pools can fill most of the default 100.
    command: [postgres, -c, max_connections=300]
    restart: unless-stopped
    environment:
      POSTGRES_USER: signalbox
      POSTGRES_PASSWORD: &password ${SIGNALBOX_DB_PASSWORD:-signalbox}
      POSTGRES_DB: signalbox
    ports: ["127.0.0.1:5432:5432"]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the server that the image runs while it initialises answers on the socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=signalbox]
      interval: 2s
      retries: 60

  schema:
    <<: *admin-job
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: signalbox
      SQL_PASSWORD: *password
    command:
      - |
        prepare() {
          temporal-sql-tool --database "$$1" create-database
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-name "postgresql/v12/$$2"
        }
        prepare temporal temporal
        prepare temporal_visibility visibility

  temporal:
    image: temporalio/server:${TEMPORAL_VERSION:-1.32.1}
    restart: unless-stopped
    depends_on:
      schema: {condition: service_completed_successfully}
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: signalbox
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      # Fixed for the life of the volume.
      NUM_HISTORY_SHARDS: "16"
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/tuning.yaml
    ports: ["127.0.0.1:7233:7233"]
    volumes: [./compose/tuning.yaml:/etc/temporal/tuning.yaml:ro]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      retries: 60

  namespace:
    <<: *admin-job
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    command:
      - temporal operator namespace describe --namespace default ||
        temporal operator namespace create --namespace default --retention 720h

  ui:
    image: temporalio/ui:${TEMPORAL_UI_VERSION:-2.55.0}
    restart: unless-stopped
    depends_on:
      namespace: {condition: service_completed_successfully}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_CORS_ORIGINS: http://localhost:8080
      TEMPORAL_DISABLE_NEWS_FETCH: "true"
      TEMPORAL_NOTIFY_ON_NEW_VERSION: "false"
    ports: ["127.0.0.1:8080:8080"]

volumes:
  postgres:
