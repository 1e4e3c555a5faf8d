name: stillframe

services:
  stillframe:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      # The port is published on loopback only.
      STILLFRAME_PLAINTEXT: "true"
      # Half of mem_limit, as the daemon counts its data and not its process.
      STILLFRAME_MAX_MEMORY_BYTES: "2147483648"
    ports:
      - 127.0.0.1:7410:7410
    volumes:
      - data:/data
    mem_limit: 4g
    restart: unless-stopped
    stop_grace_period: 30s
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
