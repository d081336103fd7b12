"""Who answers: a model, a baseline or the user's own code."""
