"""Data collected elsewhere: files scored and judged by the same code as a live study."""
