"""The browser editor: a session that holds the file, a loopback server, and one page."""
