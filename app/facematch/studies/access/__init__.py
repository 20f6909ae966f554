"""Experimenters: their accounts, what each may see, and the log of what they did."""
