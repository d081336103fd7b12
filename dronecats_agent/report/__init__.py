"""Shows results as tables, pages and videos."""
