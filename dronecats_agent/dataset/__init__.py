"""Training data: states of flights, each with the teacher's answer."""
