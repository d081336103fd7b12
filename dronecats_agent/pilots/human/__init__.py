"""`--pilot human`: a person flies, on a page that shows what a model would be sent."""
