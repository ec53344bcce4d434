# One server on SQLite. docs/operations.md says how to open it to other machines.
#   docker compose -f deploy/compose.yaml up --detach --wait
#   docker compose -f deploy/compose.yaml exec pegbar cat /var/lib/pegbar/admin-token
name: pegbar

services:
  pegbar:
    image: pegbar
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    environment:
      PEGBARD_MEMORY: "1024"
      # PEGBARD_TLS_CERT: /etc/pegbar/tls/chain.pem
      # PEGBARD_TLS_KEY: /etc/pegbar/tls/key.pem
    ports:
      # Only for this machine. Set up TLS, and then drop the address.
      - 127.0.0.1:7340:7340
      - 127.0.0.1:7341:7341
    volumes:
      # A named volume, since SQLite can lose data on a folder that is shared with the host.
      - data:/var/lib/pegbar
      # - /etc/pegbar/tls:/etc/pegbar/tls:ro
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    # It logs each commit, and Docker's default log grows for ever.
    logging:
      driver: local

volumes:
  data:
