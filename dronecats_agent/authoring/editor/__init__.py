"""The browser editor: a desk that holds the file, a loopback server, and one page."""
