# Two servers on one PostgreSQL, behind a load balancer. See docs/postgres.md.
#   export POSTGRES_PASSWORD=...
#   docker compose -f deploy/compose.postgres.yaml up --detach --wait
#   docker compose -f deploy/compose.postgres.yaml exec server1 cat /var/lib/pegbar/admin-token
name: pegbar-postgres

x-settings: &settings
  PEGBARD_STORE: postgresql://pegbar@database/pegbar
  PGPASSWORD: ${POSTGRES_PASSWORD:?Choose the password of the database}
  PEGBARD_MEMORY: "1024"

x-service: &service
  restart: unless-stopped
  security_opt:
    - no-new-privileges:true
  logging:
    driver: local

x-server: &server
  <<: *service
  image: pegbar
  pull_policy: never
  read_only: true
  tmpfs:
    - /tmp
  cap_drop:
    - ALL

services:
  database:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: pegbar
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Choose the password of the database}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which it does not serve while it sets itself up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pegbar]
      interval: 2s
      retries: 60

  # A server's volume holds none of the store: only the first token, and its operator's socket.
  server1:
    <<: *server
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment: *settings
    volumes:
      - server1:/var/lib/pegbar
    depends_on:
      database:
        condition: service_healthy

  server2:
    <<: *server
    environment:
      <<: *settings
      PEGBARD_MAKE_ADMIN_TOKEN: "false"
    volumes:
      - server2:/var/lib/pegbar
    depends_on:
      # It does not serve other machines until the store has a token.
      server1:
        condition: service_healthy

  balancer:
    <<: *service
    image: haproxy:2.8
    ports:
      # Only for this machine. Set up TLS in haproxy.cfg, and then drop the address.
      - 127.0.0.1:7340:7340
      - 127.0.0.1:7341:7341
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      # - /etc/pegbar/tls:/etc/pegbar/tls:ro
    depends_on:
      server2:
        condition: service_healthy

volumes:
  database:
  server1:
  server2:
