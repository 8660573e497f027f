# docker compose --file packaging/compose.yaml up, then open the set-up link that it prints.
name: portcullis

services:
  portcullis:
    build:
      context: ..
      dockerfile: packaging/Dockerfile
    # Loopback only: for other machines, put a TLS proxy in front and set the public URL.
    ports:
      - 127.0.0.1:3000:3000
    # These come from your shell, or from a .env beside this file.
    environment:
      PORTCULLIS_PUBLIC_URL:
      PORTCULLIS_TRUSTED_PROXIES:
    volumes:
      - data:/data
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    # Requests get 20 seconds to finish, and the activity queue 20 more.
    stop_grace_period: 50s

volumes:
  data:
