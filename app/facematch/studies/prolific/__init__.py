"""Prolific by its API: tokens, drafts, allow-lists, the check at consent, and approving."""
