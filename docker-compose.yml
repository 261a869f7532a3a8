# Put SITU_API_KEY and POSTGRES_PASSWORD in a .env file, then: docker compose up --build
x-situ: &situ
  build: .
  init: true
  restart: unless-stopped
  depends_on:
    database:
      condition: service_healthy
  environment:
    SITU_DATABASE_URL: postgresql://situ@database/situ
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    SITU_API_KEY: ${SITU_API_KEY:?choose an admin key}
    SITU_WRITE_KEY:
    SITU_READ_KEY:
    SITU_SCHEDULE:
    SITU_EXCLUDE:
    SITU_KEEP_VERSIONS:
    SITU_ERASURE_HOURS:
    SITU_TRAINING_HOURS:
    SITU_ACCESS_LOG:
  volumes:
    - models:/data

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: situ
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "situ"]
      interval: 5s
      retries: 12

  api:
    <<: *situ
    command: ["serve", "--host", "0.0.0.0", "--no-worker"]
    ports:
      - "${SITU_PUBLISH:-127.0.0.1:8000}:8000"

  worker:
    <<: *situ
    command: ["worker"]
    healthcheck:
      disable: true

volumes:
  database:
  models:
