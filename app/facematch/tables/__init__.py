"""Read the tables that users bring, as text files or as workbooks."""
