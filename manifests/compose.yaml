# Two replicas and a Valkey, for a bot made by `sayso init`:
#   SAYSO_FOLDER=/path/to/bot docker compose -f manifests/compose.yaml up --build
# Its .env needs the tokens and SAYSO_SECRET_KEY.
name: sayso

services:
  bot:
    build:
      context: ..
      dockerfile: manifests/Dockerfile
    deploy:
      replicas: 2
    env_file: ${SAYSO_FOLDER:?Set it to the folder with sayso.toml}/.env
    environment:
      REDIS_URL: redis://valkey:6379/0
    # File by file: the folder also holds .env, which the container's user may not read.
    volumes:
      - ${SAYSO_FOLDER}/sayso.toml:/bot/sayso.toml:ro
      - ${SAYSO_FOLDER}/actions.py:/bot/actions.py:ro
    # Alerts, once the settings have a source and [webhooks] host = "0.0.0.0". Other containers
    # post to http://bot:9465, and this machine to either replica's port.
    ports:
      - "127.0.0.1:9465-9466:9465"
    networks: [default, store]
    depends_on:
      valkey:
        condition: service_healthy
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 60s

  valkey:
    image: valkey/valkey:9
    command:
      [valkey-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - valkey:/data
    networks: [store]
    healthcheck:
      test: [CMD-SHELL, valkey-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

networks:
  store:
    internal: true

volumes:
  valkey:
