"""The built-in tests. Each folder is a plug-in, and uses only what `facematch.plugin` offers to any other."""
