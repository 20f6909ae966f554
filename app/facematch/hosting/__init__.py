"""Putting facematch on the internet: HTTPS through Caddy, the systemd service, and checks of both."""
