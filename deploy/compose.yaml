# A whole deployment: Caddy for HTTPS, two servers on one PostgreSQL, and a daily backup.
# Put DOMAIN (such as faces.example.org) and POSTGRES_PASSWORD (letters and digits) in .env here.
name: facematch

x-server: &server
  build: ..
  restart: unless-stopped
  environment:
    FACEMATCH_DATABASE_URL: postgresql://facematch:${POSTGRES_PASSWORD:?}@database/facematch
    FACEMATCH_PUBLIC_URL: https://${DOMAIN:?}
    FACEMATCH_PROXIES: "1"
  volumes:
    - data:/data # shared, so that there is one erasure ledger and one set of backups
  depends_on:
    database:
      condition: service_healthy

services:
  caddy:
    image: caddy:2
    restart: unless-stopped
    environment:
      DOMAIN: ${DOMAIN:?}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
  server1: *server
  server2: *server
  backup:
    <<: *server
    init: true
    # After a failure, as before the first account is made, it tries again in ten minutes.
    command: [sh, -c, "while :; do facematch backup --daily && sleep 1d || sleep 10m; done"]
    healthcheck:
      disable: true
  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: facematch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, facematch]
      interval: 5s
      start_period: 60s

volumes:
  certificates:
  data:
  database:
