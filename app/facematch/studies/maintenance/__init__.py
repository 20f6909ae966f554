"""Look after an installation's data: backups, restoring and erasure."""
