# One host: docker compose up --build --scale worker=3
# The API prints its key at start (docker compose logs api), unless EDGECUT_API_KEYS is set.

x-edgecut: &edgecut
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 2m # to finish running jobs; one that is cut short runs again
  volumes: [files:/data]
  depends_on:
    database: { condition: service_healthy }

x-settings: &settings
  EDGECUT_DATABASE_URL: postgresql://edgecut:${POSTGRES_PASSWORD:-edgecut}@database/edgecut
  EDGECUT_STORAGE_URL: file:///data

services:
  api:
    <<: *edgecut
    ports: ["127.0.0.1:8000:8000"]
    environment:
      <<: *settings
      EDGECUT_WORKERS: 0
      EDGECUT_API_KEYS: ${EDGECUT_API_KEYS:-}

  worker:
    <<: *edgecut
    command: worker
    healthcheck: { disable: true } # it serves no HTTP
    environment:
      <<: *settings
      EDGECUT_WORKERS: 1

  database: # not published: only the services above can reach it
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: edgecut
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-edgecut}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=edgecut]
      interval: 2s
      retries: 30

volumes:
  files:
  database:
